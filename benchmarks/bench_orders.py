"""SELF's losses on orders, against the same decoders and formulas in NumPy and SciPy.

Generated sizes are numbers of rows to decode, or of pairs of orders to compare.
"""

import functools
import itertools

import numpy as np
from scipy import stats
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import ndcg_score

from benchmarks.harness import Match, case
from benchmarks.ranking_quality import movielens
from ssvmkit import SELF, datasets, losses

N_TRAIN = 300


def weighted_ratings(n_rows, n_items, density):
    ratings = datasets.make_ratings(N_TRAIN, n_items, density=density, random_state=0)[1]
    return np.random.default_rng(0).normal(1, 3, (n_rows, N_TRAIN)) / N_TRAIN, ratings


def against(loss, alpha, Y, peer, **options):
    return Match(
        lambda n_threads: loss.decode(alpha, Y, n_jobs=n_threads, **options),
        {"NumPy": lambda n_threads: peer()},
        lambda orders: np.einsum("ri,ir->r", alpha[:20], loss.table(Y, orders[:20] * 1.0)).mean(),
        "risk",
    )


def numpy_rank_decoder(alpha, Y, wanted):
    """Preferences by a matrix product, a sort by net preference, then insertion moves."""
    rated, filled = (Y > 0) * 1.0, np.nan_to_num(Y)
    totals = [r[r > 0] @ (2 * stats.rankdata(r[r > 0]) - np.sum(r > 0) - 1) for r in Y]
    ranks = np.full(wanted.shape, np.nan)
    for row, weights in enumerate(alpha / np.maximum(totals, 1)):
        items = np.flatnonzero(wanted[row])
        sums = (filled[:, items].T * weights) @ rated[:, items]
        prefer = sums - sums.T
        order, gain = np.argsort(-prefer.sum(axis=1)), np.inf
        enough = np.abs(prefer).sum() / 4 * (1e-3 if len(items) > 200 else 1e-12)
        while gain > enough:
            gain = 0.0
            for item in range(len(items)):
                source = np.argmax(order == item)
                costs = np.concatenate([[0], np.cumsum(prefer[item, order])])
                target = costs.argmin()
                if costs[target] < costs[source]:
                    gain += costs[source] - costs[target]
                    order = np.insert(np.delete(order, source), target - (target > source), item)
        ranks[row, items[order]] = np.arange(len(items), 0, -1)
    return ranks


@case("RankLoss decode, 100 items", [1, 20, 200])
def rank_decode(n_rows):
    alpha, Y = weighted_ratings(n_rows, 100, 0.2)
    wanted = np.ones((n_rows, 100), dtype=bool)
    return against(losses.RankLoss(), alpha, Y, lambda: numpy_rank_decoder(alpha, Y, wanted))


@case("Kendall decode, 7 items", [1, 1_000, 10_000])
def kendall_decode(n_rows):
    alpha, Y = weighted_ratings(n_rows, 7, 1)

    def every_order():
        orders, (i, j) = np.array(list(itertools.permutations(range(7)))), np.triu_indices(7, 1)
        signs = np.sign(Y[:, i] - Y[:, j])
        signs /= np.maximum(np.abs(signs).sum(axis=1, keepdims=True), 1)
        return orders[(alpha @ signs @ np.sign(orders[:, i] - orders[:, j]).T).argmax(axis=1)]

    return against(losses.Kendall(), alpha, Y, every_order)


@case("Footrule decode, 30 items", [1, 300, 3_000])
def footrule_decode(n_rows):
    alpha, Y = weighted_ratings(n_rows, 30, 1)

    def assign():
        distances = np.abs(stats.rankdata(Y, axis=1)[:, :, None] - np.arange(1, 31))
        return np.array([linear_sum_assignment(c)[1] for c in np.tensordot(alpha, distances, 1)])

    return against(losses.Footrule(), alpha, Y, assign)


@case("NDCG decode, 100 items", [1, 1_000, 10_000])
def ndcg_decode(n_rows):
    alpha, Y = weighted_ratings(n_rows, 100, 0.2)

    def sort():
        gains = np.nan_to_num(Y)
        ideal = -np.sort(-gains) @ (1 / np.log2(np.arange(100) + 2))
        return stats.rankdata(alpha @ (gains / ideal[:, None]), "ordinal", axis=1)

    return against(losses.NDCG(), alpha, Y, sort)


@case("PrecisionAtK decode, 100 items", [1, 1_000, 10_000])
def precision_decode(n_rows):
    alpha, Y = weighted_ratings(n_rows, 100, 0.2)
    loss = losses.PrecisionAtK(threshold=3)
    return against(loss, alpha, Y, lambda: stats.rankdata(alpha @ (Y > 3), "ordinal", axis=1))


def loss_values(loss, reference, n_pairs):
    A, B = np.random.default_rng(0).random((2, n_pairs, 100))
    return Match(
        lambda n_threads: loss.paired(A, B),
        {"SciPy or scikit-learn": lambda n_threads: reference(A, B)},
        np.mean,
        "mean loss",
    )


for loss, reference in [
    (losses.Kendall(), lambda A, B: (1 - stats.kendalltau(A, B, axis=1).statistic) / 2),
    (losses.NDCG(), lambda A, B: 1 - ndcg_score(A, B, ignore_ties=True)),
    (
        losses.Footrule(),
        lambda A, B: np.abs(stats.rankdata(A, axis=1) - stats.rankdata(B, axis=1)).sum(1) / 5000,
    ),
]:
    case(f"{loss} values", [1, 300, 3_000])(functools.partial(loss_values, loss, reference))


@functools.cache
def movielens_model():
    X, ratings = movielens()
    return SELF(losses.RankLoss(), kernel="linear").fit(X[300:], ratings[300:]), X, ratings


@case("MovieLens: fit with lam='auto'", ["643 users"])
def movielens_fit(size):
    model, X, ratings = movielens_model()
    return Match(lambda n_threads: model.set_params(n_jobs=n_threads).fit(X[300:], ratings[300:]))


@case("MovieLens: order for 300 users", ["their rated movies", "all 1,682 movies"])
def movielens_predict(size):
    model, X, ratings = movielens_model()
    items = ratings[:300] > 0 if "rated" in size else None
    alpha, weights = model.weights(X[:300]), model.sample_weight_
    alpha += np.outer(1 - alpha.sum(axis=1), weights / weights.sum())
    peers = {"NumPy": lambda n_threads: numpy_rank_decoder(alpha, ratings[300:], items)}
    return Match(
        lambda n_threads: model.set_params(n_jobs=n_threads).predict(X[:300], items=items),
        {} if items is None else peers,
        lambda orders: model.loss.paired(ratings[:300], orders).mean(),
        "rank loss",
    )
