"""Gross outliers among numbers. Near its own input one can hold most of the weight, and even a
robust loss would then predict it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ssvmkit._utils.kernels import blocks
from ssvmkit._utils.validation import Floats, Ints
from ssvmkit.losses.numbers import NORMAL_SPREAD, median_and_spread
from ssvmkit.self.samples import Sample

# An outlier is this many robust standard deviations from the median, and from its neighbours too.
FENCE = 10
MOST_CHECKED = 256


def find_outliers(
    Y: Floats,
    weights: Floats,
    quantile: float,
    distinct: Callable[[], Sample],
    distances: Callable[[Ints, Ints], Floats],
) -> NDArray[np.bool_]:
    """Mark the entries beyond the last that is near the median, or near those of nearby inputs.

    Args:
        Y: A column for each entry of the outputs.
        weights: Those of its first rows, which have inputs. A fit on a cluster adds other rows.
        quantile: That which the loss predicts.
        distinct: Gives the examples without their copies, which must not vouch for them.
        distances: Between the inputs of two sets of examples.
    """
    outliers, examples = np.zeros(Y.shape, dtype=bool), None
    for column, y in enumerate(Y.T):
        median, spread = median_and_spread(y[: len(weights)], weights)
        for sign, level in (1, quantile), (-1, 1 - quantile):
            if (is_far := sign * (y - median) > FENCE * spread).any():
                examples = distinct().examples if examples is None else examples
                highest = _highest_trusted(sign * y, is_far, examples, spread, level, distances)
                outliers[:, column] |= is_far & (sign * y > highest)
    return outliers


def _highest_trusted(
    y: Floats,
    is_far: NDArray[np.bool_],
    examples: Ints,
    spread: float,
    quantile: float,
    distances: Callable[[Ints, Ints], Floats],
) -> float:
    y, far = y[examples], np.flatnonzero(is_far[examples])
    far, quantile = far[np.argsort(-y[far])][:: 1 + len(far) // MOST_CHECKED], max(quantile, 0.5)
    n_neighbours = min(len(y) - 1, round(np.log2(len(y)) / (2 - 2 * quantile)))
    for block in blocks(len(far), len(y)):
        some = far[block]
        table = distances(examples[some], examples)
        table[np.arange(len(some)), some] = np.inf
        nearby = y[np.argpartition(table, n_neighbours - 1)[:, :n_neighbours]]
        expected = np.quantile(nearby, quantile, axis=1, method="lower")
        deviations = abs(nearby - np.quantile(nearby, 0.5, axis=1, method="lower")[:, None])
        spreads = NORMAL_SPREAD * np.quantile(deviations, 0.5, axis=1, method="lower")
        is_trusted = y[some] <= expected + FENCE * np.maximum(spreads, spread)
        if is_trusted.any():
            return float(y[some[is_trusted.argmax()]])
    return -np.inf
