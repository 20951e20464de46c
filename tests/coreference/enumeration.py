"""Every partition and every forest of a few items."""

import functools
import itertools

import numpy as np


@functools.cache
def all_partitions(m):
    rows = [()]
    for _ in range(m):
        rows = [(*row, k) for row in rows for k in range(max(row, default=-1) + 2)]
    return np.array(rows, dtype=np.int8)


def together(clusters):
    """Return whether each pair, in pdist order, shares a cluster."""
    clusters = np.asarray(clusters)
    a, b = np.triu_indices(clusters.shape[-1], 1)
    return clusters[..., a] == clusters[..., b]


def all_forests(m, edges):
    """Yield the rows of `edges` in each forest, and its clusters."""
    for size in range(m):
        for rows in itertools.combinations(range(len(edges)), size):
            clusters = list(range(m))
            for a, b in (edges[row] for row in rows):
                clusters = [clusters[a] if c == clusters[b] else c for c in clusters]
            if len(set(clusters)) == m - size:
                yield list(rows), clusters
