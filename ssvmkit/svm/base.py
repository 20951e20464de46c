"""What the two SVM estimators share."""

import warnings
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from ssvmkit._utils.threads import blas_threads, thread_count
from ssvmkit._utils.validation import (
    Floats,
    Seed,
    check_flag,
    check_integer,
    check_positive,
    is_auto,
    make_rng,
)
from ssvmkit.problems.base import Problem
from ssvmkit.problems.fitting import checked_data
from ssvmkit.svm.run import Log, Run
from ssvmkit.svm.solvers.choice import check_solver
from ssvmkit.svm.training_set import TrainingSet, example_weights


class BaseSSVM(BaseEstimator):
    problem: Problem
    C: float | str
    tol: float
    solver: str
    max_iter: int
    warm_start: bool
    n_jobs: int | None
    random_state: Seed
    verbose: bool

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the weights.

        Ctrl-C raises `KeyboardInterrupt` and leaves the best weights so far, with `converged_`
        False; with `warm_start=True` the next fit goes on from them.

        Args:
            X: One input per example, in the form that the problem takes.
            y: One output per example.
            sample_weight: A weight of at least 0 per example.
        """
        self._check_params()
        log = Log()
        training = TrainingSet(self.problem, X, y, sample_weight, thread_count(self.n_jobs))
        self._fit(training, log)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the highest-scoring output for each input, in the form of y."""
        X, _ = self._checked(X)
        return self.problem_.predict(self.coef_, X, thread_count(self.n_jobs))

    @available_if(lambda self: hasattr(self.problem, "decision_function"))
    def decision_function(self, X: Any) -> NDArray[Any]:
        """Return the scores behind the predictions: per class, per item or per pair."""
        X, _ = self._checked(X)
        problem: Any = self.problem_
        return problem.decision_function(self.coef_, X, thread_count(self.n_jobs))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return minus the mean task loss, or the problem's own score. Higher is better."""
        if y is None:
            raise ValueError("score needs the true outputs, but y is None")
        X, y = self._checked(X, y)
        weights = example_weights(self.problem_, X, y, sample_weight)
        return self.problem_.score(self.coef_, X, y, weights, thread_count(self.n_jobs))

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, for problems that have them."""
        return self.problem_.classes_  # type: ignore[attr-defined]

    @property
    def n_features_in_(self) -> int:
        """The number of input columns, for problems that have them."""
        return self.problem_.n_features_in_  # type: ignore[attr-defined]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if isinstance(self.problem, Problem):
            self.problem.update_tags(tags)
        return tags

    def _descend(self, training: TrainingSet, C: float, rng: np.random.Generator, log: Log) -> None:
        """Minimise the objective, entering each start in the log."""
        raise NotImplementedError

    def _check_params(self) -> None:
        if not is_auto(self.C):
            check_positive("C", self.C)
        check_positive("tol", self.tol)
        check_integer("max_iter", self.max_iter)
        check_flag("warm_start", self.warm_start)
        check_solver(self.solver)

    def _fit(self, training: TrainingSet, log: Log) -> Run:
        C = check_positive("C", training.auto_C() if is_auto(self.C) else self.C)
        rng = make_rng(self.random_state)
        try:
            # One BLAS thread keeps the result the same for every n_jobs, and leaves the cores
            # to the argmaxes.
            with (
                blas_threads(1),
                tqdm(desc=type(self).__name__) if self.verbose else nullcontext() as log.bar,
            ):
                self._descend(training, C, rng, log)
        except KeyboardInterrupt:
            if (best := log.best()) is not None:
                self._keep(best, training, C)
                self.converged_ = False
            raise
        best = log.best()
        assert best is not None
        self._keep(best, training, C)
        if best.failed:
            _warn(
                f"every start ({len(log.runs)}) ended in a model that predicts one class for all "
                f"the training data. Try a larger C (it was {C:.3g}) or other starts"
            )
        elif best.objective > 0 and self.converged_ and not best.w.any():
            _warn("the weights are all 0: the features say nothing about the outputs, or C is tiny")
        elif not self.converged_:
            limited = self.n_iter_ >= self.max_iter
            _warn(
                f"stopped short of tol={self.tol} after {self.n_iter_} iterations, with a duality "
                f"gap of {self.duality_gap_:.3g}. "
                + ("Raise max_iter or tol" if limited else "Scale the features, or lower C")
            )
        return best

    def _keep(self, best: Run, training: TrainingSet, C: float) -> None:
        self.problem_: Problem = training.problem
        self.C_ = C
        self.coef_: Floats = best.w
        self.objective_ = float(best.objective)
        self.duality_gap_ = float(best.gap)
        self.gap_is_certified_ = bool(training.risk.exact)
        self.converged_ = bool(best.converged)
        self.history_ = best.history
        self.n_iter_ = len(self.history_["objective"])

    def _warm_weights(self, problem: Problem) -> Floats | None:
        if not (self.warm_start and hasattr(self, "coef_")):
            return None
        if len(self.coef_) != problem.n_weights_:
            raise ValueError(
                f"warm_start has {len(self.coef_)} weights to go on from, but this problem and "
                f"data need {problem.n_weights_}"
            )
        before, now = (list(getattr(p, "classes_", [])) for p in (self.problem_, problem))
        if before != now:
            raise ValueError(f"warm_start has weights for the labels {before}, but got {now}")
        return checked_start(self.coef_, problem.n_weights_)

    def _checked(self, X: Any, y: Any = None) -> tuple[Any, Any]:
        if not hasattr(self, "coef_"):
            check_is_fitted(self, "coef_")
        return checked_data(self.problem_, X, y)


def checked_start(w: Any, n_weights: int) -> Floats:
    start = np.array(w, dtype=np.float64)
    if start.shape != (n_weights,) or not np.isfinite(start).all():
        raise ValueError(f"a start must be {n_weights} finite weights, got {start!r}")
    return start


def _warn(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=4)
