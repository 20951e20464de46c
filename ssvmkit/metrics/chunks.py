"""Precision, recall and F1 of chunks or named entities."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvmkit._utils.validation import as_examples, check_same_count

_OUTSIDE, _BEGIN, _INSIDE, _END, _SINGLE = range(5)
_ROLES = {"B": _BEGIN, "I": _INSIDE, "E": _END, "L": _END, "S": _SINGLE, "U": _SINGLE}


def chunk_f1(y_true: Any, y_pred: Any) -> float:
    """Return the F1 of whole chunks, as a fraction. `chunk_scores` has the details."""
    return chunk_scores(y_true, y_pred)[0][2]


def chunk_scores(
    y_true: Any, y_pred: Any
) -> tuple[tuple[float, float, float], dict[str, tuple[float, float, float]]]:
    """Score chunks as the CoNLL-2000 script conlleval does (Tjong Kim Sang and Buchholz, 2000).

    A chunk is right if its start, end and type all are. A tag is "O", or one of B, I, E (or L)
    and S (or U), with an optional "-TYPE": this covers IOB1, IOB2, IOE, IOBES and BILOU. An I
    that continues nothing starts a chunk. A ratio of 0 to 0 is 0.

    Args:
        y_true: A sequence of tags for each sentence.
        y_pred: The same, as predicted.

    Returns:
        (recall, precision, f1) over all chunks, and a dict with those for each type.
    """
    y_true, y_pred = as_examples("y_true", y_true), as_examples("y_pred", y_pred)
    if not check_same_count(y_true, y_pred, ("y_true", "y_pred")):
        raise ValueError("y_true is empty: expected at least one sentence")
    truths, guesses = _sentences(y_true, "y_true"), _sentences(y_pred, "y_pred")
    for i, (truth, guess) in enumerate(zip(truths, guesses, strict=True)):
        if len(truth) != len(guess):
            raise ValueError(f"sentence {i} has {len(truth)} true tags and {len(guess)} predicted")
    types: dict[str, int] = {}
    true, predicted = _chunks(truths, "y_true", types), _chunks(guesses, "y_pred", types)
    _, mine, theirs = np.intersect1d(true[0], predicted[0], True, return_indices=True)
    right = true[2, mine][(true[1:, mine] == predicted[1:, theirs]).all(axis=0)]
    counts = np.array(
        [np.bincount(t, minlength=len(types)) for t in (right, true[2], predicted[2])]
    )
    by_type = {name: _scores(*counts[:, types[name]].tolist()) for name in sorted(types)}
    return _scores(*counts.sum(axis=1).tolist()), by_type


def _sentences(y: Any, name: str) -> list[list[Any]]:
    for i, tags in enumerate(y):
        if isinstance(tags, str) or not hasattr(tags, "__iter__"):
            raise TypeError(f"{name}[{i}] must be the tags of a whole sentence, got {tags!r}")
    return [tags.tolist() if isinstance(tags, np.ndarray) else list(tags) for tags in y]


def _chunks(sentences: list[list[Any]], name: str, types: dict[str, int]) -> NDArray[np.intp]:
    """Return three rows: the chunks' starts, ends and types. New types are added to `types`."""
    tags = ["O"]
    for sentence in sentences:
        tags += sentence
        tags.append("O")
    index = dict(zip(dict.fromkeys(tags), itertools.count()))
    meanings = np.zeros((2, len(index)), dtype=np.intp)
    for tag, code in itertools.islice(index.items(), 1, None):
        prefix, _, kind = tag.partition("-") if isinstance(tag, str) else ("", "", "")
        if prefix not in _ROLES:
            i = next(i for i, sentence in enumerate(sentences) if tag in sentence)
            raise ValueError(f"{name}[{i}]: expected tags like 'O', 'B-NP' or 'I-NP', got {tag!r}")
        meanings[:, code] = _ROLES[prefix], types.setdefault(kind, len(types))
    roles, kinds = meanings[:, np.fromiter(map(index.__getitem__, tags), np.intp, len(tags))]
    joined = (
        ((roles[:-1] == _BEGIN) | (roles[:-1] == _INSIDE))
        & ((roles[1:] == _INSIDE) | (roles[1:] == _END))
        & (kinds[:-1] == kinds[1:])
    )
    starts = np.flatnonzero((roles[1:] != _OUTSIDE) & ~joined) + 1
    ends = np.flatnonzero((roles[:-1] != _OUTSIDE) & ~joined)
    return np.array([starts, ends, kinds[starts]])


def _scores(n_right: int, n_true: int, n_predicted: int) -> tuple[float, float, float]:
    if not n_right:
        return 0.0, 0.0, 0.0
    return n_right / n_true, n_right / n_predicted, 2 * n_right / (n_true + n_predicted)
