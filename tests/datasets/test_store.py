import hashlib
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from ssvmkit import datasets
from ssvmkit.datasets import DataUnavailableError, fetch_files, store

FILES = {"a.txt": b"first\n", "deep/b (1).txt": b"second\n"}
ADDRESSES = {"a.txt": "/top/a.txt", "deep/b (1).txt": "/other/b (1).txt"}


@pytest.fixture
def server(monkeypatch):
    """Serve FILES on loopback, and make them the only data set that there is."""
    state = SimpleNamespace(pages={ADDRESSES[f]: FILES[f] for f in FILES}, asked=[], extra=0)
    state.failures = []  # the statuses of the next answers

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(unquote(self.path))
            if state.failures:
                return self.send_error(state.failures.pop())
            if (page := state.pages.get(unquote(self.path))) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(page) + state.extra))
            self.end_headers()
            self.wfile.write(page)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        root = f"http://127.0.0.1:{http.server_port}"
        checksums = {file: hashlib.sha256(content).hexdigest() for file, content in FILES.items()}
        source = store.Source(
            "credit",
            "terms",
            root,
            checksums | {"rare.dat": "0" * 64},
            urls={"": f"{root}/top/", "deep/": f"{root}/other/"},
            by_hand={"rare.dat": "export it"},
        )
        monkeypatch.setattr(store, "sources", lambda: {"toy": source})
        monkeypatch.setattr(store, "_RETRY_SECONDS", (0, 0, 0))
        monkeypatch.delenv("SSVMKIT_OFFLINE")
        monkeypatch.delenv("SSVMKIT_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield state
        http.shutdown()


def contents(*arguments, **options):
    paths = fetch_files("toy", *arguments, **options).paths
    return {file: path.read_bytes() for file, path in paths.items()}


def put(home, content):
    (home / "toy").mkdir(parents=True, exist_ok=True)
    (home / "toy" / "a.txt").write_bytes(content)


def test_each_file_is_downloaded_once(server):
    assert contents("*.txt") == contents("*.txt") == contents("*.txt", download=False) == FILES
    assert server.asked == list(ADDRESSES.values())
    assert fetch_files("toy", "a.txt").terms == "terms"


def test_the_users_folders_come_first_and_are_not_written(server, tmp_path, monkeypatch):
    put(tmp_path / "variable", FILES["a.txt"])
    monkeypatch.setenv("SSVMKIT_DATA", str(tmp_path / "variable"))
    assert contents("*.txt", data_home=tmp_path / "home") == FILES
    assert server.asked == [ADDRESSES["deep/b (1).txt"]]
    assert [path.name for path in (tmp_path / "variable").rglob("*")] == ["toy", "a.txt"]
    assert not (tmp_path / "home").exists()

    put(tmp_path / "home", b"edited")
    with pytest.warns(UserWarning, match="a.txt differs from the reference copy"):
        assert contents("a.txt", data_home=tmp_path / "home") == {"a.txt": b"edited"}


def test_a_damaged_cache_is_mended(server, tmp_path):
    put(tmp_path / "cache", b"fir")
    with pytest.raises(DataUnavailableError):
        contents("a.txt", download=False)
    assert contents("a.txt") == {"a.txt": FILES["a.txt"]}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"pages": {}}, "404"),
        ({"pages": {"/top/a.txt": b"changed"}}, "does not match"),
        ({"pages": {"/top/a.txt": b"fir"}, "extra": 3}, "download failed"),
    ],
)
def test_a_bad_download_is_not_kept(server, tmp_path, fault, message):
    vars(server).update(fault)
    with pytest.raises(DataUnavailableError, match=message):
        contents("a.txt")
    assert not list((tmp_path / "cache" / "toy").iterdir())


def test_a_passing_failure_is_retried_and_a_lasting_one_is_not(server):
    for failures, n_requests in ([503] * 5, 4), ([404], 1):
        vars(server).update(failures=failures, asked=[])
        with pytest.raises(DataUnavailableError, match=str(failures[0])):
            contents("a.txt")
        assert len(server.asked) == n_requests
    server.failures = [503, 429, 502]
    assert contents("a.txt") == {"a.txt": FILES["a.txt"]}


@pytest.mark.skipif(os.name != "posix", reason="there are no modes")
@pytest.mark.parametrize(
    ("cache", "umask", "folder", "file"),
    [(0o2775, 0o077, 0o775, 0o644), (0o755, 0o022, 0o755, 0o644), (0o700, 0o077, 0o700, 0o600)],
)
def test_downloads_are_as_open_as_the_cache(server, tmp_path, cache, umask, folder, file):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache").chmod(cache)
    before = os.umask(umask)
    try:
        (path,) = fetch_files("toy", "deep/*").paths.values()
    finally:
        os.umask(before)
    assert [p.stat().st_mode & 0o777 for p in (path, *path.parents[:2])] == [file, folder, folder]


@pytest.mark.parametrize("by_variable", [False, True])
def test_downloading_can_be_forbidden(server, tmp_path, monkeypatch, by_variable):
    monkeypatch.setenv("SSVMKIT_OFFLINE", str(int(by_variable)))
    with pytest.raises(DataUnavailableError, match="turned off") as error:
        contents("*.txt", data_home=tmp_path, download=by_variable)
    assert f"/top/a.txt\nSave it as {tmp_path / 'toy' / 'a.txt'}\n" in str(error.value)
    assert "Also missing: deep/b (1).txt" in str(error.value)
    assert not server.asked


def test_an_address_is_never_guessed(server):
    with pytest.raises(DataUnavailableError, match=r"same bytes.\nTo get it, export it\n.*_DATA"):
        contents("rare.dat")
    assert not server.asked


def test_every_file_has_a_pinned_address_or_instructions():
    for source in store.sources().values():
        assert source.checksums
        for file in source.checksums.keys() - source.by_hand.keys():
            assert re.fullmatch(r"https://[^/]+/[^/]+/[^/]+/[0-9a-f]{40}/\S+", source.url(file))


@pytest.mark.parametrize(
    "name", [name for name in datasets.__all__ if name.startswith("fetch_") and "files" not in name]
)
def test_without_data_each_fetcher_names_a_file(name, tmp_path, monkeypatch):
    monkeypatch.delenv("SSVMKIT_DATA", raising=False)
    with pytest.raises(DataUnavailableError, match=f"Save it as {re.escape(str(tmp_path))}"):
        getattr(datasets, name)(data_home=tmp_path, download=False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fetch_files("mnist"), "name must be one of .*'usps'"),
        (lambda: fetch_files("usps", "*.csv"), "no file like"),
        (lambda: datasets.fetch_ohsumed(0), "fold must be from 1 to 5"),
        (lambda: datasets.fetch_label_ranking("../iris"), "name must be one of"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
