"""Which predicted document stands for which true one."""

from collections import defaultdict, deque
from collections.abc import Sequence

from ssvmkit.io.document import Document


def pair_documents(y_true: Sequence[Document], y_pred: Sequence[Document]) -> list[int]:
    """Return each true document's place in `y_pred`: by name and part, and the rest in order."""
    places: dict[tuple[str, str], deque[int]] = defaultdict(deque)
    for place, document in enumerate(y_pred):
        places[_label(document)].append(place)
    named = [same.popleft() if (same := places[_label(d)]) else None for d in y_true]
    rest = deque(sorted(place for same in places.values() for place in same))
    if len(y_true) > len(y_pred):
        raise _missing(y_true[named.index(None)], "y_pred", len(y_true), len(y_pred))
    if len(y_true) < len(y_pred):
        raise _missing(y_pred[rest[0]], "y_true", len(y_true), len(y_pred))
    return [rest.popleft() if place is None else place for place in named]


def check_same_text(truth: Document, guess: Document, names: tuple[str, str]) -> None:
    """Documents of one name need as many words, and those of two names the same words."""
    has_two_names = truth.name and guess.name and _label(truth) != _label(guess)
    compared = _spelling if has_two_names else len
    versions = (truth.tokens, guess.tokens), (_words(truth), _words(guess))
    if all(compared(mine) != compared(theirs) for mine, theirs in versions):
        raise ValueError(
            f"{names[0]} is {truth!r} and {names[1]} is {guess!r}: expected the same texts, "
            "under the same names or in the same order"
        )


def _label(document: Document) -> tuple[str, str]:
    return document.name, str(document.part).lstrip("0")


def _missing(document: Document, side: str, n_true: int, n_predicted: int) -> ValueError:
    return ValueError(
        f"inconsistent numbers of documents: y_true has {n_true} and y_pred has {n_predicted}; "
        f"{side} has none like {document!r}" + (f", part {document.part}" * bool(document.part))
    )


def _words(document: Document) -> Sequence[str]:
    empty = set(document.empty_nodes)
    return (
        [w for k, w in enumerate(document.tokens) if k not in empty] if empty else document.tokens
    )


def _spelling(words: Sequence[str]) -> list[str]:
    """Return the words as CoNLL-2012 would hold them."""
    return ["_".join(word.split()) or "_" for word in words]
