"""The decoders' compiled shortcuts, against the plain computations, past their block sizes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.pairwise import additive_chi2_kernel

from ssvmkit import losses
from ssvmkit._ext.argmax.sorting import rank_items
from ssvmkit._ext.decoders.chi_squared import chi_squared_table
from ssvmkit._ext.decoders.location import cauchy_curvatures
from ssvmkit._utils.kernels import weighted_sums
from tests.decoding import assert_decoder_is_exact, decoded_risks, signed_weights


@pytest.mark.parametrize("n_rows", [0, 1, 4, 8, 9, 64, 65, 203])
@pytest.mark.parametrize("n_columns", [0, 1, 13, 3000])
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, sparse.csr_array, sparse.csc_array])
def test_weighted_sums_equal_the_product(n_rows, n_columns, form):
    rng = np.random.default_rng(0)
    alpha = rng.normal(size=(n_rows, 21))
    targets = rng.integers(-2, 3, (21, n_columns)) * (rng.random((21, 1)) < 0.7)
    targets *= rng.random(targets.shape) < 10 / (n_columns + 1)
    for weights in alpha, np.asfortranarray(alpha):
        product = weighted_sums(weights, form(targets))
        assert product.flags.c_contiguous
        assert_allclose(product, alpha @ targets, atol=1e-12)


@pytest.mark.parametrize("shape", [(1, 3), (2, 1), (3, 9), (50, 19)])
def test_column_extremes_count_repeats(shape):
    Y = np.random.default_rng(0).integers(-20, 20, shape).astype(float)
    places = [0, min(1, len(Y) - 1), -min(2, len(Y)), -1]
    (loss := losses.Absolute()).initialize(Y)
    extremes = loss.bounds_[[0, 1, 3, 2]]
    assert_array_equal(extremes, np.sort(Y, axis=0)[places])


def test_many_rows_are_ranked_alike_on_threads():
    rng = np.random.default_rng(0)
    scores, wanted = rng.normal(size=(500, 37)), rng.random((500, 37)) < 0.8
    expected = stats.rankdata(np.where(wanted, scores, np.nan), axis=1, nan_policy="omit")
    assert_array_equal(rank_items(scores, wanted.view(np.uint8), 2), expected)


@pytest.mark.parametrize("n_items", [1, 2, 9, 17, 120])
def test_footrule_equals_scipys_assignment(n_items):
    Y = np.random.default_rng(n_items).integers(n_items, size=(12, n_items)).astype(float)
    distances = abs(stats.rankdata(Y, axis=1)[:, :, None] - np.arange(1, n_items + 1))
    alpha = signed_weights(len(Y), n_rows=14)
    least = [
        costs[linear_sum_assignment(costs)].sum() for costs in np.tensordot(alpha, distances, 1)
    ]
    assert_allclose(decoded_risks(losses.Footrule(normalize=False), alpha, Y), least, atol=1e-8)


@pytest.mark.parametrize("n_items", [7, 8, 9, 16, 17, 45])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.95])
def test_f1_finds_the_best_of_every_size(n_items, share):
    Y = (np.random.default_rng(n_items).random((25, n_items)) < share).astype(int)
    alpha, sizes = signed_weights(len(Y)), Y.sum(axis=1)
    gains = [alpha @ (sizes == 0)] + [
        np.sort(alpha @ (2 * Y / (sizes[:, None] + k)))[:, -k:].sum(axis=1)
        for k in range(1, n_items + 1)
    ]
    least = alpha.sum(axis=1) - np.max(gains, axis=0)
    assert_allclose(decoded_risks(losses.F1(), alpha, Y), least, atol=1e-10)


def test_cauchy_curvatures_bound_each_term():
    alpha = signed_weights(19)
    expected = np.maximum(alpha, -alpha / 8).sum(axis=1)
    assert_allclose(cauchy_curvatures(alpha, np.arange(19.0), 2), expected)


def test_cauchy_is_exact_across_narrow_and_wide_gaps():
    y = np.cumsum(np.random.default_rng(0).choice([0.05, 0.4, 0.9, 1.1, 15], 40))
    assert_decoder_is_exact(losses.Cauchy(), y, np.linspace(y[0], y[-1], 20_000))


def test_chi_squared_table_equals_scikit_learns():
    rng = np.random.default_rng(0)
    A, B = (rng.multinomial(6, [0.1] * 10, n) / 6 for n in (11, 19))
    assert_allclose(chi_squared_table(A, B, 2), -additive_chi2_kernel(A, B), atol=1e-14)
