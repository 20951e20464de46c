"""Decoding under the losses on subsets, strings, graphs, trees and manifolds.

Every contender gets the same signed weights, and is judged by the mean risk of its outputs.
"""

import networkx as nx
import numpy as np
from apted import APTED
from apted.helpers import Tree
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.datasets import make_multilabel_classification
from sklearn.metrics.pairwise import rbf_kernel

from benchmarks.harness import Match, case
from ssvmkit import datasets, losses


def ridge_weights(X, n_rows):
    """Return the kernel ridge weights of the first `n_rows` inputs over the other ones."""
    train = X[n_rows:]
    gram = rbf_kernel(train) + np.eye(len(train))
    return np.ascontiguousarray(np.linalg.solve(gram, rbf_kernel(train, X[:n_rows])).T)


def decoding(loss, alpha, Y, peers):
    def mean_risk(outputs):
        table = loss.table(loss.check_outputs(Y), loss.check_outputs(outputs))
        return np.einsum("ri,ir->r", alpha, table).mean()

    return Match(lambda n: loss.decode(alpha, Y, n_jobs=n), peers, mean_risk, "risk")


def label_sets(n_rows, n_labels=30):
    X, Y = datasets.make_multilabel(n_rows + 500, n_labels=n_labels, random_state=0)
    return ridge_weights(X, n_rows), Y[n_rows:]


@case("Hamming.decode (rows; 30 labels)", [1, 500, 5_000])
def hamming(n_rows):
    alpha, Y = label_sets(n_rows)
    vote = {"NumPy vote": lambda _: (alpha @ (2.0 * Y - 1) > 0).astype(int)}
    return decoding(losses.Hamming(), alpha, Y, vote)


@case("F1.decode (rows; 30 labels)", [1, 500, 5_000])
def f1(n_rows):
    return f1_decoding(*label_sets(n_rows))


@case("F1.decode (labels, about 3 on; 300 rows)", [6, 20, 200])
def f1_of_few_labels(n_labels):
    X, Y = make_multilabel_classification(800, n_classes=n_labels, n_labels=3, random_state=0)
    return f1_decoding(ridge_weights(X / X.std(), 300), Y[300:])


def f1_decoding(alpha, Y):
    def every_size(_):
        sizes, k = Y.sum(axis=1), np.arange(1, Y.shape[1] + 1)
        shares = 2 * Y[:, None, :] / (sizes[:, None] + k)[:, :, None]
        gains = np.tensordot(alpha, shares, 1)
        totals = np.sort(gains)[..., ::-1].cumsum(axis=2).diagonal(axis1=1, axis2=2)
        best = np.column_stack([alpha @ (sizes == 0), totals]).argmax(axis=1)
        ranks = (-gains[np.arange(len(alpha)), best - 1]).argsort().argsort()
        return (ranks < best[:, None]).astype(int)

    return decoding(losses.F1(), alpha, Y, {"NumPy, every size": every_size})


@case("WeightedOverlap.decode (rows; 30 labels)", [1, 300, 3_000])
def overlap(n_rows):
    alpha, Y = label_sets(n_rows)

    def table(subsets):
        shared = Y.astype(float) @ subsets.T
        either = Y.sum(axis=1)[:, None] + subsets.sum(axis=1) - shared
        return (either - shared) / np.maximum(either, 1)

    def flips(_):
        moves = np.eye(Y.shape[1] + 1, Y.shape[1], k=-1, dtype=int)
        subsets = Y[(alpha @ table(Y)).argmin(axis=1)]
        for weights, subset in zip(alpha, subsets, strict=True):
            while move := (weights @ table(subset ^ moves)).argmin():
                subset ^= moves[move]
        return subsets

    return decoding(losses.WeightedOverlap(), alpha, Y, {"NumPy flips": flips})


@case("EditDistance.decode (rows; 500 words)", [1, 50, 500])
def edit_distance(n_rows):
    X, words = datasets.make_strings(n_rows + 500, n_words=40, error_rate=0.3, random_state=0)
    alpha, Y = ridge_weights(3 * X, n_rows), words[n_rows:]
    letters = ["", *sorted(set("".join(Y)))]

    def table(texts, n_threads):
        return process.cdist(texts, Y, scorer=Levenshtein.distance, workers=n_threads)

    def every_edit(n_threads):
        found = [Y[best] for best in (alpha @ table(Y, n_threads)).argmin(axis=1)]
        for row, weights in enumerate(alpha):
            while True:
                text = found[row]
                spans = [(at, at + cut) for at in range(len(text) + 1) for cut in (0, 1)]
                tried = [text[:start] + new + text[end:] for start, end in spans for new in letters]
                risks = table(tried, n_threads) @ weights
                if risks.min() > risks[0] - 1e-9:
                    break
                found[row] = tried[risks.argmin()]
        return found

    return decoding(losses.EditDistance(), alpha, Y, {"rapidfuzz, every edit": every_edit})


def tabulating(loss, Y, peer_name, distance):
    """Compare the sums of the losses over all pairs. The peer, too, takes each pair once."""

    def ours(n_threads):
        outputs = loss.check_outputs(Y)
        return loss.table(outputs, outputs, n_threads).sum() / 2

    def peer(_):
        return sum(distance(Y[i], Y[j]) for i in range(len(Y)) for j in range(i))

    return Match(ours, {peer_name: peer}, float, "sum of losses")


def random_graphs(n_graphs):
    return [nx.gnp_random_graph(5 + seed % 2, 0.4, seed) for seed in range(n_graphs)]


@case("GraphEditDistance table (graphs of 5 or 6 nodes)", [2, 10, 32])
def graph_edit_distance(n_graphs):
    graphs = random_graphs(n_graphs)
    return tabulating(losses.GraphEditDistance(), graphs, "networkx", nx.graph_edit_distance)


@case("CommonSubgraph table (graphs of 5 or 6 nodes)", [2, 10, 100])
def common_subgraph(n_graphs):
    def ismags(a, b):
        largest = next(nx.isomorphism.ISMAGS(a, b).largest_common_subgraph())
        return 1 - len(largest) / max(len(a), len(b))

    return tabulating(losses.CommonSubgraph(), random_graphs(n_graphs), "networkx", ismags)


@case("TreeEditDistance table (trees of 20 nodes)", [2, 10, 50])
def tree_edit_distance(n_trees):
    rng = np.random.default_rng(0)

    def grow(size):
        children = filter(None, rng.multinomial(size - 1, rng.dirichlet([1, 1, 1])))
        return "{" + rng.choice(list("abcde")) + "".join(map(grow, children)) + "}"

    def apted(a, b):
        return APTED(Tree.from_text(a), Tree.from_text(b)).compute_edit_distance()

    return tabulating(losses.TreeEditDistance(), [grow(20) for _ in range(n_trees)], "apted", apted)


@case("Geodesic.decode (rows; 500 directions)", [1, 100, 1_000])
def geodesic(n_rows):
    X, directions = datasets.make_directions(n_rows + 500, random_state=0)
    alpha, Y = ridge_weights(X, n_rows), directions[n_rows:]

    def risk_and_gradient(vector, weights):
        length = np.linalg.norm(vector)
        cosines = (Y @ vector / length).clip(-1, 1)
        pull = weights / np.sqrt(1 - cosines**2 + 1e-12) @ Y
        return weights @ np.arccos(cosines), (pull @ vector * vector / length**2 - pull) / length

    def bfgs(_):
        starts = Y[(alpha @ np.arccos((Y @ Y.T).clip(-1, 1))).argmin(axis=1)]
        found = [
            minimize(risk_and_gradient, start, (weights,), "L-BFGS-B", jac=True).x
            for start, weights in zip(starts, alpha, strict=True)
        ]
        return found / np.linalg.norm(found, axis=1, keepdims=True)

    return decoding(losses.Geodesic(), alpha, Y, {"SciPy L-BFGS-B": bfgs})


@case("DiffusionDistance.decode (training outputs; 200 rows)", [20, 100, 1_000])
def diffusion(n_outputs):
    X, directions = datasets.make_directions(200 + n_outputs, random_state=0)
    alpha, Y = ridge_weights(X, 200), directions[200:]

    def matrix_power(_):
        squares = cdist(Y, Y, "sqeuclidean")
        affinity = np.exp(-squares / np.median(np.sort(squares)[:, 10]))
        affinity /= np.outer(affinity.sum(axis=1), affinity.sum(axis=1))
        degree = affinity.sum(axis=1)
        laws = np.linalg.matrix_power(affinity / degree[:, None], 20) / np.sqrt(degree)
        lengths = (laws**2).sum(axis=1)
        return Y[(alpha.sum(axis=1)[:, None] * lengths - 2 * alpha @ laws @ laws.T).argmin(axis=1)]

    loss = losses.DiffusionDistance(Y, n_steps=20)
    return decoding(loss, alpha, Y, {"NumPy matrix power": matrix_power})
