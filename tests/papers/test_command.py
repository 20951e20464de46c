import json
import re

import matplotlib.image
import pytest
from matplotlib.figure import Figure

from paper_figures.__main__ import main
from paper_figures.experiments import NAMES

GENERATED = {"robust", "consistency"}


@pytest.fixture(autouse=True)
def no_data(monkeypatch, tmp_path, request):
    if "data_folder" not in request.fixturenames:
        monkeypatch.delenv("SSVMKIT_DATA", raising=False)
    monkeypatch.setenv("SSVMKIT_CACHE", str(tmp_path / "cache"))


def run(out, *arguments):
    main(["--quick", "--jobs", "1", "--out", str(out), *arguments])
    return (out / "index.md").read_text(encoding="utf-8")


def risks(out):
    record = json.loads((out / "consistency" / "results.json").read_text())
    return [(row["n"], row["seed"], row["excess"]) for row in record["trials"]["risks"]]


@pytest.mark.parametrize("name", NAMES)
def test_a_quick_run_without_data(name, tmp_path, monkeypatch):
    titles, save = [], Figure.savefig

    def note_title(figure, *args, **options):
        titles.append(figure.get_suptitle())
        save(figure, *args, **options)

    monkeypatch.setattr(Figure, "savefig", note_title)
    index, folder, stand_in = run(tmp_path, name), tmp_path / name, name not in GENERATED

    linked = {tmp_path / link for link in re.findall(r"\]\((\./.*?)\)", index)}
    assert linked == set(folder.iterdir()) - {folder / "README.md"}
    assert {path.suffix for path in linked} == {".json", ".md", ".tex", ".png", ".pdf"}
    assert all(matplotlib.image.imread(path).std() > 0.05 for path in folder.glob("*.png"))
    tables = [path.read_text(encoding="utf-8") for path in linked if path.suffix in (".md", ".tex")]
    for text in titles + tables:
        assert "QUICK RUN" in text
        assert ("STAND-IN" in text) == stand_in
        assert not re.search(r"\bnan\b", text)
    assert all(("(published)" in text) == (name == "robust") for text in tables)
    assert ("Save it as" in index) == stand_in
    assert re.search(r"\| (holds|does not hold|not confirmed) \|", index)

    record = json.loads((folder / "results.json").read_text())
    assert record["versions"].keys() >= {"python", "ssvmkit", "numpy"}
    assert all("seed" in row for rows in record["trials"].values() for row in rows)


def test_real_data_has_the_published_column(data_folder, tmp_path, monkeypatch):
    home = data_folder("letor3_ohsumed").parent
    monkeypatch.delenv("SSVMKIT_DATA")
    index = run(tmp_path, "precision-at-k", "--data", str(home))
    assert "P@5 (published)" in index
    assert "STAND-IN" not in index


def test_the_index_keeps_earlier_results_and_marks_stale_ones(tmp_path):
    first = run(tmp_path, "consistency")
    assert run(tmp_path, "consistency", "--redraw") == first
    results = tmp_path / "consistency" / "results.json"
    results.write_text(json.dumps(json.loads(results.read_text()) | {"source_digest": "old"}))
    index = run(tmp_path, "robust")
    assert "run `consistency` again" in index
    assert "run `robust` again" not in index


def test_processes_and_a_cluster_give_the_same_results(tmp_path):
    distributed = pytest.importorskip("distributed")
    run(tmp_path / "one", "consistency")
    run(tmp_path / "two", "consistency", "--jobs", "2")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        address = cluster.scheduler_address
        run(tmp_path / "dask", "consistency", "--jobs", "-1", "--scheduler", address)
        assert cluster.scheduler.n_tasks >= len(risks(tmp_path / "one"))
    assert risks(tmp_path / "one") == risks(tmp_path / "two") == risks(tmp_path / "dask")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["motifs"], "no experiment 'motifs'"),
        (["--jobs", "0"], "--jobs must not be 0"),
        (["--data", "no such folder"], "--data must be a folder"),
        (["--out", __file__], "--out must be a folder"),
        (["robust", "--redraw"], "run robust first"),
    ],
)
def test_bad_arguments(arguments, message, tmp_path, capsys):
    with pytest.raises(SystemExit):
        run(tmp_path, *arguments)
    assert message in capsys.readouterr().err
