"""The risk of a problem written in Python, whose every answer is checked."""

from typing import Any

import numpy as np

from ssvmkit._utils.validation import Floats
from ssvmkit.problems.base import Problem
from ssvmkit.problems.inputs.joint_features import (
    add_feature,
    checked_feature,
    checked_loss,
    require_finite,
)
from ssvmkit.svm.risk import Cut


class PythonRisk:
    """Calls the problem once per example and pass, and keeps only sums of features."""

    def __init__(self, problem: Problem, X: Any, y: Any, sample_weight: Floats) -> None:
        self.problem, self.sample_weight = problem, sample_weight
        self.n_weights = problem.n_weights_
        self.exact = problem.exact_argmax
        self.examples = {i: (X[i], y[i]) for i in np.flatnonzero(sample_weight).tolist()}
        self.latents: dict[int, Any] = {} if problem.has_latents else dict.fromkeys(self.examples)
        self._truth_sum = self._sum_truths()

    def cut(self, w: Floats) -> Cut:
        w = w.copy()  # the problem may write to it
        total_loss, total = 0.0, np.zeros(self.n_weights)
        for i, weight in zip(self.examples, self._weights(), strict=True):
            loss, feature = self.most_violated(i, w)
            total_loss += weight * loss
            add_feature(total, feature, weight)
        if not np.isfinite(total).all():
            for i in self.examples:
                require_finite(self.most_violated(i, w)[1], i)
        return Cut(total_loss, total - self._truth_sum)

    def complete(self, w: Floats) -> Floats:
        w = w.copy()
        for i, (x, y) in self.examples.items():
            h = self.problem.complete(w, x, y)
            if self.exact or i not in self.latents or self._gain(i, self._feature(i, y, h), w) > 0:
                self.latents[i] = h
        previous, self._truth_sum = self._truth_sum, self._sum_truths()
        return self._truth_sum - previous

    def draw_latents(self, rng: np.random.Generator) -> None:
        for i, (x, y) in self.examples.items():
            self.latents[i] = self.problem.initial_latent(x, y, rng)
        self._truth_sum = self._sum_truths()

    def most_violated(self, i: int, w: Floats) -> tuple[float, Any]:
        """Return the loss and the joint feature of example i's loss-augmented argmax."""
        x, y_true = self.examples[i]
        output = self.problem.argmax(w, x, y_true)
        if not isinstance(output, tuple) or len(output) != 2:
            raise TypeError(f"example {i}: argmax must return a pair (y, h), got {output!r}")
        loss = checked_loss(self.problem.loss(y_true, *output), i)
        feature = self._feature(i, *output)
        if not self.exact and loss + self._gain(i, feature, w) < 0:
            return 0.0, self.true_feature(i)
        return loss, feature

    def true_feature(self, i: int) -> Any:
        return self._feature(i, self.examples[i][1], self.latents[i])

    def _feature(self, i: int, y: Any, h: Any) -> Any:
        feature = self.problem.joint_feature(self.examples[i][0], y, h)
        return checked_feature(feature, self.n_weights, i)

    def _gain(self, i: int, feature: Any, w: Floats) -> float:
        return float(np.sum(feature @ w) - np.sum(self.true_feature(i) @ w))

    def _weights(self) -> list[float]:
        return self.sample_weight[self.sample_weight > 0].tolist()

    def _sum_truths(self) -> Floats:
        total = np.zeros(self.n_weights)
        for i in self.latents:
            feature = self.true_feature(i)
            require_finite(feature, i)
            add_feature(total, feature, self.sample_weight[i])
        return total
