"""Validation of graphs, and their layout end to end for the kernels."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ssvmkit._ext.compress import compress
from ssvmkit._ext.layout import Layout
from ssvmkit._ext.rows import Matrix
from ssvmkit._validation import as_examples
from ssvmkit.problems.stacked import Stacked

MAX_PARTS = 2**30 - 1  # of nodes, and of edges: the kernels number arcs in 32 bits


class Graphs(Stacked):
    """Stacked nodes, with the edges between them.

    Example i owns `edges[edge_starts[i]:edge_starts[i + 1]]`, whose entries are rows of `matrix`.
    `n_edge_features` is 0 if the examples have none.
    """

    def __init__(self, X: Any) -> None:
        self.graphs = [_as_parts(x, i) for i, x in enumerate(as_examples("X", X))]
        super().__init__([parts[0] for parts in self.graphs], "node features")
        edges = [as_edges(parts[1], f"example {i}: edges") for i, parts in enumerate(self.graphs)]
        counts = np.array([len(each) for each in edges], dtype=np.int64)
        self.edge_starts = np.concatenate([[0], np.cumsum(counts)])
        if max(self.starts[-1], self.edge_starts[-1]) > MAX_PARTS:
            raise ValueError(f"X must have at most {MAX_PARTS:,} nodes and as many edges")
        joined = np.concatenate(edges)
        if first_bad_edge(joined, np.repeat(self.sizes, counts)) is not None:
            for i, each in enumerate(edges):  # Look again, to name the example.
                check_edges(each, int(self.sizes[i]), f"example {i}: edges")
        self.edges = joined.astype(np.int32, order="C")
        if len(edges) > 1:
            self.edges += np.repeat(self.starts[:-1].astype(np.int32), 2 * counts).reshape(-1, 2)
        self.edge_features = self._stack_edge_features(counts)
        self.n_edge_features = 0 if self.edge_features is None else self.edge_features.shape[1]

    @functools.cached_property
    def layout(self) -> Layout:
        return Layout(self.starts, self.edges)

    @functools.cached_property
    def edge_rows(self) -> Matrix:
        """The edges' features as CSR rows. An edge without any has the one feature 1."""
        features = self.edge_features
        if features is None:
            features = np.ones((len(self.edges), 1))
        return Matrix(features if sparse.issparse(features) else compress(features))

    def __getitem__(self, i: int) -> Any:
        return self.graphs[i]

    def _stack_edge_features(self, counts: NDArray[np.int64]) -> Any:
        for i, parts in enumerate(self.graphs):
            if len(parts) != len(self.graphs[0]):
                raise ValueError(
                    f"example {i} has {len(parts)} parts and example 0 has {len(self.graphs[0])}: "
                    "give edge features for all the examples or for none"
                )
        if len(self.graphs[0]) == 2:
            return None
        features = Stacked([parts[2] for parts in self.graphs], "edge features")
        if (wrong := np.flatnonzero(features.sizes != counts)).size:
            raise ValueError(
                f"example {wrong[0]}: expected {counts[wrong[0]]} rows of edge features, "
                f"one per edge, got {features.sizes[wrong[0]]}"
            )
        return features.matrix


def as_edges(values: Any, name: str) -> NDArray[np.int64]:
    """Return an (edges, 2) array of node indices, without checking their range."""
    expected = f"{name} must be an (n_edges, 2) array of integer indices"
    try:
        edges = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{expected}: {error}") from error
    if not edges.size:
        return np.empty((0, 2), dtype=np.int64)
    if edges.shape[1:] != (2,) or edges.dtype.kind not in "iu":
        came = f"shape {edges.shape} and dtype {edges.dtype}" if edges.ndim else repr(values)
        raise ValueError(f"{expected}, got {came}")
    return edges.astype(np.int64, copy=False)


def check_edges(edges: NDArray[np.int64], n_nodes: int, name: str) -> None:
    if (bad := first_bad_edge(edges, n_nodes)) is not None:
        raise ValueError(
            f"{name} must each join two different indices from 0 to {n_nodes - 1}, "
            f"but edge {bad} is {tuple(edges[bad].tolist())}"
        )


def first_bad_edge(edges: NDArray[np.int64], n_nodes: Any) -> int | None:
    low, high = np.minimum(*edges.T), np.maximum(*edges.T)
    bad = (low < 0) | (low == high) | (high >= n_nodes)
    return int(bad.argmax()) if bad.any() else None


def _as_parts(x: Any, i: int) -> tuple[Any, ...]:
    listed = isinstance(x, tuple | list) or (isinstance(x, np.ndarray) and x.dtype == object)
    if not listed or len(x) not in (2, 3):
        raise TypeError(
            f"example {i} must be (node features, edges) or (node features, edges, edge features), "
            f"got {f'{len(x)} parts' if listed else type(x).__name__}"
        )
    return tuple(x)
