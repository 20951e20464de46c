import os
import re
import subprocess

import numpy as np
import pytest

from ssvmkit.metrics import chunk_f1, chunk_scores


def random_tags(prefixes):
    rng = np.random.RandomState(0)  # Its stream is frozen, so the recorded scores stay valid.
    tags = ["O"] + [f"{prefix}-{kind}" for prefix in prefixes for kind in ("NP", "VP")]
    truths = [rng.choice(tags, rng.randint(1, 12)) for _ in range(300)]
    return truths, [np.where(rng.rand(len(t)) < 0.2, rng.choice(tags, len(t)), t) for t in truths]


@pytest.mark.parametrize(
    ("truth", "guess", "f1"),
    [
        ("B-NP I-NP O B-VP", "B-NP I-NP O B-VP", 1),
        ("B-NP I-NP O B-VP", "B-NP B-NP O B-VP", 2 / 5),
        ("B-NP I-NP O B-VP", "I-NP I-NP O I-VP", 1),
        ("B-NP I-NP", "B-NP I-VP", 0),
        ("B-NP I-NP|I-NP", "B-NP I-NP|B-NP", 1),
        ("B-X E-X S-X S-X", "B-X L-X U-X O", 4 / 5),
        ("B-A-1 I-A-1", "B-A-1 I-A-2", 0),
        ("B I O B", "B I O O", 2 / 3),
        ("O O|", "O O|", 0),
    ],
)
def test_worked_cases(truth, guess, f1):
    truths, guesses = ([s.split() for s in text.split("|")] for text in (truth, guess))
    assert chunk_f1(truths, guesses) == pytest.approx(f1)


SPELLINGS = {
    "IOB1": "I-X I-X I-X B-X O I-Y I-X",
    "IOB2": "B-X I-X I-X B-X O B-Y B-X",
    "IOE1": "I-X I-X E-X I-X O I-Y I-X",
    "IOE2": "I-X I-X E-X E-X O E-Y E-X",
    "IOBES": "B-X I-X E-X S-X O S-Y S-X",
    "BILOU": "X-B X-I X-L X-U O Y-U X-U",
    "BMES": "B_X M_X E_X S_X O S_Y S_X",
    "BMEWO": "b-X m-X e-X w-X o w-Y w-X",
}


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("scheme", SPELLINGS)
def test_every_scheme_has_the_same_chunks(scheme, strict):
    truth = SPELLINGS[scheme].split()
    overall, by_type = chunk_scores([truth], [[*truth[:-1], "O"]], strict=strict, scheme=scheme)
    assert overall == pytest.approx((3 / 4, 1, 6 / 7))
    assert by_type == {"X": pytest.approx((2 / 3, 1, 4 / 5)), "Y": (1, 1, 1)}


def test_tags_that_are_only_types():
    truth, guess = ["PER", "PER", "O", "LOC"], ["I-PER", "PER", "LOC", "LOC"]
    assert chunk_f1([truth], [guess], scheme="IO") == 0.5


def test_strict_mode_infers_the_scheme_or_asks_for_it():
    assert chunk_f1([["B-X", "O", "B-X"]], [["I-X", "O", "B-X"]], strict=True) == 2 / 3
    assert chunk_f1([["B-X", "E-X", "S-X"]], [["B-X", "I-X", "S-X"]], strict=True) == 2 / 3
    assert chunk_f1([["I-X", "E-X"]], [["I-X", "I-X"]], strict=True) == 0
    with pytest.raises(ValueError, match="scheme='IOB1'"):
        chunk_f1(*[[["I-X", "O", "I-X", "B-X"]]] * 2, strict=True)
    with pytest.raises(ValueError, match=r"y_pred\[0\].*IOB2, got 'S-X'"):
        chunk_f1([["B-X"]], [["S-X"]], scheme="IOB2")


@pytest.mark.parametrize(
    ("scheme", "prefixes", "f1"),
    [
        ("IOB1", "BI", 0.72010688),
        ("IOB2", "BI", 0.769343066),
        ("IOE1", "IE", 0.707470747),
        ("IOE2", "IE", 0.795048143),
        ("IOBES", "BIES", 0.801832761),
        ("BILOU", "BILU", 0.801832761),
    ],
)
def test_recorded_output_of_seqeval_in_strict_mode(scheme, prefixes, f1):
    assert chunk_f1(*random_tags(prefixes), strict=True, scheme=scheme) == pytest.approx(f1)


def test_recorded_output_of_conlleval():
    overall, by_type = chunk_scores(*random_tags("BI"))
    assert overall == pytest.approx((0.7774, 0.7847, 0.7810), abs=5e-5)
    assert by_type["NP"] == pytest.approx((0.7875, 0.7914, 0.7894), abs=5e-5)


@pytest.mark.skipif("CONLLEVAL" not in os.environ, reason="CONLLEVAL is not the script's path")
@pytest.mark.parametrize("prefixes", ["BI", "IE"])
def test_agrees_with_conlleval(prefixes):
    truths, guesses = random_tags(prefixes)
    text = "\n".join(
        "".join(f"word {a} {b}\n" for a, b in zip(*pair, strict=True))
        for pair in zip(truths, guesses, strict=True)
    )
    report = subprocess.check_output(["perl", os.environ["CONLLEVAL"]], input=text, text=True)
    rows = re.findall(r"precision: +([\d.]+)%; recall: +([\d.]+)%; FB1: +([\d.]+)", report)
    overall, by_type = chunk_scores(truths, guesses)
    expected = np.array(rows, dtype=float)[:, [1, 0, 2]] / 100
    np.testing.assert_allclose([overall, *by_type.values()], expected, atol=5.1e-5)


@pytest.mark.parametrize(
    ("truths", "guesses", "message"),
    [
        ([], [], "empty"),
        ([["O"]], [["O"], ["O"]], "inconsistent numbers"),
        ([["O"], ["O"]], [["O"], ["O", "O"]], "sentence 1 has 1 true tags and 2"),
        (["B-NP"], ["B-NP"], "whole sentence"),
        ([["O"], ["O"]], [["O"], ["NN"]], r"y_pred\[1\].* got 'NN'"),
        ([[1]], [[1]], r"y_true\[0\].* got 1"),
    ],
)
def test_bad_input(truths, guesses, message):
    with pytest.raises((ValueError, TypeError), match=message):
        chunk_f1(truths, guesses)
