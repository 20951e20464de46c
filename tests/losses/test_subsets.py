import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import f1_score, hamming_loss, jaccard_score

from ssvmkit.losses import F1, Hamming, WeightedOverlap
from tests.decoding import (
    assert_decoder_is_exact,
    assert_no_worse_than_training_outputs,
    assert_values_agree,
    costs,
    decoded_risks,
    signed_weights,
)

WEIGHTS = {0: 3.0, 2: 0.25}
LOSSES = [Hamming(), F1(), WeightedOverlap(), WeightedOverlap(WEIGHTS)]
SUBSETS = arrays(
    np.int64, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 1)
)


def all_subsets(n_items):
    return np.array(list(itertools.product([0, 1], repeat=n_items)))


def random_subsets(n_rows, n_items, seed=0):
    rng = np.random.default_rng(seed)
    Y = rng.random((n_rows, n_items)) < rng.random((n_rows, 1)) * 0.7
    Y[0] = False
    return Y.astype(int)


def as_sets(Y):
    return [set(np.flatnonzero(y).tolist()) for y in Y]


def weighted_jaccard(a, b):
    shared, either = (sum(WEIGHTS.get(item, 1) for item in items) for items in (a & b, a | b))
    return 1 - shared / either if either else 0


@pytest.mark.parametrize(
    ("loss", "reference"),
    [
        (Hamming(), lambda a, b: len(a) * hamming_loss(a, b)),
        (F1(), lambda a, b: 1 - f1_score(a, b, zero_division=1)),
        (WeightedOverlap(), lambda a, b: 1 - jaccard_score(a, b, zero_division=1)),
        (
            WeightedOverlap([1, 2, 3, 4, 5]),
            lambda a, b: 1 - jaccard_score(a, b, zero_division=1, sample_weight=[1, 2, 3, 4, 5]),
        ),
    ],
)
def test_values_match_scikit_learn(loss, reference):
    assert_values_agree(loss, random_subsets(7, 5), random_subsets(6, 5, seed=1), reference)


@pytest.mark.parametrize(
    ("loss", "reference"),
    [
        (Hamming(), lambda a, b: len(a ^ b)),
        (F1(), lambda a, b: len(a ^ b) / max(len(a) + len(b), 1)),
        (WeightedOverlap(WEIGHTS), weighted_jaccard),
    ],
)
def test_sets_with_items_that_training_never_saw(loss, reference):
    Y = [{0, "a"}, set(), frozenset({2, (1, 2), "a"})]
    assert_values_agree(loss, Y, [*Y, {"new"}, {"new", 0, 2}], reference)


@pytest.mark.parametrize("loss", LOSSES)
@given(Y=SUBSETS)
def test_decoders_are_exact(loss, Y):
    assert_decoder_is_exact(loss, Y, all_subsets(Y.shape[1]))


@pytest.mark.parametrize("seed", range(3))
def test_f1_is_exact_on_more_items(seed):
    assert_decoder_is_exact(F1(), random_subsets(40, 12, seed), all_subsets(12), seed=seed)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("n_items", [6, 14])
def test_each_form_is_predicted_in_that_form(loss, n_items):
    Y, alpha = random_subsets(30, n_items), signed_weights(30)
    expected = loss.decode(alpha, Y, n_jobs=1)
    assert expected.dtype == Y.dtype
    for form in (np.asfortranarray(Y, np.float32), Y.tolist(), pd.DataFrame(Y), Y.astype(bool)):
        assert_array_equal(loss.decode(alpha, form, n_jobs=2), expected)
    assert loss.decode(alpha, Y.astype(bool)).dtype == bool
    assert_array_equal(loss.decode(alpha, sparse.coo_matrix(Y)).toarray(), expected)
    assert loss.decode(alpha, as_sets(Y)).tolist() == as_sets(expected)
    assert_allclose(costs(loss, sparse.csr_array(Y), expected), costs(loss, Y, expected))
    assert_allclose(costs(loss, Y, sparse.csr_array(expected)), costs(loss, Y, expected))


@pytest.mark.parametrize("loss", LOSSES)
def test_only_empty_sets(loss):
    assert loss.decode([[1, 1]], [set(), set()]).tolist() == [set()]
    for n_items in (3, 12):
        assert_decoder_is_exact(loss, np.zeros((2, n_items)), all_subsets(n_items))


@pytest.mark.parametrize("weights", [None, np.geomspace(1e-3, 1e3, 13), [1, 2] * 6 + [5]])
def test_overlap_search_ends_where_no_flip_helps(weights):
    loss, Y, alpha = WeightedOverlap(weights), random_subsets(40, 13), signed_weights(40)
    assert_no_worse_than_training_outputs(loss, Y)
    risks = decoded_risks(loss, alpha, Y)
    for row, found, risk in zip(alpha, loss.decode(alpha, Y), risks, strict=True):
        assert (row @ costs(loss, Y, found ^ np.eye(13, dtype=int))).min() >= risk - 1e-9


@pytest.mark.parametrize("labels", [["B", "I", "O"], [1, 2, 7], [1, "1", (0, 1)], [0.5, 1, 0]])
def test_hamming_on_label_sequences(labels):
    Y = [[labels[k] for k in row] for row in np.random.default_rng(0).integers(3, size=(12, 3))]
    space = list(itertools.product(labels, repeat=3))
    assert_decoder_is_exact(Hamming(), Y, space)
    assert_values_agree(
        Hamming(), Y, [*space, (labels[0], 9, 9)], lambda a, b: sum(map(lambda x, y: x != y, a, b))
    )
    assert Hamming().decode(np.eye(12), Y).tolist() == Y


def test_hamming_counts_a_third_label_against_0_and_1():
    assert_values_agree(
        Hamming(), [[0, 1], [1, 1]], [[2, 1], [0, 2]], lambda a, b: np.not_equal(a, b).sum()
    )


@pytest.mark.parametrize(
    ("loss", "Y", "message"),
    [
        (F1(), [[0, 1], [2, 1]], r"Y\[1\] must .* only 0 and 1, got 2"),
        (F1(), sparse.csr_array([[0, 0], [2, 1]]), r"Y\[1\] must hold only 0 and 1, got 2"),
        (F1(), [[0, 1], [np.nan, 1]], r"Y\[1\] must be finite"),
        (F1(), [0, 1], "a vector per example"),
        (F1(), [{1}, [1]], r"Y\[1\] must be a set"),
        (Hamming(), [[0, 1], [1]], r"Y\[1\] has 1 labels"),
        (Hamming(), np.array([[0, 1], [np.nan, 1]]), r"Y\[1\]\[0\] is nan"),
        (Hamming(), ["ab", "cd"], r"Y\[0\] must be a list"),
        (WeightedOverlap([1, 0]), [[0, 1], [1, 1]], "2 numbers above 0"),
        (WeightedOverlap({"a": -1}), [{"a"}, {"b"}], r"weights\['a'\]"),
        (WeightedOverlap([1, 2]), [{"a"}, {"b"}], "must be a dict"),
    ],
)
def test_bad_outputs(loss, Y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        loss.decode([[1, 1]], Y)


@pytest.mark.parametrize("loss", LOSSES)
def test_unlike_outputs_are_refused(loss):
    with pytest.raises(ValueError, match=r"must hold rows of length 3, .* got rows of length 1"):
        loss([0, 1, 1], [1])
    with pytest.raises(ValueError, match=r"candidates must hold rows of length 2, .* got sets"):
        loss.decode([[1]], [[0, 1]], candidates=[{0}])
