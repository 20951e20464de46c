"""ListNet (Cao et al. 2007), with a linear score and top-one probabilities."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.optimize import minimize
from sklearn.base import BaseEstimator

from paper_figures.arrays import Floats, Ints


class ListNet(BaseEstimator):
    """Minimise 1/2 |w|^2 + C sum_queries cross-entropy(softmax(grades), softmax(X w)).

    The penalty does the work of the original's early stopping.
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: Sequence[Floats], y: Sequence[Ints]) -> Self:
        documents, sizes = np.vstack(X), np.array([len(query) for query in X])
        targets = np.exp(_log_softmax(np.concatenate(y).astype(float), sizes))

        def objective(w: Floats) -> tuple[float, Floats]:
            logs = _log_softmax(documents @ w, sizes)
            value = float(w @ w / 2 - self.C * targets @ logs)
            return value, w + self.C * (np.exp(logs) - targets) @ documents

        start = np.zeros(documents.shape[1])
        self.coef_ = minimize(objective, start, jac=True, method="L-BFGS-B").x
        return self

    def predict(self, X: Sequence[Floats]) -> list[Floats]:
        return [query @ self.coef_ for query in X]


def _log_softmax(scores: Floats, sizes: Ints) -> Floats:
    """Normalise within each query, whose documents are consecutive."""
    starts = sizes.cumsum() - sizes
    scores = scores - np.repeat(np.maximum.reduceat(scores, starts), sizes)
    return scores - np.repeat(np.log(np.add.reduceat(np.exp(scores), starts)), sizes)
