"""Clustering by a latent spanning forest (Yu and Joachims 2009, section 5.2)."""

from typing import Any

import numpy as np

from ssvmkit._ext.argmax.forest import ForestSearch
from ssvmkit._ext.scorers.parts import Costs, Truth
from ssvmkit._utils.edges import as_links
from ssvmkit._utils.partitions import as_clusters, chain_links
from ssvmkit._utils.validation import Codes, Floats
from ssvmkit.problems.clustering.base import PairProblem, clusters_of, unit_C
from ssvmkit.problems.clustering.pairs import Pairs, PairStack, count_items, find_pairs


class SpanningForest(PairProblem):
    """Coreference, or any clustering in which a few strong links hold a cluster together.

    The latent value h is a forest whose trees are the clusters, as an array of shape (links, 2).
    Psi is the sum of its links' features, so a prediction is the maximum spanning forest of the
    links that score above 0. The loss is that of Yu and Joachims (2009):

        Delta = (items - true clusters) - right links + wrong_link_cost * wrong links

    One x is a dense or sparse matrix with a row for each of the m(m-1)/2 pairs, in the order of
    `scipy.spatial.distance.pdist`, or a `Pairs`. One y is m cluster ids. If the candidate links
    of a `Pairs` do not connect a true cluster, training takes each piece as a cluster, and
    `score` still counts the whole. `score` is the CoNLL mean.

    Args:
        wrong_link_cost: The paper's r: what a wrong link costs, where a missed link costs 1.
            Lower values give more links.
    """

    has_latents = True
    default_solver = "cutting-plane"  # as in the paper, with cvxopt solving every QP
    kernel = ForestSearch

    def check_outputs(self, X: PairStack, y: Any) -> list[Codes]:
        if isinstance(y, _Reachable):
            y = y.given
        return _Reachable(X, super().check_outputs(X, y))

    def auto_C(self, X: PairStack, y: Any, sample_weight: Floats) -> float:
        return 150 * unit_C(X, X.n_items, sample_weight)

    def encode(self, x: Any, y: Any, h: Any) -> Codes:
        n_items = count_items(x)
        links, clusters = _as_forest(h, n_items)
        rows = np.full((n_items, 3), -1, dtype=np.int32)
        rows[: len(links), :2] = links
        rows[: len(links), 2] = pairs = find_pairs(x, links)
        if (pairs < 0).any():
            raise ValueError(f"h has the link {links[pairs.argmin()].tolist()}, which x lacks")
        return np.concatenate([clusters, rows.ravel()])

    def decode(self, x: Any, code: Codes) -> tuple[Any, Any]:
        clusters, links = _read_code(code)
        return clusters.astype(np.intp), links[np.lexsort(links.T[::-1])].astype(np.intp)

    def loss(self, y_true: Any, y: Any, h: Any) -> float:
        truth = as_clusters(y_true, "y_true")
        first, second = truth[_as_forest(h, len(truth))[0]].T
        n_true_links, prices = len(truth) - len(np.unique(truth)), self._prices()
        return float(prices.missed * n_true_links + prices.costs(first == second).sum())

    def initial_latent(self, x: Any, y: Any, rng: np.random.Generator) -> Any:
        """Return each cluster as a chain in the order of its items, as far as candidates allow."""
        n_items = count_items(x)
        clusters = clusters_of(n_items, y, "y")
        if isinstance(x, Pairs):
            return _nearest_links(clusters, as_links(x.edges, n_items, "edges"))[1]
        return chain_links(clusters)

    def score(self, w: Floats, X: Any, y: Any, sample_weight: Floats, n_threads: int) -> float:
        given = y.given if isinstance(y, _Reachable) else y
        return super().score(w, X, given, sample_weight, n_threads)

    def _truth(self, y: list[Codes], costs: Costs) -> Truth:
        # A forest fits the truth if it has no wrong link, and as many right ones as it can.
        return Truth(None, costs, preferences=Costs(np.array([[-np.inf, 1]])))


class _Reachable(list[Codes]):
    """The true clusters, split into the pieces that the candidate links connect."""

    def __init__(self, X: PairStack, given: list[Codes]) -> None:
        self.given = given
        super().__init__(
            clusters if edges is None else _nearest_links(clusters, edges)[0]
            for clusters, edges in zip(given, X.edges, strict=True)
        )


def _nearest_links(clusters: Codes, edges: Codes) -> tuple[Codes, Codes]:
    """Span the clusters by the shortest candidates. Return the trees and their links."""
    inside = edges[clusters[edges[:, 0]] == clusters[edges[:, 1]]]
    return _best_forest(len(clusters), inside, len(clusters) + inside @ [1.0, -1.0])


def _as_forest(h: Any, n_items: int) -> tuple[Codes, Codes]:
    links = as_links(h, n_items, "the links h")
    clusters, chosen = _best_forest(n_items, links, np.ones(len(links)))
    if len(chosen) < len(links):
        raise ValueError("the links h must form a forest, but they have a cycle or a repeat")
    return links, clusters


def _best_forest(n_items: int, links: Codes, scores: Floats) -> tuple[Codes, Codes]:
    return _read_code(ForestSearch([n_items], [links]).best_codes(scores, 1))


def _read_code(code: Codes) -> tuple[Codes, Codes]:
    """Return a forest's clusters and its links."""
    n_items = len(code) // 4
    links = code[n_items:].reshape(n_items, 3)[:, :2]
    return code[:n_items], links[links[:, 0] >= 0]
