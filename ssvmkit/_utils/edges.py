"""Checks of edges: pairs of indices of nodes, labels or items."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvmkit._utils.validation import Codes


def as_edges(values: Any, name: str) -> NDArray[np.int64]:
    """Return an (edges, 2) array of node indices, without checking their range."""
    expected = f"{name} must be an (n_edges, 2) array of integer indices"
    try:
        edges = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{expected}: {error}") from error
    if not edges.size and edges.ndim:
        return np.empty((0, 2), dtype=np.int64)
    if edges.shape[1:] != (2,) or edges.dtype.kind not in "iu":
        came = f"shape {edges.shape} and dtype {edges.dtype}" if edges.ndim else repr(values)
        raise ValueError(f"{expected}, got {came}")
    return edges.astype(np.int64, copy=False)


def check_edges(edges: NDArray[np.int64], n_nodes: int, name: str) -> None:
    if (bad := first_bad_edge(edges, n_nodes)) is not None:
        raise ValueError(
            f"{name} must each join two different indices in the range 0 to {n_nodes - 1}, "
            f"but edge {bad} is {tuple(edges[bad].tolist())}"
        )


def first_bad_edge(edges: NDArray[np.int64], n_nodes: Any) -> int | None:
    low, high = np.minimum(*edges.T), np.maximum(*edges.T)
    bad = (low < 0) | (low == high) | (high >= n_nodes)
    return int(bad.argmax()) if bad.any() else None


def as_links(values: Any, n_items: int, name: str) -> Codes:
    """Check pairs of different items, and return them with the lower item first."""
    edges = as_edges(values, name)
    check_edges(edges, n_items, name)
    return np.column_stack([np.minimum(*edges.T), np.maximum(*edges.T)]).astype(np.int32)
