"""Robust Nadaraya-Watson regression: SELF's decoder, with local averaging for its weights."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.base import BaseEstimator

from paper_figures.arrays import Floats
from ssvmkit import losses


class NadarayaWatson(BaseEstimator):
    """f(x) = argmin_y sum_i k(x, x_i) loss(y_i, y), with k(x, x') = exp(-gamma |x - x'|^2).

    Like SELF, it chooses among the `gammas` by leave-one-out on the loss.
    """

    def __init__(self, loss: losses.Loss, gammas: Sequence[float]) -> None:
        self.loss = loss
        self.gammas = gammas

    def fit(self, X: Floats, y: Floats) -> Self:
        self.X_, self.y_ = X, y
        distances = cdist(X, X, "sqeuclidean")
        np.fill_diagonal(distances, np.inf)
        self.held_out_losses_ = [
            self.loss.paired(y, self._decode(distances, gamma)).mean() for gamma in self.gammas
        ]
        self.gamma_ = self.gammas[int(np.argmin(self.held_out_losses_))]
        return self

    def predict(self, X: Floats) -> Floats:
        return self._decode(cdist(X, self.X_, "sqeuclidean"), self.gamma_)

    def _decode(self, distances: Floats, gamma: float) -> Floats:
        exponents = -gamma * distances
        # Weights below e^-50 of the largest change nothing, and underflow is slow.
        exponents[exponents < exponents.max(axis=1, keepdims=True) - 50] = -np.inf
        return self.loss.decode(softmax(exponents, axis=1), self.y_)
