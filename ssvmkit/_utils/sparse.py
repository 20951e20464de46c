"""Sparse matrices whose index arrays can be trusted.

SciPy checks little when a matrix is made, and nothing later. Its conversions and products then
write wherever the indices point, so they must be checked before anything else touches them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_INDEX_TYPES = np.dtype(np.int32), np.dtype(np.int64)


def as_csr(name: str, matrix: Any, check_entries: bool = True) -> Any:
    """Return a sound CSR matrix whose rows cover exactly its arrays. `matrix` is not changed.

    Without `check_entries`, only the sizes of a CSR matrix's arrays are checked. That is for a
    caller who joins many small matrices, and then checks the whole.
    """
    layout = matrix.format
    try:
        if layout in ("csr", "csc"):
            matrix = _checked_compressed(matrix, check_entries or layout == "csc")
        elif layout == "coo":
            matrix = type(matrix)((matrix.data, matrix.coords), matrix.shape)  # checks them
        elif layout == "bsr":
            (matrix := matrix.copy()).check_format(full_check=True)
    except ValueError as error:
        raise ValueError(f"{name} is a malformed {layout.upper()} matrix: {error}") from None
    return matrix if layout == "csr" else matrix.tocsr()


def one_hot(codes: NDArray[np.integer], n_columns: int) -> sparse.csr_array:
    rows = np.arange(len(codes) + 1)
    return sparse.csr_array((np.ones(len(codes)), codes, rows), shape=(len(codes), n_columns))


def short_indices(X: Any) -> Any:
    """Give a CSR matrix 32-bit indices, which parts of scikit-learn insist on."""
    return sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape) if sparse.issparse(X) else X


def _checked_compressed(matrix: Any, check_entries: bool) -> Any:
    data, indices, starts, shape = matrix.data, matrix.indices, matrix.indptr, matrix.shape
    by_rows = matrix.format == "csr"
    n_lines, end = (1, *shape)[-2:] if by_rows else shape[::-1]
    if indices.dtype not in _INDEX_TYPES or starts.dtype not in _INDEX_TYPES:
        raise ValueError(f"expected int32 or int64 indices, got {indices.dtype} and {starts.dtype}")
    falls = check_entries and (starts[1:] < starts[:-1]).any()
    if len(starts) != n_lines + 1 or starts[0] or falls:
        raise ValueError(f"its indptr must be {n_lines + 1} numbers that rise from 0")
    size = starts[-1]
    if not len(data) == len(indices) >= size >= 0:
        raise ValueError(
            f"its indptr ends at {size}, but it has {len(data)} values and {len(indices)} indices"
        )
    if check_entries and size and not 0 <= indices[:size].min() <= indices[:size].max() < end:
        entry = np.argmax((indices < 0) | (indices >= end))
        line, other = ("row", "column") if by_rows else ("column", "row")
        raise ValueError(
            f"{line} {np.searchsorted(starts, entry, side='right') - 1} has {other} index "
            f"{indices[entry]}, outside 0 to {end - 1}"
        )
    if len(data) == size and indices.dtype == starts.dtype:
        return matrix
    return type(matrix)((data[:size], indices[:size], starts), shape)
