"""Validation of an X in which each example has a row of features for each of its parts."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from ssvmkit._utils.validation import as_examples, require_memory
from ssvmkit.problems.inputs.stacked import Stacked
from ssvmkit.structures.base import Shape, Structure
from ssvmkit.structures.order import Order


class _Flat(NamedTuple):
    """An example whose rows are part of a larger matrix."""

    matrix: Any
    start: int
    end: int
    shape: Shape


class PartRows(Stacked):
    """The parts' rows, stacked, and the shape of each example's scores."""

    def __init__(self, X: Any, structure: Structure) -> None:
        if sparse.issparse(X):
            raise TypeError("X must be a list with one array per example, got one sparse matrix")
        self.given = list(as_examples("X", X))
        self.shapes: list[Shape] = []
        matrices = []
        for i, x in enumerate(self.given):
            try:
                rows, shape = _flatten(x, structure)
            except ValueError as error:
                raise ValueError(f"example {i}: {error}") from error
            matrices.append(rows)
            self.shapes.append(shape)
        super().__init__(matrices)

    def with_matrix(self, matrix: Any) -> Self:
        other = super().with_matrix(matrix)
        spans = zip(self.starts[:-1], self.starts[1:], self.shapes, strict=True)
        other.given = [_Flat(matrix, *span) for span in spans]
        return other

    def __getitem__(self, i: int) -> Any:
        return self.given[i]


def _flatten(x: Any, structure: Structure) -> tuple[Any, Shape]:
    if isinstance(x, _Flat):
        return x.matrix[x.start : x.end], x.shape
    x = x if sparse.issparse(x) else np.asanyarray(x)
    if x.ndim < 2:
        raise ValueError(f"x must have a row of features for each part, got shape {x.shape}")
    if x.ndim > 2:
        return x.reshape(math.prod(x.shape[:-1]), x.shape[-1]), x.shape[:-1]
    n_rows = x.shape[0]
    if isinstance(structure, Order) and not structure.pairwise:
        # "Item i comes before item j" has the features of item i.
        n_bytes = 16 * n_rows * x.size
        require_memory(n_bytes, f"Pairing {n_rows:,} items", "use problems.PairwiseRanking")
        x = x.tocsr() if sparse.issparse(x) else x
        return x[np.arange(n_rows).repeat(n_rows)], (n_rows, n_rows)
    return x, structure.shape_of(n_rows)
