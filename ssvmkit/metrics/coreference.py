"""The scores of the CoNLL-2012 shared task, and the pair loss."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ssvmkit._ext.measures.pair_errors import count_pair_errors
from ssvmkit._utils.partitions import ABSENT, agreement, as_clusters
from ssvmkit._utils.validation import Codes, as_examples, check_same_count
from ssvmkit.io.document import Document


def coreference_scores(y_true: Any, y_pred: Any) -> dict[str, Any]:
    """Score predicted clusters as the CoNLL-2012 reference scorer does (Pradhan et al. 2014).

    Counts are summed over the documents before they are divided, and 0/0 is 0. Singletons count.

    Args:
        y_true: The truth, with an entry per document: cluster ids, one for each mention; or,
            where the two sides' mentions may differ, an `io.Document` or a dict from mentions to
            cluster ids. A span that a document lists twice counts once, in its first cluster.
        y_pred: The predictions, likewise. Plain ids follow the other side's order of mentions.

    Returns:
        (recall, precision, F1) as fractions under "muc" (Vilain et al. 1995), "b_cubed" (Bagga
        and Baldwin 1998), "ceaf_e" and "ceaf_m" (Luo 2005); and under "conll", the mean F1 of
        the first three.
    """
    return agreement(*_aligned(y_true, y_pred))


def pair_loss(y_true: Any, y_pred: Any) -> float:
    """Return the fraction of pairs of mentions that are wrongly together or wrongly apart.

    It is the mean over the documents that have a pair, and for one document is 1 minus the Rand
    index. The arguments are as for `coreference_scores`. A mention that one side lacks is a
    singleton on that side.
    """
    losses = [
        count_pair_errors(_filled(key)[None], _filled(response)[None])[0] / (n * (n - 1) / 2)
        for key, response in zip(*_aligned(y_true, y_pred), strict=True)
        if (n := len(key)) > 1
    ]
    return float(np.mean(losses)) if losses else 0.0


def _filled(clusters: Codes) -> Codes:
    absent = clusters == ABSENT
    return np.where(absent, clusters.max() + absent.cumsum(), clusters).astype(np.int32)


def _aligned(y_true: Any, y_pred: Any) -> tuple[list[Codes], list[Codes]]:
    """Return each document's true and predicted cluster numbers, over the mentions of both."""
    y_true, y_pred = as_examples("y_true", y_true), as_examples("y_pred", y_pred)
    if not check_same_count(y_true, y_pred, ("y_true", "y_pred")):
        raise ValueError("y_true is empty: expected at least one document")
    pairs = [_align(y_true[i], y_pred[i], i) for i in range(len(y_true))]
    return [key for key, _ in pairs], [response for _, response in pairs]


def _align(truth: Any, guess: Any, i: int) -> tuple[Codes, Codes]:
    true_mentions, key = _mentions_and_clusters(truth, f"y_true[{i}]")
    guessed_mentions, response = _mentions_and_clusters(guess, f"y_pred[{i}]")
    if isinstance(truth, Document) and isinstance(guess, Document):
        if len(truth.tokens) != len(guess.tokens):
            raise ValueError(
                f"y_true[{i}] is {truth!r} and y_pred[{i}] is {guess!r}: "
                "expected the same texts in the same order"
            )
    elif (true_mentions is None or guessed_mentions is None) and len(key) != len(response):
        raise ValueError(
            f"y_true[{i}] has {len(key)} mentions and y_pred[{i}] has {len(response)}. Where "
            "the mentions differ, give both as io.Document or as {mention: cluster id}"
        )
    if true_mentions is None and guessed_mentions is None:
        return key, response
    sides = [
        _first_clusters(true_mentions, guessed_mentions, key),
        _first_clusters(guessed_mentions, true_mentions, response),
    ]
    mentions = sides[0] | sides[1]
    key, response = (_numbered([side.get(m, ABSENT) for m in mentions]) for side in sides)
    return key, response


def _mentions_and_clusters(entry: Any, name: str) -> tuple[list[Any] | None, Codes]:
    if isinstance(entry, Document):
        return list(map(tuple, entry.spans().tolist())), entry.cluster_numbers()
    if isinstance(entry, Mapping):
        return list(entry), as_clusters(list(entry.values()), name)
    return None, as_clusters(entry, name)


def _first_clusters(mentions: Any, other_mentions: Any, clusters: Codes) -> dict[Any, int]:
    mentions = other_mentions if mentions is None else mentions
    return dict(zip(reversed(mentions), clusters[::-1].tolist(), strict=True))


def _numbered(clusters: list[int]) -> Codes:
    """Close the gaps that repeated mentions leave in the numbers, keeping ABSENT."""
    return np.unique([ABSENT, *clusters], return_inverse=True)[1][1:].astype(np.int32) + ABSENT
