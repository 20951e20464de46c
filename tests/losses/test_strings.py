import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssvmkit.datasets import make_strings
from ssvmkit.losses import EditDistance, WordErrorRate, strings
from tests.decoding import (
    assert_no_worse_than_training_outputs,
    assert_values_agree,
    signed_weights,
)

TEXTS = st.lists(st.text("abé 🧬", max_size=6), min_size=1, max_size=5)
# hash(-1) == hash(-2), and rapidfuzz alone would take "a" for 97.
TOKEN_LISTS = st.lists(
    st.lists(st.sampled_from([-1, -2, "a", 97, ("x", 1)]), max_size=5), min_size=1, max_size=5
)


@functools.cache
def edits(a, b):
    if not a or not b:
        return len(a) + len(b)
    return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))


def words(y):
    return tuple(y.split() if isinstance(y, str) else y)


@given(TEXTS | TOKEN_LISTS, TEXTS | TOKEN_LISTS)
def test_values_follow_the_definition(Y, others):
    assert_values_agree(EditDistance(), Y, others, lambda a, b: edits(tuple(a), tuple(b)))
    assert_values_agree(
        WordErrorRate(), Y, others, lambda a, b: edits(words(a), words(b)) / max(len(words(a)), 1)
    )


@pytest.mark.parametrize("loss", [EditDistance(), WordErrorRate()])
@given(Y=TEXTS | TOKEN_LISTS)
def test_never_worse_than_a_training_output(loss, Y):
    assert_no_worse_than_training_outputs(loss, Y)


@pytest.mark.parametrize(
    ("loss", "form"),
    [
        (EditDistance(), str),
        (EditDistance(), list),
        (WordErrorRate(), " ".join),
        (WordErrorRate(), list),
    ],
)
def test_finds_the_word_that_every_example_misspells(loss, form):
    Y = ["strcturad", "xtructurred", "sstructurd", "struktued", "trucpured", "structuqedd"]
    assert loss.decode(np.ones((1, 6)), list(map(form, Y)))[0] == form("structured")


def test_a_row_is_decoded_alike_alone_or_with_others(monkeypatch):
    _, Y = make_strings(60, n_words=3, error_rate=0.4, random_state=0)
    alpha = signed_weights(60)
    together = EditDistance().decode(alpha, np.array(Y)).tolist()
    assert set(together) - set(Y)
    monkeypatch.setattr(strings, "_CACHE_BYTES", 0)
    assert together == [EditDistance().decode([row], Y)[0] for row in alpha]


@pytest.mark.parametrize(
    ("Y", "message"),
    [
        (["a", None], r"Y\[1\] must be a string or a list of tokens, got None"),
        ([["a"], [["b"]]], r"Y\[1\] must hold hashable tokens"),
        (["a", ["b"]], r"only strings or only lists.*Y\[1\]"),
        ("ab", "got one str"),
    ],
)
def test_bad_outputs(Y, message):
    with pytest.raises(TypeError, match=message):
        EditDistance().decode([[1, 1]], Y)


def test_a_table_made_in_blocks_equals_the_pairs(monkeypatch):
    monkeypatch.setattr("ssvmkit.losses.strings._LETTER_PAIRS_AT_ONCE", 4000)
    loss = EditDistance()
    words = loss.check_outputs(["kitten", "sitting", "", "mitten", "it"])
    assert loss.table(words, words[:3]).tolist() == [[loss(a, b) for b in words[:3]] for a in words]
