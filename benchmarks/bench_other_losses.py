"""Decoding under the losses on labels, histograms, subsets, strings, graphs and manifolds.

Every contender gets the same signed weights, and is judged by the mean risk of its outputs.
"""

import itertools

import networkx as nx
import numpy as np
from apted import APTED
from apted.helpers import Tree
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, squareform
from sklearn.datasets import make_classification, make_multilabel_classification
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


def descend(risk_and_gradient, starts, alpha):
    return np.array(
        [
            minimize(risk_and_gradient, start, (weights,), "L-BFGS-B", jac=True).x
            for start, weights in zip(starts, alpha, strict=True)
        ]
    )


def labels(n_rows):
    X, y = make_classification(n_rows + 500, n_informative=10, n_classes=10, random_state=0)
    return ridge_weights(X / 2, n_rows), y[n_rows:]


@case("ZeroOne.decode (rows; 10 classes)", [1, 500, 5_000])
def zero_one(n_rows):
    alpha, y = labels(n_rows)

    def vote(_):
        classes, codes = np.unique(y, return_inverse=True)
        return classes[(alpha @ np.eye(len(classes))[codes]).argmax(axis=1)]

    return decoding(losses.ZeroOne(), alpha, y, {"NumPy vote": vote})


@case("CostMatrix.decode (rows; 10 classes)", [1, 500, 5_000])
def cost_matrix(n_rows):
    (alpha, y), costs = labels(n_rows), abs(np.subtract.outer(np.arange(10.0), np.arange(10)))
    least = {"NumPy product": lambda _: (alpha @ costs[y]).argmin(axis=1)}
    return decoding(losses.CostMatrix(costs), alpha, y, least)


def histograms(n_rows):
    X, Y = datasets.make_histograms(n_rows + 500, n_bins=30, random_state=0)
    return ridge_weights(X, n_rows), Y[n_rows:]


def normalised(rows):
    return rows / rows.sum(axis=1, keepdims=True)


for loss, formula in [
    (losses.Squared(), lambda alpha, Y: (alpha @ Y / alpha.sum(axis=1)[:, None]).clip(0, 1)),
    (losses.Hellinger(), lambda alpha, Y: normalised((alpha @ np.sqrt(Y)).clip(min=0) ** 2)),
    (losses.KullbackLeibler(), lambda alpha, Y: normalised((alpha @ Y).clip(min=1e-6))),
]:

    @case(f"{type(loss).__name__}.decode (rows; 30 bins)", [1, 500, 5_000])
    def closed_form(n_rows, loss=loss, formula=formula):
        alpha, Y = histograms(n_rows)
        return decoding(loss, alpha, Y, {"NumPy formula": lambda _: formula(alpha, Y)})


@case("ChiSquared.decode (rows; 30 bins)", [1, 50, 500])
def chi_squared(n_rows):
    alpha, Y = histograms(n_rows)

    def risk_and_gradient(roots, weights):
        point = roots**2 / (roots @ roots)
        shares = Y / (Y + point + 1e-60)
        slopes = -4 * weights @ shares**2
        return -4 * weights @ shares @ point, 2 * roots * (slopes - slopes @ point) / (
            roots @ roots
        )

    def bfgs(_):
        starts = (alpha @ np.sqrt(Y)).clip(min=1e-3)
        return normalised(descend(risk_and_gradient, starts, alpha) ** 2)

    return decoding(losses.ChiSquared(), alpha, Y, {"SciPy L-BFGS-B": bfgs})


@case("KernelLoss.decode (rows; 30 bins)", [1, 50, 500])
def kernel_loss(n_rows):
    alpha, Y = histograms(n_rows)

    def risk_and_gradient(point, weights):
        heights = weights * np.exp(-10 * ((Y - point) ** 2).sum(axis=1))
        return -heights.sum(), 20 * heights @ (point - Y)

    def bfgs(_):
        starts = Y[(alpha @ rbf_kernel(Y, gamma=10)).argmax(axis=1)]
        return descend(risk_and_gradient, starts, alpha)

    return decoding(losses.KernelLoss(gamma=10), alpha, Y, {"SciPy L-BFGS-B": bfgs})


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


def misspellings(n_rows):
    X, words = datasets.make_strings(n_rows + 500, n_words=40, error_rate=0.3, random_state=0)
    return ridge_weights(3 * X, n_rows), words[n_rows:]


def try_every_edit(alpha, Y, n_threads):
    letters = ["", *sorted(set("".join(Y)))]

    def table(texts):
        return process.cdist(texts, Y, scorer=Levenshtein.distance, workers=n_threads)

    found = [Y[best] for best in (alpha @ table(Y)).argmin(axis=1)]
    for row, weights in enumerate(alpha):
        while True:
            text = found[row]
            spans = [(at, at + cut) for at in range(len(text) + 1) for cut in (0, 1)]
            tried = [text[:start] + new + text[end:] for start, end in spans for new in letters]
            risks = table(tried) @ weights
            if risks.min() > risks[0] - 1e-9:
                break
            found[row] = tried[risks.argmin()]
    return found


@case("EditDistance.decode (rows; 500 words)", [1, 50, 500])
def edit_distance(n_rows):
    alpha, Y = misspellings(n_rows)
    peer = {"rapidfuzz, every edit": lambda n_threads: try_every_edit(alpha, Y, n_threads)}
    return decoding(losses.EditDistance(), alpha, Y, peer)


@case("WordErrorRate.decode (rows; 500 sentences)", [1, 20, 200])
def word_error_rate(n_rows):
    """Each word is one letter, which spares the peer the work of numbering the words."""
    alpha, Y = misspellings(n_rows)

    def every_edit(n_threads):
        per_word = alpha / np.maximum(list(map(len, Y)), 1)
        return list(map(" ".join, try_every_edit(per_word, Y, n_threads)))

    sentences = list(map(" ".join, Y))
    return decoding(losses.WordErrorRate(), alpha, sentences, {"rapidfuzz, every edit": every_edit})


def picking(loss, Y, peer_name, distance):
    """Pick the best training output for 20 rows. The peer, too, compares each pair once."""
    alpha = np.random.default_rng(0).normal(1, 3, (20, len(Y))) / len(Y)

    def peer(_):
        table = squareform([distance(a, b) for a, b in itertools.combinations(Y, 2)])
        return [Y[best] for best in (alpha @ table).argmin(axis=1)]

    return decoding(loss, alpha, Y, {peer_name: peer})


def random_graphs(n_graphs):
    return [nx.gnp_random_graph(5 + seed % 2, 0.4, seed) for seed in range(n_graphs)]


@case("GraphEditDistance.decode (graphs of 5 or 6 nodes)", [2, 6, 20])
def graph_edit_distance(n_graphs):
    graphs = random_graphs(n_graphs)
    return picking(losses.GraphEditDistance(), graphs, "networkx", nx.graph_edit_distance)


@case("CommonSubgraph.decode (graphs of 5 or 6 nodes)", [2, 10, 50])
def common_subgraph(n_graphs):
    def ismags(a, b):
        largest = next(nx.isomorphism.ISMAGS(a, b).largest_common_subgraph())
        return 1 - len(largest) / max(len(a), len(b))

    return picking(losses.CommonSubgraph(), random_graphs(n_graphs), "networkx", ismags)


@case("TreeEditDistance.decode (trees of 20 nodes)", [2, 10, 50])
def tree_edit_distance(n_trees):
    rng = np.random.default_rng(0)

    def grow(size):
        children = filter(None, rng.multinomial(size - 1, rng.dirichlet([1, 1, 1])))
        return "{" + rng.choice(list("abcde")) + "".join(map(grow, children)) + "}"

    def apted(a, b):
        return APTED(Tree.from_text(a), Tree.from_text(b)).compute_edit_distance()

    return picking(losses.TreeEditDistance(), [grow(20) for _ in range(n_trees)], "apted", apted)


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
        found = descend(risk_and_gradient, starts, alpha)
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
