"""Precision@k, NDCG@k and mean average precision, as trec_eval defines them.

Each is a mean over all queries, and a query without a relevant document counts as 0.
`sklearn.metrics.make_scorer(precision_at_k, k=5)` makes a scorer of one.
"""

from typing import Any

import numpy as np

from ssvmkit._utils.rankings import average_precisions, ndcgs, paired_rankings, precisions
from ssvmkit._utils.validation import Floats, check_integer, check_option, check_sample_weight


def precision_at_k(
    y_true: Any, y_pred: Any, k: int, *, ties: str = "average", sample_weight: Any = None
) -> float:
    """Return the mean share of the top k places that hold a relevant document.

    Args:
        y_true: The grades of each query's documents. Above 0 is relevant; NaN is not.
        y_pred: Their scores, higher first. A document with a NaN score is not retrieved.
        k: The number of places, also for a query with fewer documents.
        ties: "average" takes the mean over all orders of the documents with equal scores, so the
            order of the input never matters. "first" keeps them in the order of the input.
        sample_weight: A weight per query.
    """
    values = precisions(*paired_rankings(y_true, y_pred), check_integer("k", k), _averages(ties))
    return _mean(values, sample_weight)


def ndcg_at_k(
    y_true: Any,
    y_pred: Any,
    k: int | None = None,
    *,
    gain: str = "linear",
    ties: str = "average",
    sample_weight: Any = None,
) -> float:
    """Return the mean of DCG / ideal DCG, with DCG = sum_{p <= k} gain_p / log2(1 + p).

    Args:
        y_true: The grades of each query's documents. Below 0 and NaN count as 0.
        y_pred: Their scores, higher first. A document with a NaN score is not retrieved.
        k: The number of places, or None for all.
        gain: "linear" is the grade itself, as in trec_eval. "exponential" is 2^grade - 1.
        ties: As in `precision_at_k`.
        sample_weight: A weight per query.
    """
    depth = None if k is None else check_integer("k", k)
    values = ndcgs(*paired_rankings(y_true, y_pred), depth, gain, _averages(ties))
    return _mean(values, sample_weight)


def mean_average_precision(
    y_true: Any, y_pred: Any, *, ties: str = "average", sample_weight: Any = None
) -> float:
    """Return the mean over queries of the mean precision at their relevant documents.

    The arguments are those of `precision_at_k`.
    """
    values = average_precisions(*paired_rankings(y_true, y_pred), _averages(ties))
    return _mean(values, sample_weight)


def _averages(ties: str) -> bool:
    check_option("ties", ties, ["average", "first"])
    return ties == "average"


def _mean(values: Floats, sample_weight: Any) -> float:
    if sample_weight is None:
        return float(values.sum() / len(values))
    return float(np.average(values, weights=check_sample_weight(sample_weight, len(values))))
