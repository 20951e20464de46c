import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.optimize import LinearConstraint, linear_sum_assignment, milp

from ssvmkit import metrics
from ssvmkit.losses import NDCG, Footrule, Kendall, PrecisionAtK, RankLoss

seeds = st.integers(0, 10**6)
PAIR_LOSSES = [RankLoss(), RankLoss(normalize=False), Kendall(), Kendall(normalize=False)]
LOSSES = [*PAIR_LOSSES, Footrule(), PrecisionAtK(2, threshold=2), NDCG(), NDCG(2, "exponential")]
every_loss = pytest.mark.parametrize("loss", LOSSES, ids=repr)
pair_losses = pytest.mark.parametrize("loss", PAIR_LOSSES, ids=repr)


def ratings(rng, n, m, missing, loss=None):
    Y = rng.integers(1, 6, (n, m)).astype(float)
    if not isinstance(loss, Footrule):
        Y[rng.random((n, m)) < missing] = np.nan
    return Y


def gamma(loss, r):
    gaps = np.fmax(r[:, None] - r, 0)
    gaps = np.sign(gaps) if isinstance(loss, Kendall) else gaps
    return gaps / (gaps.sum() or 1) if loss.normalize else gaps


def risks(loss, alpha, Y, predictions):
    return alpha @ loss.table(Y, np.asarray(predictions, dtype=float))


@pair_losses
@given(seed=seeds, m=st.integers(1, 40))
def test_pair_losses_equal_their_formula(loss, seed, m):
    r, f = ratings(np.random.default_rng(seed), 2, m, 0.2)
    low = np.nan_to_num(f, nan=-1)
    expected = np.sum(gamma(loss, r) * (1 - np.sign(low[:, None] - low)) / 2)
    assert loss(r, f) == pytest.approx(expected, abs=1e-12)
    assert loss(r + 1e12, f) == pytest.approx(expected, abs=1e-12)


def test_other_values_equal_their_references():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 31))
    assert Kendall()(a, b) == pytest.approx((1 - stats.kendalltau(a, b).statistic) / 2)
    a = a.round()
    assert Footrule(normalize=False)(a, b) == np.abs(stats.rankdata(a) - stats.rankdata(b)).sum()
    assert Footrule()(b, -b) == 1
    assert NDCG(5)(a, b) == pytest.approx(1 - metrics.ndcg_at_k([a], [b], 5))
    assert PrecisionAtK(3)([1, 0, 1, 0], [1, 2, 3, 4]) == pytest.approx(1 / 3)


@every_loss
@settings(max_examples=20)
@given(seed=seeds, m=st.integers(1, 6), missing=st.sampled_from([0, 0.3]))
def test_decoders_equal_brute_force(loss, seed, m, missing):
    rng = np.random.default_rng(seed)
    Y, alpha = ratings(rng, 9, m, missing, loss), rng.normal(size=(4, 9))
    found = loss.decode(alpha, Y)
    np.testing.assert_array_equal(np.sort(found), np.tile(np.arange(1, m + 1), (4, 1)))
    best = risks(loss, alpha, Y, list(itertools.permutations(range(m)))).min(axis=1)
    np.testing.assert_allclose(risks(loss, alpha, Y, found).diagonal(), best, atol=1e-10)
    assert not loss.paired(Y, Y).any()


@every_loss
@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("m", [5, 20])
def test_the_best_candidate_is_chosen(loss, missing, m):
    rng = np.random.default_rng(0)
    Y, alpha = ratings(rng, 9, m, missing, loss), rng.normal(size=(30, 9))
    candidates = ratings(rng, 20, m, 0.2)
    found = loss.decode(alpha, Y, candidates=candidates)
    best = risks(loss, alpha, Y, candidates).min(axis=1)
    np.testing.assert_allclose(risks(loss, alpha, Y, found).diagonal(), best, atol=1e-10)


@pair_losses
@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("m", [7, 30])
def test_a_subset_gets_its_own_best_order(loss, missing, m):
    rng = np.random.default_rng(1)
    Y, alpha = ratings(rng, 12, m, missing), rng.normal(size=(6, 12))
    items = [rng.permutation(m)[:size] for size in range(6)]
    for weights, subset, ranks in zip(
        alpha, items, loss.decode(alpha, Y, items=items), strict=True
    ):
        assert set(np.flatnonzero(ranks > 0)) == set(subset)
        costs = sum(a * gamma(loss, r) for a, r in zip(weights, Y, strict=True))
        best = min(
            sum(costs[j, i] for i, j in itertools.combinations(order, 2))
            for order in itertools.permutations(subset)
        )
        assert costs[ranks[:, None] < ranks].sum() == pytest.approx(best, abs=1e-10)


def test_sixteen_items_equal_an_integer_program():
    rng = np.random.default_rng(2)
    Y, alpha, loss = ratings(rng, 30, 16, 0.5), rng.normal(size=(3, 30)), Kendall()
    pairs = list(itertools.combinations(range(16), 2))
    triangles = np.zeros((560, len(pairs)))
    for row, (i, j, k) in zip(triangles, itertools.combinations(range(16), 3), strict=True):
        row[[pairs.index((i, j)), pairs.index((j, k)), pairs.index((i, k))]] = 1, 1, -1
    for weights, ranks in zip(alpha, loss.decode(alpha, Y), strict=True):
        costs = sum(a * gamma(loss, r) for a, r in zip(weights, Y, strict=True))
        best = milp(
            [costs[j, i] - costs[i, j] for i, j in pairs],
            constraints=LinearConstraint(triangles, 0, 1),
            integrality=1,
            bounds=(0, 1),
            options={"mip_rel_gap": 0},
        )
        found = costs[ranks[:, None] < ranks].sum()
        assert found == pytest.approx(best.fun + np.triu(costs).sum(), abs=1e-8)


@pair_losses
def test_long_orders_cannot_be_improved_by_one_move(loss):
    rng = np.random.default_rng(3)
    Y, alpha = ratings(rng, 15, 70, 0.5), rng.normal(size=(4, 15))
    found = loss.decode(alpha, Y, n_jobs=2)
    np.testing.assert_array_equal(found, loss.decode(alpha, Y, n_jobs=1))
    for weights, ranks in zip(alpha, found, strict=True):
        costs = sum(a * gamma(loss, r) for a, r in zip(weights, Y, strict=True))
        net = (costs - costs.T)[np.ix_(np.argsort(-ranks), np.argsort(-ranks))]
        assert np.triu(net).cumsum(axis=1).min() > -1e-9
        assert np.tril(net)[:, ::-1].cumsum(axis=1).max() < 1e-9


@pytest.mark.parametrize("missing", [0, 0.03])
def test_no_training_output_is_a_better_order(missing):
    # Orders that are each optimal, or nearly so, for one row are hard for a local search to match.
    rng = np.random.default_rng(4)
    Y, alpha, loss = ratings(rng, 20, 18, 0.5), rng.normal(size=(25, 20)), Kendall()
    shuffles = [rng.permutation(18) for _ in range(8)]
    rivals = np.vstack([loss.decode(alpha, Y[:, s])[:, np.argsort(s)] for s in shuffles])
    rivals = np.vstack([rivals, rivals // 2, -loss.decode(-alpha, Y)])
    rivals[rng.random(rivals.shape) < missing] = np.nan
    best = risks(loss, alpha, Y, rivals).min(axis=1)
    assert (risks(loss, alpha, Y, loss.decode(alpha, Y)).diagonal() > best + 1e-9).any()
    found = loss.decode(np.pad(alpha, [(0, 0), (0, len(rivals))]), np.vstack([Y, rivals]))
    assert (risks(loss, alpha, Y, found).diagonal() <= best + 1e-12).all()


@pytest.mark.parametrize("m", [40, 110])
def test_long_footrule_equals_an_assignment(m):
    rng = np.random.default_rng(5)
    Y, alpha, loss = ratings(rng, 10, m, 0), rng.normal(size=(50, 10)), Footrule(normalize=False)
    distances = np.abs(stats.rankdata(Y, axis=1)[:, :, None] - np.arange(1, m + 1))
    best = [
        costs[linear_sum_assignment(costs)].sum() for costs in np.tensordot(alpha, distances, 1)
    ]
    np.testing.assert_allclose(risks(loss, alpha, Y, loss.decode(alpha, Y)).diagonal(), best)


@every_loss
def test_every_form_of_items_means_the_same(loss):
    Y, alpha = [[5, 1, 3, 2], [2, 5, 1, 3]], np.eye(2)
    mask = np.array([True, True, False, False])
    for items in [0, 1], mask, [[1, 0], {0, 1}], [mask, mask], sparse.csr_array([mask, mask]):
        ranks = loss.decode(alpha, Y, items=items)
        np.testing.assert_array_equal(ranks, [[2, 1, np.nan, np.nan], [1, 2, np.nan, np.nan]])


def test_zeros_of_a_sparse_matrix_are_unrated():
    rng = np.random.default_rng(6)
    Y, alpha = ratings(rng, 9, 20, 0.5), rng.normal(size=(3, 9))
    stored = sparse.csr_matrix(np.nan_to_num(Y, nan=9))
    stored.data[stored.data == 9] = 0
    found = RankLoss().decode(alpha, stored)
    np.testing.assert_array_equal(found, RankLoss().decode(alpha, Y))
    assert RankLoss()(stored[0], found[0]) == RankLoss()(Y[0], found[0]) > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: RankLoss().decode([[1]], [[1, 2]], items=[[2]]),
            r"items\[0\] must be from 0 to 1",
        ),
        (lambda: RankLoss().decode([[1]], [[1, 2]], items=[[1, 1]]), "item 1 more than once"),
        (lambda: RankLoss().decode([[1]], [[1, 2]], items=[[0.5]]), "indices or 2 booleans"),
        (lambda: RankLoss().decode([[1]], [[1, 2]], items=[[0], [1]]), "each of 1 rows, got 2"),
        (lambda: RankLoss().decode([[1, 1]], [[1, 2], [1]]), r"Y\[1\] has shape"),
        (lambda: RankLoss().decode([[1]], [[1, 2]], candidates=[[1]]), "candidates has 1 items"),
        (lambda: Kendall()([1, np.inf], [1, 2]), r"y_true\[0\] must be finite"),
        (lambda: Kendall()([1, 2], [1, 2, 3]), "y_pred has 3 items, but y_true has 2"),
        (lambda: Footrule()([1, np.nan], [1, 2]), r"y_true\[0\] must rank every item"),
        (lambda: PrecisionAtK(0)([1, 0], [1, 2]), "k must be at least 1"),
        (lambda: NDCG(gain="square")([1, 0], [1, 2]), "gain must be one of"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
