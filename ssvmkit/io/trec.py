"""The two files that trec_eval compares: a run, and the judgements or "qrels"."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ssvmkit._utils.files import FilePath
from ssvmkit._utils.rankings import as_rankings
from ssvmkit._utils.validation import Floats, as_examples, check_same_count
from ssvmkit.io._text import writing


def write_trec_run(
    path: FilePath,
    scores: Iterable[ArrayLike],
    qids: Iterable[int | str],
    names: Iterable[Sequence[str]],
    *,
    tag: str = "ssvmkit",
) -> None:
    """Write a line `qid Q0 name rank score tag` for each retrieved document, best first.

    Args:
        path: The file.
        scores: The scores of each query's documents. A document with NaN is not retrieved.
        qids: A different id for each query.
        names: The names of each query's documents, such as `read_letor(path).names`.
        tag: The name of the run.
    """
    (tag,) = as_words("tag", [tag])
    with writing(path) as stream:
        for qid, documents, values in _queries("scores", scores, qids, names):
            order = np.argsort(-values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
            ranked = enumerate(zip(order.tolist(), values[order].tolist(), strict=True), 1)
            stream.write(
                "".join(
                    [f"{qid} Q0 {documents[k]} {rank} {s!r} {tag}\n" for rank, (k, s) in ranked]
                )
            )


def write_trec_qrels(
    path: FilePath,
    y: Iterable[ArrayLike],
    qids: Iterable[int | str],
    names: Iterable[Sequence[str]],
) -> None:
    """Write a line `qid 0 name grade` for each rated document. Grades must be whole numbers.

    The other arguments are those of `write_trec_run`.
    """
    with writing(path) as stream:
        for qid, documents, grades in _queries("y", y, qids, names):
            if (fractions := grades[grades % 1 > 0]).size:
                raise ValueError(f"query {qid}: trec_eval needs whole grades, got {fractions[0]}")
            rated = zip(documents, grades.tolist(), strict=True)
            stream.write(
                "".join([f"{qid} 0 {d} {int(g)}\n" for d, g in rated if not math.isnan(g)])
            )


def _queries(
    what: str,
    values: Iterable[ArrayLike],
    qids: Iterable[int | str],
    names: Iterable[Sequence[str]],
) -> Iterator[tuple[str, list[str], Floats]]:
    rows, ids = as_rankings(what, values).split(), _distinct_words("qids", qids)
    named = as_examples("names", names)
    check_same_count(rows, ids, (what, "qids"))
    check_same_count(rows, named, (what, "names"))
    for i, (qid, row) in enumerate(zip(ids, rows, strict=True)):
        documents = _distinct_words(f"names[{i}]", named[i])
        check_same_count(row, documents, (f"{what}[{i}]", f"names[{i}]"))
        yield qid, documents, row


def as_words(what: str, values: Iterable[object]) -> list[str]:
    """Return the values as text, checked to be one column each."""
    words = list(map(str, as_examples(what, values)))
    if " ".join(words).split() != words:
        bad = next(word for word in words if word.split() != [word])
        raise ValueError(f"{what}: expected one word without spaces, got {bad[:60]!r}")
    return words


def _distinct_words(what: str, values: Iterable[object]) -> list[str]:
    words = as_words(what, values)
    if len(set(words)) < len(words):
        word, count = Counter(words).most_common(1)[0]
        raise ValueError(f"{what} must all differ for trec_eval, but {word!r} comes {count} times")
    return words
