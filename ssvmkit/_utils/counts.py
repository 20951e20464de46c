"""Checks of a motif's count matrix, for the code that writes it and the code that draws it."""

from typing import Any

import numpy as np

from ssvmkit._utils.validation import Floats

BASES = "ACGT"


def check_counts(counts: Any, name: str = "counts") -> Floats:
    """Return a (width, 4) matrix in ACGT order. A table's columns are taken by their names."""
    columns = list(getattr(counts, "columns", []))
    if set(columns) == set(BASES):
        counts = counts[list(BASES)]
    try:
        matrix = np.array(counts, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a (width, 4) array of numbers: {error}") from error
    if matrix.ndim != 2 or matrix.shape[1] != len(BASES):
        raise ValueError(f"{name} must have shape (width, 4), in ACGT order, got {matrix.shape}")
    if matrix.size and matrix.min() >= 0 and 0 < matrix.max() < np.inf:
        return matrix
    if (bad := np.flatnonzero(~(np.isfinite(matrix) & (matrix >= 0)).all(axis=1))).size:
        raise ValueError(
            f"{name} must be finite and not negative, but row {bad[0]} is {matrix[bad[0]]}"
        )
    raise ValueError(f"{name} must count at least one site, but no entry is above 0")


def check_background(background: Any) -> Floats:
    """Return the frequencies of A, C, G and T, summing to 1."""
    values = np.ones(len(BASES)) if background is None else np.array(background, dtype=np.float64)
    if values.shape != (len(BASES),) or not (np.isfinite(values) & (values > 0)).all():
        raise ValueError(
            f"background must be four frequencies above 0, in ACGT order, got {background!r}"
        )
    return values / values.sum()
