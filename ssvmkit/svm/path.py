"""Fits over a range of C, each starting from the one before."""

import copy
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from sklearn.base import clone

from ssvmkit._utils.validation import check_positive
from ssvmkit.svm.base import BaseSSVM
from ssvmkit.svm.run import Log
from ssvmkit.svm.starts import Start
from ssvmkit.svm.training_set import TrainingSet

SVM = TypeVar("SVM", bound=BaseSSVM)


def regularization_path(
    model: SVM, X: Any, y: Any, Cs: Iterable[float], sample_weight: Any = None
) -> list[SVM]:
    """Fit an SVM for each C, faster than one by one.

    The data are prepared once. Each fit starts from the weights and the cuts of a neighbouring C,
    and meets the same `tol` as a fit of its own. A `LatentSSVM` thus follows one local minimum. It
    tries its starts at the first C that is no smaller than "auto", and goes both ways from there:
    a tiny C would lose hidden states that no larger one could bring back.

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
    training = TrainingSet(walker, X, y, sample_weight)
    rising = np.argsort(Cs).tolist()
    first = 0
    if training.problem.has_latents:
        first = min(int(np.searchsorted(sorted(Cs), training.auto_C())), len(Cs) - 1)
    fitted: dict[int, SVM] = {}
    ends: dict[int, Start | None] = {}
    for place in [*range(first, len(Cs)), *range(first - 1, -1, -1)]:
        walker.C = Cs[rising[place]]
        best = walker._fit(training, Log(), ends.get(place - 1 if place > first else place + 1))
        ends[place] = None if best.failed else Start(best.w, resumes=True)
        fitted[rising[place]] = copy.deepcopy(walker)
    return [fitted[index] for index in range(len(Cs))]
