"""The working set of cuts."""

import numpy as np

from ssvmkit._validation import Floats, require_memory
from ssvmkit.svm.risk import Cut

MAX_IDLE_SOLVES = 20


class Bundle:
    def __init__(self, n_weights: int) -> None:
        self.losses = np.zeros(0)
        self.slopes = np.zeros((0, n_weights))
        self.idle = np.zeros(0)
        require_memory(8 * 50 * n_weights, "The cutting-plane solver", 'use solver="frank-wolfe"')

    def add(self, cut: Cut) -> None:
        self.losses = np.append(self.losses, cut.loss)
        self.slopes = np.vstack([self.slopes, cut.slope])
        self.idle = np.append(self.idle, 0)

    def at(self, w: Floats) -> float:
        return np.max(self.losses + self.slopes @ w, initial=0)

    def prune(self, multipliers: Floats) -> None:
        self.idle = np.where(multipliers > 1e-3 * multipliers.max(), 0, self.idle + 1)
        keep = self.idle < MAX_IDLE_SOLVES
        self.losses, self.slopes, self.idle = self.losses[keep], self.slopes[keep], self.idle[keep]
