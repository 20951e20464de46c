import functools
import itertools

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

from ssvmkit.metrics import mean_average_precision, ndcg_at_k, precision_at_k

seeds = st.integers(0, 10**6)
MEASURES = {
    "P_3": functools.partial(precision_at_k, k=3),
    "P_50": functools.partial(precision_at_k, k=50),
    "ndcg_cut_3": functools.partial(ndcg_at_k, k=3),
    "ndcg": ndcg_at_k,
    "map": mean_average_precision,
}


def as_trec(rankings, kind):
    # trec_eval breaks ties by falling document name.
    return {
        str(query): {f"{999 - i}": kind(value) for i, value in enumerate(row) if value == value}
        for query, row in enumerate(rankings)
    }


@given(seeds, st.booleans())
def test_measures_equal_trec_eval(seed, tied):
    rng = np.random.default_rng(seed)
    grades = [rng.choice([0, 0, 0, 1, 2, np.nan], m) for m in rng.integers(1, 90, 6)]
    scores = [rng.permutation(len(row)) // (7 if tied else 1) * 1.0 for row in grades]
    for row, found in zip(grades, scores, strict=True):
        row[0] = 0
        found[1:][rng.random(len(row) - 1) < 0.1] = np.nan
    evaluator = pytrec_eval.RelevanceEvaluator(as_trec(grades, int), set(MEASURES))
    results = evaluator.evaluate(as_trec(scores, float)).values()
    for name, measure in MEASURES.items():
        ours = measure(grades, scores, ties="first" if tied else "average")
        assert ours == pytest.approx(np.mean([result[name] for result in results]))


@given(seeds)
def test_ties_are_averaged_over_every_order(seed):
    rng = np.random.default_rng(seed)
    grades, scores = rng.integers(3, size=(2, 5))
    orders = np.array(list(itertools.permutations(range(5))))
    for measure in MEASURES.values():
        expected = measure(grades[orders], scores[orders], ties="first")
        assert measure([grades], [scores]) == pytest.approx(expected)


def test_exponential_gain_and_weights_equal_scikit_learn():
    rng = np.random.default_rng(0)
    grades, scores, weights = *rng.integers(4, size=(2, 8, 300)), rng.random(8)
    ours = ndcg_at_k(grades, scores**9, 10, gain="exponential", sample_weight=weights)
    assert ours == pytest.approx(ndcg_score(2**grades - 1, scores, k=10, sample_weight=weights))


def test_empty_and_irrelevant_queries_count_as_zero():
    grades, scores = [[], [0, 0], [1, 0], []], [[], [1, 2], [2, 1], []]
    assert precision_at_k(grades, scores, 1) == 0.25
    assert ndcg_at_k(grades, scores) == mean_average_precision(grades, scores) == 0.25


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 0]], [[1, 0], [1]], 1), "y_true has 1 examples and y_pred has 2"),
        (([[1, 0]], [[1]], 1), "example 0: y_pred has 1 items, but y_true has 2"),
        (([1, 0], [1, 0], 1), "one such array per query"),
        (([], [], 1), "y_true is empty"),
        (([[1]], [[1]], 0), "k must be at least 1"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        precision_at_k(*arguments)
