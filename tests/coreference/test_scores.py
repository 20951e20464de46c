import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import rand_score

from ssvmkit import io
from ssvmkit.metrics import coreference_scores, pair_loss

sides = st.dictionaries(st.integers(0, 9), st.integers(0, 3))


def entities(side):
    return [{m for m in side if side[m] == cluster} for cluster in set(side.values())]


def recall_counts(keys, responses):
    """The four definitions, on sets, as (numerator, denominator)."""
    found = set().union(*responses)
    pieces = [sum(bool(k & r) for r in responses) + len(k - found) for k in keys]
    padded = responses + [set()] * (len(keys) - len(responses))
    matchings = [list(zip(keys, p, strict=False)) for p in itertools.permutations(padded)]
    n = sum(map(len, keys))
    return [
        (n - sum(pieces), n - len(keys)),
        (sum(len(k & r) ** 2 / len(k) for k in keys for r in responses), n),
        (max(sum(len(k & r) for k, r in pairs) for pairs in matchings), n),
        (max(sum(2 * len(k & r) / (len(k) + len(r)) for k, r in p) for p in matchings), len(keys)),
    ]


@given(st.lists(st.tuples(sides, sides), min_size=1, max_size=3))
def test_scores_equal_their_definitions(documents):
    scores = coreference_scores(*zip(*documents, strict=True))
    for side, order in enumerate([1, -1]):
        counts = np.sum([recall_counts(*map(entities, d[::order])) for d in documents], axis=0)
        found = [scores[name][side] for name in ("muc", "b_cubed", "ceaf_m", "ceaf_e")]
        assert_allclose(found, counts[:, 0] / np.maximum(counts[:, 1], 1))


def test_the_worked_example_of_pradhan_et_al():
    key = dict(zip("abcdefg", [1, 1, 1, 2, 2, 2, 2], strict=True))
    response = dict(zip("abcdfghi", [1, 1, 2, 2, 3, 3, 3, 3], strict=True))
    scores = coreference_scores([key], [response])
    assert_allclose(scores["muc"], [0.4, 0.4, 0.4])
    assert_allclose(scores["b_cubed"], [5 / 12, 1 / 2, 5 / 11])
    assert_allclose(scores["ceaf_m"], [4 / 7, 1 / 2, 8 / 15])
    assert_allclose(scores["ceaf_e"], [0.65, 1.3 / 3, 0.52])
    assert_allclose(scores["conll"], (0.4 + 5 / 11 + 0.52) / 3)


def test_all_cases_of_the_reference_scorer(data_folder):
    folder = data_folder("conll_scorer_cases")
    cases = json.loads((folder / "expected.json").read_text())["cases"]
    assert len(cases) == 36
    names = {"muc": "muc", "bcub": "b_cubed", "ceafm": "ceaf_m", "ceafe": "ceaf_e"}
    for label, case in cases.items():
        scores = coreference_scores(*(io.read_conll(folder / case[s]) for s in ("key", "response")))
        for name in names.keys() & case.keys():
            assert_allclose(scores[names[name]], case[name], atol=1e-4, err_msg=f"{label} {name}")


def test_ids_dicts_and_documents_agree_and_a_repeated_span_counts_once():
    spans, truth, guess = [(0, 1), (1, 2), (2, 3), (3, 4)], [5, 5, 5, 2], list("xxyy")
    document = io.Document(list("abcd"), spans, truth)
    repeated = io.Document(list("abcd"), [*spans, (0, 1)], [*guess, "z"])
    expected = coreference_scores([truth], [guess])
    for other in guess, dict(zip(spans, guess, strict=True)), repeated:
        for name, values in coreference_scores([document], [other]).items():
            assert_allclose(values, expected[name])
        assert pair_loss([document], [other]) == 0.5


def test_pair_loss_is_the_mean_of_one_minus_the_rand_index():
    rng = np.random.default_rng(0)
    y, guess = ([rng.integers(4, size=m) for m in (2, 9, 30)] for _ in range(2))
    assert_allclose(
        pair_loss([*y, [1]], [*guess, [1]]), 1 - np.mean(list(map(rand_score, y, guess)))
    )
    assert pair_loss([{"a": 0, "b": 0}], [{"b": 0, "c": 0}]) == pytest.approx(2 / 3)


@pytest.mark.parametrize("metric", [coreference_scores, pair_loss])
@pytest.mark.parametrize(
    ("y_true", "y_pred", "message"),
    [
        ([[0, 1]], [[0, 1, 1]], r"y_true\[0\] has 2 mentions"),
        ([[0, 1]], [[0, 1]] * 2, "inconsistent"),
        ([0, 1], [0, 1], "one cluster id per item"),
        ([[0, 1]], [[0, np.nan]], r"y_pred\[0\]\[1\]"),
        ([], [], "empty"),
        ([io.Document(["a"], [], [])], [io.Document(["a", "b"], [], [])], "same texts"),
    ],
)
def test_bad_input(metric, y_true, y_pred, message):
    with pytest.raises((ValueError, TypeError), match=message):
        metric(y_true, y_pred)
