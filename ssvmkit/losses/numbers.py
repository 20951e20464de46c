"""Losses on numbers. A vector's loss is the sum over its entries.

Each decoder finds the global minimum over the range of the training outputs: with negative
weights there may be none beyond it.
"""

import copy
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from ssvmkit._ext.decoders.location import (
    cauchy_curvatures,
    cauchy_minima,
    huber_minima,
    pinball_minima,
)
from ssvmkit._utils.kernels import blocks, typical_row, weighted_sums
from ssvmkit._utils.params import tag_regressor
from ssvmkit._utils.sparse import one_hot
from ssvmkit._utils.validation import LARGEST, Floats, Ints, check_positive
from ssvmkit.losses.base import Loss
from ssvmkit.losses.decoder import defines
from ssvmkit.losses.outputs import Outputs, as_numbers, check_same_shape, reject_rows

# Cauchy's search starts from knots this far apart, in units of sqrt(c), or from this many.
KNOT_SPACING = 0.25
MOST_KNOTS = 512
# Between knots further apart than this, the bound from the curvature is too loose.
WIDE_GAP = 1.0


def _columns(Y: Floats) -> Floats:
    return Y if Y.ndim == 2 else Y[:, None]


def _two_least(rows: Floats) -> Floats:
    """Return each row's least and second least value. The rows are overwritten."""
    least = rows.min(axis=1)
    if rows.shape[1] > 1:
        rows[np.arange(len(rows)), rows.argmin(axis=1)] = np.inf
    return np.array([least, rows.min(axis=1)])


def nearest_level(values: Floats, levels: Floats) -> Ints:
    """Return, for each value, the index of the nearest of some sorted levels."""
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, values)


class NumberLoss(Loss):
    """A function of the residual y_true - y_pred."""

    def of_residuals(self, residuals: Floats) -> Floats:
        raise NotImplementedError

    def minima(self, alpha: Floats, y: Floats, n_threads: int) -> Floats:
        """Decode one column, whose values are sorted and distinct."""
        raise NotImplementedError

    def check_outputs(self, Y: Any, name: str = "y") -> Outputs:
        for parameter, value in self.get_params().items():
            if check_positive(parameter, value) < 1 / LARGEST:
                raise ValueError(f"{parameter} must be at least {1 / LARGEST:g}, got {value!r}")
        Y = as_numbers(Y, name, ndims=[1, 2])
        if np.vdot(Y, Y) >= LARGEST**2:  # one quick product shows whether to look
            reject_rows(abs(Y) > LARGEST, Y, name, f"be smaller than {LARGEST:g}")
        if hasattr(self, "low_"):
            check_same_shape(_columns(Y), self.low_.shape, name)
        return Y

    def initialize(self, Y: Outputs) -> None:
        self.scalar_ = Y.ndim == 1
        self.centre_ = typical_row(_columns(Y))
        self.low_, self.second_low_ = _two_least(_columns(Y).T.copy())
        self.high_, self.second_high_ = -_two_least(np.negative(_columns(Y).T, order="C"))

    def paired(self, Y_true: Outputs, Y_pred: Outputs, n_threads: int = 1) -> Floats:
        Y_true, Y_pred = _columns(Y_true), _columns(Y_pred)
        check_same_shape(Y_pred, Y_true.shape[1:], "y_pred")
        return self.of_residuals(Y_true - Y_pred).sum(axis=1)

    def table(self, Y_true: Outputs, Y_pred: Outputs, n_threads: int = 1) -> Floats:
        costs = np.zeros((len(Y_true), len(Y_pred)))
        for truths, predictions in zip(_columns(Y_true).T, _columns(Y_pred).T, strict=True):
            for block in blocks(*costs.shape):
                costs[block] += self.of_residuals(truths[block, None] - predictions)
        return costs

    def decode_weights(self, alpha: Floats, Y: Outputs, n_threads: int = 1) -> Outputs:
        decoded = np.empty((len(alpha), len(self.low_)))
        for column, y in enumerate(_columns(Y).clip(self.low_, self.high_).T):
            merged = alpha
            if not (y[1:] > y[:-1]).all():
                y, codes = np.unique(y, return_inverse=True)
                merged = weighted_sums(alpha, one_hot(codes, len(y)))
            decoded[:, column] = self.minima(merged, np.ascontiguousarray(y), n_threads)
        return self._in_form(decoded)

    def _in_form(self, decoded: Floats) -> Outputs:
        decoded = decoded.clip(self.low_, self.high_)
        return decoded[:, 0] if self.scalar_ else decoded

    def held_out_variants(self, Y_true: Outputs) -> Iterator[tuple[int, Self]]:
        lowest, highest = _columns(Y_true) < self.second_low_, _columns(Y_true) > self.second_high_
        for row in np.flatnonzero((lowest | highest).any(axis=1)):
            narrower = copy.copy(self)
            narrower.low_ = np.where(lowest[row], self.second_low_, self.low_)
            narrower.high_ = np.where(highest[row], self.second_high_, self.high_)
            yield int(row), narrower

    def coarsen(self, Y: Outputs, n_values: int) -> Outputs:
        if _columns(Y).shape[1] > 1 or defines(self, "embed"):
            return Y
        # Quantiles resolve the bulk, and even steps the tails.
        shares = np.linspace(0, 1, n_values // 2)
        levels = np.union1d(np.quantile(Y, shares, method="nearest"), Y.min() + np.ptp(Y) * shares)
        return levels[nearest_level(Y, levels)]

    def update_tags(self, tags: Tags) -> None:
        tag_regressor(tags)
        tags.target_tags.multi_output = True


class Squared(NumberLoss):
    """r^2 for the residual r = y_true - y_pred. It predicts the conditional mean."""

    def of_residuals(self, residuals: Floats) -> Floats:
        return residuals**2

    def embed(self, Y: Outputs) -> Any:
        moments = np.ones((len(Y), len(self.centre_) + 2))
        moments[:, :-2] = centred = _columns(Y) - self.centre_
        moments[:, -1] = np.einsum("ij,ij->i", centred, centred)
        return moments

    def embed_predictions(self, Y: Outputs) -> Any:
        centred = _columns(Y) - self.centre_
        return np.column_stack(
            [-2 * centred, np.einsum("ij,ij->i", centred, centred), np.ones(len(Y))]
        )

    def decode_embedding(self, estimates: Floats, n_threads: int = 1) -> Outputs:
        moments, mass = estimates[:, :-2], estimates[:, -2:-1]
        # Without a positive sum of weights the risk is concave, and least at one end.
        falls = 2 * moments > mass * (self.low_ + self.high_ - 2 * self.centre_)
        ends = np.where(falls, self.high_, self.low_)
        with np.errstate(all="ignore"):
            return self._in_form(np.where(mass > 0, self.centre_ + moments / mass, ends))


class Absolute(NumberLoss):
    """|r| for the residual r = y_true - y_pred. It predicts the conditional median."""

    def of_residuals(self, residuals: Floats) -> Floats:
        return abs(residuals)

    def minima(self, alpha: Floats, y: Floats, n_threads: int) -> Floats:
        return pinball_minima(alpha, y, 0.5, n_threads)


class Pinball(NumberLoss):
    """max(q r, (q - 1) r) for r = y_true - y_pred. It predicts the conditional quantile q."""

    def __init__(self, quantile: float = 0.5) -> None:
        self.quantile = quantile

    def check_outputs(self, Y: Any, name: str = "y") -> Outputs:
        if check_positive("quantile", self.quantile) >= 1:
            raise ValueError(f"quantile must be between 0 and 1, got {self.quantile!r}")
        return super().check_outputs(Y, name)

    def of_residuals(self, residuals: Floats) -> Floats:
        return np.maximum(self.quantile * residuals, (self.quantile - 1) * residuals)

    def minima(self, alpha: Floats, y: Floats, n_threads: int) -> Floats:
        return pinball_minima(alpha, y, self.quantile, n_threads)


class Huber(NumberLoss):
    """r^2 / 2 where |r| <= delta, and delta (|r| - delta / 2) beyond, for r = y_true - y_pred."""

    def __init__(self, delta: float = 1.0) -> None:
        self.delta = delta

    def of_residuals(self, residuals: Floats) -> Floats:
        inner = np.minimum(abs(residuals), self.delta)
        return inner * (abs(residuals) - inner / 2)

    def minima(self, alpha: Floats, y: Floats, n_threads: int) -> Floats:
        return huber_minima(alpha, y, self.delta, n_threads)


class Cauchy(NumberLoss):
    """(c / 2) log(1 + r^2 / c) for r = y_true - y_pred. Residuals far past sqrt(c) count little."""

    def __init__(self, c: float = 1.0) -> None:
        self.c = c

    def of_residuals(self, residuals: Floats) -> Floats:
        return self.c / 2 * np.log1p(residuals**2 / self.c)

    def minima(self, alpha: Floats, y: Floats, n_threads: int) -> Floats:
        if len(y) == 1 or not len(alpha):
            return np.full(len(alpha), y[0])
        centre, unit = y[len(y) // 2], np.sqrt(self.c)
        y = (y - centre) / unit
        knots = y[np.unique(np.floor(y / KNOT_SPACING), return_index=True)[1]]
        knots = np.union1d(knots[:: 1 + len(knots) // MOST_KNOTS], y[-1])
        risks, floors = _cauchy_bounds(alpha, y, knots, n_threads)
        return centre + unit * cauchy_minima(alpha, y, knots, risks, floors, n_threads)


def _cauchy_bounds(
    alpha: Floats, y: Floats, knots: Floats, n_threads: int
) -> tuple[Floats, Floats]:
    """Return the risk at each knot, and a lower bound on it between each two, for c = 1."""
    gaps = np.diff(knots)
    wide = np.flatnonzero(gaps > WIDE_GAP)
    risks, wide_floors = np.zeros((len(alpha), len(knots))), np.zeros((len(alpha), len(wide)))
    for block in blocks(len(y), len(knots)):
        values, weights = y[block, None], alpha[:, block]
        losses = Cauchy().of_residuals(values - knots)
        risks += weights @ losses
        if len(wide):
            # Each term at its own best, which is tight far from the values.
            left, right = losses[:, wide], losses[:, wide + 1]
            least = np.minimum(left, right) * ((values < knots[wide]) | (values > knots[wide + 1]))
            wide_floors += weights @ least
            wide_floors += np.minimum(weights, 0) @ (np.maximum(left, right) - least)
    # Between close knots, better: the loss's second derivative lies in [-1/8, 1].
    sag = np.outer(cauchy_curvatures(alpha, y, n_threads), gaps**2 / 8)
    floors = np.minimum(risks[:, :-1], risks[:, 1:]) - sag
    floors[:, wide] = np.maximum(floors[:, wide], wide_floors)
    return risks, floors
