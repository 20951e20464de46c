"""The `index:value` lists of SVMlight files, in and out. NumPy and scikit-learn parse them."""

import contextlib
import io
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file

_NUMBER_CHARACTERS = b"0123456789+-.eE"
# Before this, NumPy reads the index "2.5" as 2.
_STRICT_INTEGERS = np.lib.NumpyVersion(np.__version__) >= "2.3.0"


def parse_features(lines: list[str]) -> Any:
    """Return a CSR matrix with a row per line, and each value in the column of its index."""
    if _STRICT_INTEGERS:
        with contextlib.suppress(ValueError):
            return _parse_table(lines)
    text = "".join(f"0 {line}\n" for line in lines)
    if "qid" in text:  # scikit-learn would skip it
        raise ValueError("it has a second qid")
    try:
        matrix = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)[0]
    except OverflowError as error:
        raise ValueError("an index is too large") from error
    if not np.isfinite(matrix.data).all():
        raise ValueError("a value is NaN or infinity")
    return sparse.csr_array(matrix)


def _parse_table(lines: list[str]) -> Any:
    """Parse lines that all list as many features, which NumPy does several times faster."""
    width = lines[0].count(":")
    separators = "\n".join(lines).encode().translate(None, _NUMBER_CHARACTERS)
    if not width or separators != b"\n".join([b" ".join([b":"] * width)] * len(lines)):
        raise ValueError("not a table")
    cells = [line.replace(" ", ":") for line in lines]
    pair = np.dtype([("index", np.int32), ("value", np.float64)])
    table = np.loadtxt(cells, [("pairs", pair, width)], delimiter=":", ndmin=1)["pairs"]
    indices, values = table["index"].reshape(-1, width), table["value"].ravel()
    ordered = indices.min() >= 0 and (indices[:, 1:] > indices[:, :-1]).all()
    if not ordered or not np.isfinite(values).all():
        raise ValueError("not a valid table")
    starts = np.arange(len(lines) + 1) * width
    return sparse.csr_array((values, indices.ravel(), starts), (len(lines), int(indices.max()) + 1))


def format_features(matrix: Any) -> Iterator[str]:
    """Yield each row's " index:value" pairs, counted from 1. A dense row lists its zeros too."""
    width = matrix.shape[1]
    if isinstance(matrix, np.ndarray):
        template = "".join(f" {column + 1}:%r" for column in range(width))
        yield from (template % tuple(row.tolist()) for row in matrix.astype(np.float64, copy=False))
        return
    if not matrix.has_canonical_format:
        (matrix := matrix.copy()).sum_duplicates()
    for a, b in itertools.pairwise(matrix.indptr.tolist()):
        indices = (matrix.indices[a:b].astype(np.int64) + 1).tolist()
        text = "".join(map(" {}:{!r}".format, indices, matrix.data[a:b].astype(float).tolist()))
        # So that the file keeps the number of columns.
        yield f"{text} {width}:0" if a == 0 and width not in indices else text
