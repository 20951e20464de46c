"""LETOR files: one document a line, as `grade qid:query index:value ... # comment`."""

import itertools
import math
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from scipy.sparse import csr_array, vstack

from ssvmkit._utils.files import FilePath
from ssvmkit._utils.rankings import Rankings, as_rankings, check_sizes
from ssvmkit._utils.validation import Floats, check_integer, is_auto, require_memory
from ssvmkit.io._svmlight import format_features, parse_features
from ssvmkit.io._text import reading, writing
from ssvmkit.problems.inputs.stacked import stack_examples

Files = FilePath | Sequence[FilePath]
Queries = tuple[list[Any], list[Floats], list[int]]

_HEAD = re.compile(r"\s*(\S+)\s+qid:([+-]?\d{1,100})(?:\s+|$)", re.IGNORECASE)
_LINES_AT_ONCE = 1024
# `sparse="auto"` gives CSR for more columns than this, if under this share of entries is listed.
_WIDE, _THIN = 1000, 0.1


class _Line(NamedTuple):
    number: int
    grade: float
    qid: int
    features: str


class _File(NamedTuple):
    """A file's documents, gathered by query."""

    features: Any
    grades: Rankings
    qids: list[int]


@overload
def read_letor(
    path: Files, *, n_features: int | None = ..., sparse: bool | str = ..., zero_based: bool = ...
) -> Queries: ...
@overload
def read_letor(
    path: Files,
    second: Files,
    /,
    *more: Files,
    n_features: int | None = ...,
    sparse: bool | str = ...,
    zero_based: bool = ...,
) -> list[Queries]: ...
def read_letor(
    path: Files,
    *more: Files,
    n_features: int | None = None,
    sparse: bool | str = "auto",
    zero_based: bool = False,
) -> Any:
    """Read queries in the format of LETOR, MSLR and SVM-rank, compressed or not.

    Args:
        path: A file, or a list of files to join. A query never spans two files.
        *more: Further sets, such as validation and test files, to read with the same columns.
        n_features: The number of columns. By default, the highest index in any of the files.
        sparse: Whether each query is a CSR matrix. "auto" is True for over 1,000 columns of
            which the lines list under a tenth.
        zero_based: Whether the first column has index 0 rather than 1. It is never guessed,
            because that would shift the columns of a file that does not use its first one.

    Returns:
        `(X, y, qids)`, with an entry per query in order of first appearance: its (documents,
        features) matrix, its grades and its id. Given further sets, a list of such triples.
    """
    if not (is_auto(sparse) or isinstance(sparse, bool)):
        raise ValueError(f"sparse must be True, False or 'auto', got {sparse!r}")
    limit = math.inf if n_features is None else check_integer("n_features", n_features)
    sets = [
        [_read_file(each, 0 if zero_based else 1, limit) for each in _as_paths(files)]
        for files in (path, *more)
    ]
    matrices = [file.features for files in sets for file in files]
    width = n_features or max(matrix.shape[1] for matrix in matrices)
    n_entries = width * sum(matrix.shape[0] for matrix in matrices)
    if is_auto(sparse):
        sparse = width > _WIDE and sum(matrix.nnz for matrix in matrices) < _THIN * n_entries
    if not sparse:
        require_memory(8 * n_entries, "Reading the features as dense", "pass sparse=True")
    results = [_join(files, width, bool(sparse)) for files in sets]
    return results if more else results[0]


def _as_paths(files: Any) -> list[FilePath]:
    paths = list(files) if np.iterable(files) and not isinstance(files, str | bytes) else [files]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise TypeError(f"expected a path or a list of paths, got {files!r}")
    return paths


def _join(files: list[_File], width: int, sparse: bool) -> Queries:
    X, y, qids = [], [], []
    for file in files:
        matrix = _widen(file.features, width)
        matrix = matrix if sparse else matrix.toarray()
        X += [matrix[a:b] for a, b in itertools.pairwise(file.grades.starts.tolist())]
        y += list(file.grades.split())
        qids += file.qids
    return X, y, qids


def _widen(matrix: Any, width: int) -> Any:
    return csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], width))


def _read_file(path: FilePath, first_index: int, limit: float) -> _File:
    blocks, grades, queries = [], [], []
    query_of: dict[int, int] = {}
    lines = _read_lines(path)
    while block := list(itertools.islice(lines, _LINES_AT_ONCE)):
        blocks.append(_parse_block(path, block, first_index, limit))
        grades += [line.grade for line in block]
        queries += [query_of.setdefault(line.qid, len(query_of)) for line in block]
    if not any(block.nnz for block in blocks):
        raise ValueError(f"{os.fspath(path)} has no documents with features")
    width = max(block.shape[1] for block in blocks)
    features = vstack([_widen(block, width) for block in blocks], format="csr")
    order = np.argsort(queries, kind="stable")
    if (order[1:] < order[:-1]).any():
        features = features[order]
    starts = np.concatenate([[0], np.cumsum(np.bincount(queries))])
    return _File(features, Rankings(np.array(grades)[order], starts), list(query_of))


def _read_lines(path: FilePath) -> Iterator[_Line]:
    with reading(path) as stream:
        for number, line in enumerate(stream, 1):
            text = line.partition("#")[0].rstrip()
            if not text:
                continue
            if not (head := _HEAD.match(text)):
                raise ValueError(
                    f"{os.fspath(path)}, line {number}: expected a grade and then 'qid:' with an "
                    f"integer, got {text[:40]!r}"
                )
            try:
                grade = float(head[1])
            except ValueError:
                grade = math.inf
            if math.isinf(grade):
                raise ValueError(
                    f"{os.fspath(path)}, line {number}: a grade must be a finite number, "
                    f"got {head[1][:40]!r}"
                )
            yield _Line(number, grade, int(head[2]), text[head.end() :])


def _parse_block(path: FilePath, lines: list[_Line], first_index: int, limit: float) -> Any:
    try:
        return _shift(parse_features([line.features for line in lines]), first_index, limit)
    except ValueError as error:
        if len(lines) == 1:
            raise ValueError(
                f"{os.fspath(path)}, line {lines[0].number}: expected features as 'index:value' "
                f"with rising indices, got {lines[0].features[:40]!r}: {error!s:.200}"
            ) from error
        for line in lines:  # find the line at fault
            _parse_block(path, [line], first_index, limit)
        raise


def _shift(matrix: Any, first_index: int, limit: float) -> Any:
    columns = matrix.indices - first_index
    width = int(columns.max(initial=0)) + 1
    if columns.min(initial=0) < 0:
        raise ValueError("it has index 0. If the indices start there, pass zero_based=True")
    if width > limit:
        raise ValueError(f"index {width - 1 + first_index} is beyond n_features={limit}")
    return csr_array((matrix.data, columns, matrix.indptr), (matrix.shape[0], width))


def write_letor(path: FilePath, X: Any, y: Any, qids: Any = None) -> None:
    """Write queries so that `read_letor` gives back exactly the same numbers.

    Args:
        path: The file. A suffix such as ".gz" compresses it.
        X: A (documents, features) matrix per query. Dense ones are written with their zeros.
        y: The grades of each query.
        qids: A different integer for each query. By default 1, 2, 3 and so on.
    """
    queries, grades = stack_examples(X), as_rankings("y", y)
    check_sizes(grades.sizes, queries.sizes, ("y", "X"))
    if not queries.sizes.all():
        raise ValueError(f"example {queries.sizes.argmin()} has no documents, so it has no line")
    qids = range(1, len(queries) + 1) if qids is None else qids
    qids = [check_integer("a qid", qid, low=-(2**63)) for qid in qids]
    if not len(qids) == len(set(qids)) == len(queries):
        raise ValueError(
            f"expected {len(queries)} different qids, got {len(qids)} with {len(set(qids))} values"
        )
    row_qids = itertools.chain.from_iterable(map(itertools.repeat, qids, queries.sizes))
    rows = zip(grades.values.tolist(), row_qids, format_features(queries.matrix), strict=True)
    with writing(path) as stream:
        for grade, qid, features in rows:
            stream.write(f"{repr(grade).removesuffix('.0')} qid:{qid}{features}\n")
