"""The accuracy of dependency trees."""

from typing import Any

import numpy as np

from ssvmkit._utils.validation import as_examples, check_same_count


def attachment_score(y_true: Any, y_pred: Any) -> float:
    """Return the share of words that have the right head: the unlabelled attachment score.

    Punctuation counts, as in the CoNLL 2018 shared task.

    Args:
        y_true: For each sentence, each word's head, with 0 for the root.
        y_pred: The same, as predicted.
    """
    y_true, y_pred = as_examples("y_true", y_true), as_examples("y_pred", y_pred)
    check_same_count(y_true, y_pred, ("y_true", "y_pred"))
    for i, (truth, predicted) in enumerate(zip(y_true, y_pred, strict=True)):
        if np.ndim(truth) != 1 or np.shape(truth) != np.shape(predicted):
            raise ValueError(
                f"sentence {i}: expected a head for each word in both, "
                f"got shapes {np.shape(truth)} and {np.shape(predicted)}"
            )
    if not any(map(len, y_true)):
        raise ValueError("y_true is empty: expected at least one word")
    return float(np.mean(np.concatenate(list(y_true)) == np.concatenate(list(y_pred))))
