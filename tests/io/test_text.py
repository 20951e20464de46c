"""Encodings, pipes and devices, for every reader and writer."""

import gzip
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from ssvmkit import io

needs_fifo = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")


def words(path, **options):
    return [document.tokens for document in io.read_conll(path, **options)]


def grades(path, **options):
    return [each.tolist() for each in io.read_letor(path, **options)[1]]


# A reader, and a file with a slot in a comment and one in its data.
FORMATS = {
    "fasta": (io.read_fasta, ">a {}\nAC{}\n"),
    "letor": (grades, "# {}\n1 qid:1 1:2{}\n"),
    "tagged": (io.read_tagged, "# text = {}\ncaf{} O\n"),
    "conll": (words, "#begin document ({})\n0\tcaf{}\t(1)\n#end document\n"),
    "conllu": (words, "# newdoc id = {}\n1\tcaf{}" + "\t_" * 8 + "\n"),
}
every_format = pytest.mark.parametrize(("read", "text"), FORMATS.values(), ids=FORMATS)


@every_format
def test_encodings_and_stray_bytes(tmp_path, read, text):
    (path := tmp_path / "sample").write_text(text.format("e", ""))
    expected = read(path)
    path.write_text(text.format("é", ""), encoding="cp1252")
    assert read(path) == expected
    path.write_text(text.format("é", ""), encoding="utf-16")
    assert read(path, encoding="utf-16") == expected
    with pytest.raises(ValueError, match=r"sample, line 1: .*encoding="):
        read(path)
    path.write_text(text.format("", "é"), encoding="cp1252")
    with pytest.raises(ValueError, match=r"sample, line 2: .*encoding="):
        read(path)


def test_a_name_with_a_stray_byte_can_be_printed(tmp_path):
    (path := tmp_path / "sample").write_bytes(b">r\xe9gion\nAC\n")
    assert io.read_fasta(path)[0] == ["r\ufffdgion"]
    assert io.read_fasta(path, encoding="cp1252")[0] == ["région"]
    path.write_bytes(b"#begin document (\xe9)\na -\n#end document\n")
    assert io.read_conll(path)[0].name == "\ufffd"


def through_a_pipe(read, path, content):
    os.mkfifo(path)
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(path.write_bytes, content)
            return read(path)
    finally:
        path.unlink()


@needs_fifo
@every_format
def test_a_pipe_reads_like_a_file(tmp_path, read, text):
    (tmp_path / "file").write_bytes(content := text.format("", "").encode())
    for sent in content, gzip.compress(content):
        assert through_a_pipe(read, tmp_path / "pipe", sent) == read(tmp_path / "file")
    with pytest.raises(ValueError, match="pipe, line 2"):
        through_a_pipe(read, tmp_path / "pipe", text.format("", "é").encode("cp1252"))


@needs_fifo
def test_writing_never_replaces_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.gz")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    io.write_letor(pipe, [[[2]]], [[1]])
    assert gzip.decompress(os.read(reader, 1000)) == b"1 qid:1 1:2.0\n"
    os.close(reader)
    assert stat.S_ISFIFO(pipe.stat().st_mode)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="descriptors have no names")
def test_writing_to_a_terminal_or_a_redirected_stream(tmp_path):
    reader, terminal = os.openpty()
    io.write_letor(os.ttyname(terminal), [[[2]]], [[1]])
    assert os.read(reader, 1000).rstrip() == b"1 qid:1 1:2.0"
    os.close(terminal), os.close(reader)
    with (tmp_path / "log").open("a") as log:
        print("before", file=log, flush=True)
        io.write_letor(f"/dev/fd/{log.fileno()}", [[[2]]], [[1]])
        print("after", file=log)
    assert (tmp_path / "log").read_text() == "before\n1 qid:1 1:2.0\nafter\n"
