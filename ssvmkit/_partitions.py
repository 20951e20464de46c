"""Partitions as cluster numbers, and how well two of them agree.

The metrics, the clustering problems' `score` and the loss on partitions all build on this.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

from ssvmkit._labels import as_labels
from ssvmkit._validation import Codes, Floats, Ints, require_memory

ABSENT = -1  # the cluster of a mention that only the other side has


def as_clusters(ids: Any, name: str) -> Codes:
    """Return cluster ids of any hashable kind as numbers from 0, in order of appearance."""
    if isinstance(ids, str | bytes) or not np.iterable(ids):
        raise TypeError(f"{name} must be a list with one cluster id per item, got {ids!r}")
    labels = as_labels(ids, name).tolist()
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return np.fromiter(map(numbers.__getitem__, labels), dtype=np.int32, count=len(labels))


def chain_links(clusters: Codes) -> Codes:
    """Return the links from each item to the next one of its cluster."""
    order = np.argsort(clusters, kind="stable").astype(np.int32)
    return np.column_stack([order[:-1], order[1:]])[np.diff(clusters[order]) == 0]


def agreement(
    keys: Sequence[Ints], responses: Sequence[Ints], weights: Floats | None = None
) -> dict[str, Any]:
    """Return the coreference scores of a corpus, from each document's aligned cluster numbers."""
    sizes = [len(key) for key in keys]
    weight = np.repeat(np.ones(len(keys)) if weights is None else weights, sizes)
    key, response = _Side(keys, weight), _Side(responses, weight)

    # Each cell of the contingency table counts the mentions that two clusters share.
    both = (key.clusters != ABSENT) & (response.clusters != ABSENT)
    n = max(len(response.sizes), 1)
    cells, shared = np.unique(key.clusters[both] * n + response.clusters[both], return_counts=True)
    rows, columns = np.divmod(cells, n)
    cell_weight, key_size, response_size = (
        key.weights[rows],
        key.sizes[rows],
        response.sizes[columns],
    )

    links = cell_weight @ (shared - 1)
    squares = cell_weight * shared**2
    similarities = cell_weight * np.stack([shared, 2 * shared / (key_size + response_size)])
    mentions, entities = _best_alignments(rows, columns, similarities)
    scores: dict[str, Any] = {
        "muc": _fractions(links, key.n_links, links, response.n_links),
        "b_cubed": _fractions(
            (squares / key_size).sum(),
            key.n_mentions,
            (squares / response_size).sum(),
            response.n_mentions,
        ),
        "ceaf_m": _fractions(mentions, key.n_mentions, mentions, response.n_mentions),
        "ceaf_e": _fractions(entities, key.n_clusters, entities, response.n_clusters),
    }
    scores["conll"] = sum(scores[name][2] for name in ("muc", "b_cubed", "ceaf_e")) / 3
    return scores


def _fractions(found: Any, due: Any, right: Any, given: Any) -> tuple[float, float, float]:
    recall = float(found / due) if due else 0.0
    precision = float(right / given) if given else 0.0
    return recall, precision, 2 * recall * precision / (recall + precision or 1)


class _Side:
    """The true or the predicted clusters of all the documents, numbered through."""

    def __init__(self, documents: Sequence[Ints], mention_weights: Floats) -> None:
        sizes = np.array([len(clusters) for clusters in documents])
        numbers = np.concatenate(documents)
        present = numbers != ABSENT
        self.clusters = np.where(
            present, numbers + np.repeat(sizes.cumsum() - sizes, sizes), ABSENT
        )
        self.sizes = np.bincount(self.clusters[present], minlength=len(numbers))
        self.weights = mention_weights  # cluster c lies in the same document as mention c
        self.n_mentions = self.weights @ self.sizes
        self.n_clusters = self.weights @ (self.sizes > 0)
        self.n_links = self.weights @ np.maximum(self.sizes - 1, 0)


def _best_alignments(rows: Ints, columns: Ints, similarities: Floats) -> Floats:
    """Match clusters one to one for each row of the cells' similarities; return the best totals."""
    totals = np.zeros(len(similarities))
    if not len(rows):
        return totals
    n = rows[-1] + 1
    size = n + columns.max() + 1
    overlaps = sparse.csr_array((np.ones(len(rows)), (rows, n + columns)), shape=(size, size))
    groups = connected_components(overlaps, directed=False)[1][rows]

    # Groups of overlapping clusters are matched apart. Most have one cluster on some side.
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    rows, columns, similarities = rows[order], columns[order], similarities[:, order]
    tangled = np.ones(len(starts), dtype=bool)
    for clusters in rows, columns:
        tangled &= np.minimum.reduceat(clusters, starts) < np.maximum.reduceat(clusters, starts)
    totals += np.maximum.reduceat(similarities, starts, axis=1)[:, ~tangled].sum(axis=1)
    for cells in map(slice, starts[tangled], np.append(starts[1:], len(rows))[tangled]):
        at = [np.unique(side[cells], return_inverse=True)[1] for side in (rows, columns)]
        shape = int(at[0].max()) + 1, int(at[1].max()) + 1
        require_memory(24 * shape[0] * shape[1], "Aligning the clusters", "score shorter documents")
        table = np.zeros(shape)
        for k, similarity in enumerate(similarities):
            table[at[0], at[1]] = similarity[cells]
            totals[k] += table[linear_sum_assignment(table, maximize=True)].sum()
    return totals
