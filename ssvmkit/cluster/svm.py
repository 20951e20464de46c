"""An SVM's training set, spread over shards."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ssvmkit._utils.labels import as_labels
from ssvmkit._utils.threads import thread_count
from ssvmkit._utils.validation import Floats, make_rng
from ssvmkit.cluster.risk import Setup, ShardedRisk
from ssvmkit.cluster.shards import Shards
from ssvmkit.problems.fitting import fitted_copy
from ssvmkit.svm.base import BaseSSVM
from ssvmkit.svm.run import Log
from ssvmkit.svm.training_set import TrainingSet, example_weights


class ShardedTrainingSet(TrainingSet):
    """The risk is that of all the shards. X and y are a sample, for labels, starts and C."""

    def __init__(self, model: BaseSSVM, shards: Shards, sample_size: int) -> None:
        X, y, weights = shards.sample(sample_size, make_rng(model.random_state))
        self.problem, self.X, self.y = fitted_copy(model.problem, X, y)
        self.sample_weight = example_weights(self.problem, self.X, self.y, weights)
        self.n_threads = thread_count(model.n_jobs)
        factors = self._class_factors(shards) if model.__sklearn_tags__().classifier_tags else None
        self.risk = ShardedRisk(shards, Setup(self.problem, factors, model.n_jobs))

    def _class_factors(self, shards: Shards) -> dict[Any, float]:
        """Balanced class weights depend on the totals of all the shards."""
        totals = _totals(pair for part in shards.map(_class_totals) for pair in part.items())
        weights = np.array(list(totals.values()))
        weighted = self.problem.example_weights(as_labels(list(totals)), weights)
        return dict(zip(totals, weighted / np.where(weights > 0, weights, 1), strict=True))


def fit_svm(model: BaseSSVM, shards: Shards, sample_size: int) -> None:
    model._check_params()
    log = Log()
    model._fit(ShardedTrainingSet(model, shards, sample_size), log)


def _class_totals(X: Any, y: Any, weights: Floats) -> dict[Any, float]:
    return _totals(zip(as_labels(y).tolist(), weights.tolist(), strict=True))


def _totals(pairs: Iterable[tuple[Any, float]]) -> dict[Any, float]:
    totals: dict[Any, float] = {}
    for label, weight in pairs:
        totals[label] = totals.get(label, 0) + weight
    return totals
