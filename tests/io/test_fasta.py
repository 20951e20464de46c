import gzip

import pytest
from Bio import SeqIO
from hypothesis import given
from hypothesis import strategies as st

from ssvmkit.io import read_fasta

CLEAN = ">one first record\nACGT\nNNac\n>two\nGG\n"
EXPECTED = (["one", "two"], ["ACGTNNac", "GG"])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.rstrip().encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", " \t\n\n").encode(),
        CLEAN.replace("ACGT", " AC GT").replace(">", "> ").encode(),
        f"\n; a comment\n# another\n{CLEAN}".encode(),
        CLEAN.replace("\n", "\n;a\n#b\n!c > d\n").encode(),
        f"Some header\n{CLEAN}".encode(),
        CLEAN.replace("first", "é").replace("GG", ";é\nGG").encode("cp1252"),
        CLEAN.encode("utf-8-sig"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "in.fa").write_bytes(content)
    assert read_fasta(tmp_path / "in.fa") == EXPECTED


def test_descriptions_repeated_names_and_empty_records(tmp_path):
    (tmp_path / "in.fa").write_text(">a b\n>a b\nC\n>\nG\n")
    assert read_fasta(tmp_path / "in.fa") == (["a", "a", ""], ["", "C", "G"])
    assert read_fasta(tmp_path / "in.fa", descriptions=True)[0] == ["a b", "a b", ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no FASTA records"),
        ("\nACGT\n>a\nAC\n", "line 2: expected a FASTA header"),
        ("MKV LAG\n>a\nAC\n", "line 1: expected a FASTA header"),
        ("ACGT acgt\n>a\nAC\n", "line 1: expected a FASTA header"),
        (" >One two\nAC\n", "line 1: expected a FASTA header"),
        pytest.param(">a\n" + "ACGT\n" * 50_000 + "1", "line 50002", id="far"),
        ("@read\nACGT\n+\nIIII\n", "FASTQ"),
        ("# 1\n>a 1\nAC\n61 acgt\n", "line 4: .* got '6'"),
        (">a\nACGT>b\nAC\n", "line 2: .*a header must start its line"),
        (">a\nAC\u00a0GT\n", "line 2"),
    ],
)
def test_bad_files_are_named_by_line(tmp_path, content, message):
    (tmp_path / "in.fa").write_text(content, encoding="utf-8")
    with pytest.raises(ValueError, match=f"in.fa.*{message}"):
        read_fasta(tmp_path / "in.fa")


@given(st.lists(st.text("ACGTNacgt", max_size=30), min_size=1), st.integers(1, 20))
def test_any_wrapping_reads_back(tmp_path_factory, sequences, width):
    path = tmp_path_factory.getbasetemp() / "wrapped.fa"
    path.write_text(
        "".join(
            f">{i}\n" + "".join(s[at : at + width] + "\n" for at in range(0, len(s), width))
            for i, s in enumerate(sequences)
        )
    )
    assert read_fasta(path)[1] == sequences


def test_records_longer_and_shorter_than_a_block(tmp_path):
    lengths = [0, 70_000, 1, *[30] * 3000, 40_000]
    (tmp_path / "in.fa").write_text("".join(">a\n" + "ACGT\n" * n for n in lengths))
    assert read_fasta(tmp_path / "in.fa")[1] == ["ACGT" * n for n in lengths]


def test_real_file_matches_biopython(data_folder):
    path = data_folder("yeast_sgd_ars") / "ars_only.fasta"
    records = list(SeqIO.parse(path, "fasta"))
    assert read_fasta(path) == ([r.id for r in records], [str(r.seq) for r in records])
