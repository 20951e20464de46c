"""Fits over a range of C, each starting from the one before."""

import copy
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from sklearn.base import clone

from ssvmkit._utils.threads import thread_count
from ssvmkit._utils.validation import check_positive
from ssvmkit.svm.base import BaseSSVM
from ssvmkit.svm.run import Log
from ssvmkit.svm.training_set import TrainingSet

SVM = TypeVar("SVM", bound=BaseSSVM)


def regularization_path(
    model: SVM, X: Any, y: Any, Cs: Iterable[float], sample_weight: Any = None
) -> list[SVM]:
    """Fit an SVM for each C, faster than one by one.

    The data are prepared once. From the smallest C upwards, each fit starts from the weights and
    the cuts of the one before, and meets the same `tol` as a fit of its own. A `LatentSSVM` thus
    follows one local minimum: it tries its starts only until one of them has not failed.

    Args:
        model: A `StructuredSVM` or `LatentSSVM` with the other parameters. It is not changed.
        X: Inputs, as for `fit`.
        y: Outputs, as for `fit`.
        Cs: The values of C, in any order.
        sample_weight: As for `fit`.

    Returns:
        A fitted model for each C, in the order of `Cs`.
    """
    if not isinstance(model, BaseSSVM):
        raise TypeError(f"model must be a StructuredSVM or a LatentSSVM, got {model!r}")
    if not isinstance(Cs, Iterable) or not (Cs := [check_positive("C", C) for C in Cs]):
        raise ValueError(f"Cs must be a list of at least one number, got {Cs!r}")
    walker = clone(model)
    walker._check_params()
    training = TrainingSet(walker.problem, X, y, sample_weight, thread_count(walker.n_jobs))
    fitted: dict[int, SVM] = {}
    for index in np.argsort(Cs).tolist():
        walker.C = Cs[index]
        best = walker._fit(training, Log())
        fitted[index] = copy.deepcopy(walker).set_params(warm_start=model.warm_start)
        walker.warm_start = not best.failed
    return [fitted[index] for index in range(len(Cs))]
