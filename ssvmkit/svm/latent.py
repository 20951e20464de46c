"""The latent structural SVM."""

import itertools
from collections.abc import Iterator
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from ssvmkit._utils.threads import blas_threads, thread_count
from ssvmkit._utils.validation import Floats, Seed, check_integer, is_auto
from ssvmkit.problems.base import Problem
from ssvmkit.svm.base import BaseSSVM, checked_start
from ssvmkit.svm.cccp import cccp
from ssvmkit.svm.run import Log, Run
from ssvmkit.svm.training_set import TrainingSet

# How many failed starts are replaced by new ones.
SPARE_STARTS = 5


class LatentSSVM(BaseSSVM):
    """A structural SVM with latent variables (Yu and Joachims 2009). CCCP minimises

        1/2 |w|^2 + C sum_i s_i (max_{y,h} [Delta(y_i, y, h) + w.Psi(x_i, y, h)]
                                 - max_h w.Psi(x_i, y_i, h))

    This is not convex: the result is a local minimum, and depends on the start.

    Args:
        problem: What to learn. It is copied, and never changed.
        C: The weight of the sum of hinges. "auto" lets the problem scale it to the data.
        tol: CCCP ends when the objective falls by at most this fraction, and the relative
            duality gap of the last convex solve is no larger.
        solver: "cutting-plane", "frank-wolfe", or "auto" to choose by the problem's shape.
        n_init: The number of starts; the lowest objective wins. "auto" is the problem's choice.
            A start that ends in predicting one class has failed, and is replaced.
            Inside `joblib.parallel_config`, the starts run side by side on its back end.
        max_iter: The most CCCP rounds for each start.
        warm_start: Whether a refit has `coef_` as its only start.
        n_jobs: Threads for compiled problems; None is every core. It never changes the result.
        random_state: Seeds the starts and the solver.
        verbose: Whether to show a progress bar.

    Attributes:
        coef_: The weights w.
        problem_: The fitted copy of the problem.
        C_: The value of C that was used.
        objective_: The formula above at `coef_`.
        duality_gap_: The relative gap of the last convex solve.
        gap_is_certified_: False if the argmax is approximate: the gap then proves nothing.
        converged_: Whether both conditions of `tol` were met.
        n_iter_: The number of CCCP rounds of the winning start.
        history_: "objective", "gap" and "time" (in seconds) after each of those rounds.
    """

    def __init__(
        self,
        problem: Problem,
        C: float | str = "auto",
        *,
        tol: float = 1e-3,
        solver: str = "cutting-plane",
        n_init: int | str = "auto",
        max_iter: int = 200,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.problem = problem
        self.C = C
        self.tol = tol
        self.solver = solver
        self.n_init = n_init
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def predict_latent(self, X: Any, y: Any = None) -> NDArray[Any]:
        """Return the latent value of each prediction or, given y, the best one that fits y."""
        X, y = self._checked(X, y)
        return self.problem_.predict_latent(self.coef_, X, y, thread_count(self.n_jobs))

    def _check_params(self) -> None:
        super()._check_params()
        if not is_auto(self.n_init):
            check_integer("n_init", self.n_init)

    def _descend(self, training: TrainingSet, C: float, rng: np.random.Generator, log: Log) -> None:
        if (warm := self._warm_weights(training.problem)) is not None:
            self._run(training, C, warm, rng, log, resume=True)
            return
        n_init = training.problem.auto_n_init() if is_auto(self.n_init) else int(self.n_init)
        # Each start has its own random stream, so it gives the same wherever it runs.
        starts = zip(_starts(training, rng), rng.spawn(n_init + SPARE_STARTS), strict=False)
        farm_out = training.recipe is not None and n_init > 1 and joblib.effective_n_jobs(None) > 1
        while missing := n_init - sum(not run.failed for run in log.runs):
            if not (batch := list(itertools.islice(starts, missing if farm_out else 1))):
                break
            if farm_out:
                job = joblib.delayed(_run_elsewhere)
                jobs = (job(clone(self), training.recipe, C, *start) for start in batch)
                log.runs += joblib.Parallel()(jobs)
            else:
                self._run(training, C, *batch[0], log)

    def _run(
        self,
        training: TrainingSet,
        C: float,
        start: Floats | None,
        rng: np.random.Generator,
        log: Log,
        resume: bool = False,
    ) -> None:
        training.start_latents(start, rng, resume)
        run = log.start(np.zeros(training.risk.n_weights) if start is None else start)
        solver = training.solver(self.solver, C, rng, resume)
        rounds = cccp(training.risk, solver, run.w, C, self.tol, run.watch)
        for last in itertools.islice(rounds, self.max_iter):
            run.w, run.objective, run.gap, run.converged = last
            log.record(run)
        run.failed = training.is_trivial(run.w)


def _starts(training: TrainingSet, rng: np.random.Generator) -> Iterator[Floats | None]:
    """Yield weights to start from, or None to start from initial latent values."""
    problem, given = training.problem, False
    for w in problem.initial_weights(training.X, training.y, training.sample_weight, rng):
        given = True
        yield checked_start(w, problem.n_weights_)
    if not given:
        yield from itertools.repeat(None) if problem.has_latents else [None]


def _run_elsewhere(
    model: LatentSSVM, recipe: Any, C: float, start: Floats | None, rng: np.random.Generator
) -> Run:
    """Run one start in a joblib worker."""
    log = Log()
    with blas_threads(1):
        problem, X, y, sample_weight = recipe
        training = TrainingSet(problem, X, y, sample_weight, thread_count(model.n_jobs))
        model._run(training, C, start, rng, log)
    return log.runs[0]
