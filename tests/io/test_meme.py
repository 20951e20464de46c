import numpy as np
import pandas as pd
import pytest
from Bio import motifs
from hypothesis import given
from hypothesis import strategies as st

from ssvmkit.io import write_meme

COUNTS = np.array([[7, 0, 2, 1], [0, 10, 0, 0], [3, 3, 3, 1]])


def read_back(path):
    with open(path, encoding="utf-8") as stream:
        record = motifs.parse(stream, "minimal")
    return {m.name: np.array([m.counts[base] for base in "ACGT"]).T.tolist() for m in record}


@given(st.integers(1, 10**9), st.integers(1, 30))
def test_biopython_reads_the_same_counts(tmp_path_factory, n_sites, width):
    path = tmp_path_factory.getbasetemp() / "motif.meme"
    counts = np.random.default_rng(width).multinomial(n_sites, [0.1, 0.2, 0.3, 0.4], width)
    write_meme(path, counts)
    assert read_back(path) == {"motif": counts.tolist()}


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (([COUNTS, COUNTS[:2]],), ["motif_1", "motif_2"]),
        (([COUNTS.tolist(), COUNTS[:2].tolist()], ["a%s", "β"]), ["a%s", "β"]),
        (({"x": COUNTS, "y": COUNTS[:2]},), ["x", "y"]),
    ],
)
def test_several_motifs(tmp_path, arguments, names):
    write_meme(tmp_path / "out", *arguments)
    assert read_back(tmp_path / "out") == {names[0]: COUNTS.tolist(), names[1]: COUNTS[:2].tolist()}


@pytest.mark.parametrize(
    "counts",
    [
        COUNTS.tolist(),
        COUNTS[None],
        pd.DataFrame(COUNTS[:, ::-1], columns=list("TGCA")),
        pd.DataFrame(COUNTS[:, ::-1], columns=list("tgca")).assign(position=[1, 2, 3]),
        pd.DataFrame(COUNTS.T[::-1], index=list("TGCA")),
        dict(zip("TGCA", COUNTS.T[::-1].tolist(), strict=True)),
        motifs.Motif(counts=dict(zip("ACGT", COUNTS.T.tolist(), strict=True))),
    ],
)
def test_other_forms_of_one_motif(tmp_path, counts):
    write_meme(tmp_path / "out", counts, "m")
    assert read_back(tmp_path / "out") == {"m": COUNTS.tolist()}


def test_probabilities_and_empty_rows(tmp_path):
    write_meme(tmp_path / "out", np.vstack([COUNTS / 10, np.zeros(4)]))
    assert read_back(tmp_path / "out") == {"motif": [*(2 * COUNTS).tolist(), [5, 5, 5, 5]]}


def test_no_significance_is_invented(tmp_path):
    write_meme(tmp_path / "out", COUNTS)
    assert "nsites= 10\n" in (tmp_path / "out").read_text()


@pytest.mark.parametrize(
    "given", [[3, 2, 2, 3], {"C": 2, "G": 2, "A": 3, "T": 3}, pd.Series([2, 3, 3, 2], list("GTAC"))]
)
def test_background_and_strands(tmp_path, given):
    write_meme(tmp_path / "out", COUNTS, background=given, strands="forward")
    with open(tmp_path / "out") as stream:
        background = motifs.parse(stream, "minimal").background
    assert background == {"A": 0.3, "C": 0.2, "G": 0.2, "T": 0.3}
    assert "strands: +\n" in (tmp_path / "out").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((COUNTS.T,), r"shape \(width, 4\).*\(4, 3\)"),
        (([COUNTS, -COUNTS],), "motif_2 must be finite and not negative, but row 0"),
        ((COUNTS * np.nan,), "finite"),
        ((COUNTS * 0,), "at least one site"),
        ((COUNTS, "two words"), "one word"),
        (([COUNTS, COUNTS], ["a", "a"]), "2 distinct names"),
        ((COUNTS, "a=b"), "without spaces or '='"),
        (([COUNTS, pd.DataFrame(COUNTS, columns=list("ACGU"))],), "one alphabet"),
        (({},), "width, 4"),
    ],
)
def test_bad_input_keeps_the_old_file(tmp_path, arguments, message):
    (tmp_path / "out").write_text("old")
    with pytest.raises(ValueError, match=message):
        write_meme(tmp_path / "out", *arguments)
    assert (tmp_path / "out").read_text() == "old"
