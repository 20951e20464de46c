"""Everything that a fit works on, checked and prepared once."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ssvmkit._utils.validation import Floats, check_sample_weight, count_examples, require_memory
from ssvmkit.problems.base import Problem
from ssvmkit.problems.compiled import CompiledProblem
from ssvmkit.problems.fitting import fitted_copy
from ssvmkit.svm.compiled_risk import CompiledRisk
from ssvmkit.svm.python_risk import PythonRisk
from ssvmkit.svm.solvers.base import Solver
from ssvmkit.svm.solvers.choice import make_solver
from ssvmkit.svm.solvers.risk import Risk


class TrainingSet:
    """A fitted copy of the problem, with its data, example weights and risk.

    Attributes:
        recipe: The arguments that make an equal one in another thread or process, if any do.
    """

    recipe: tuple[Any, ...] | None = None
    _last_solver: Solver | None = None

    def __init__(
        self, problem: Problem, X: Any, y: Any, sample_weight: Any, n_threads: int
    ) -> None:
        # Iterators can be read only once.
        X, y = (list(data) if isinstance(data, Iterator) else data for data in (X, y))
        self.recipe = problem, X, y, sample_weight
        self.problem, self.X, self.y = fitted_copy(problem, X, y)
        # No solver needs less, and choosing C or a start already makes vectors as long as w.
        n_weights = self.problem.n_weights_
        require_memory(4 * 8 * n_weights, f"Training {n_weights:,} weights", "use fewer features")
        self.sample_weight = example_weights(self.problem, self.X, self.y, sample_weight)
        self.n_threads = n_threads
        self.risk = make_risk(self.problem, self.X, self.y, self.sample_weight, n_threads)

    def auto_C(self) -> float:
        return self.problem.auto_C(self.X, self.y, self.sample_weight)

    def is_trivial(self, w: Floats) -> bool:
        return self.problem.is_trivial(w, self.X, self.y, self.n_threads)

    def solver(self, name: str, C: float, rng: np.random.Generator, resume: bool) -> Solver:
        """Return a new solver or, to `resume`, the last one with all that it has learnt."""
        if resume and self._last_solver is not None:
            self._last_solver.set_C(C)
        else:
            self._last_solver = make_solver(name, self.risk, C, rng)
        return self._last_solver

    def start_latents(self, start: Floats | None, rng: np.random.Generator, resume: bool) -> None:
        """Set the latent values from weights, or draw them."""
        if start is None:
            self.risk.draw_latents(rng)
            return
        change = self.risk.complete(start)
        if resume and self._last_solver is not None:
            self._last_solver.shift_truth(change)


def example_weights(problem: Problem, X: Any, y: Any, sample_weight: Any) -> Floats:
    n_examples = count_examples(X)
    weights = problem.example_weights(y, check_sample_weight(sample_weight, n_examples))
    return check_sample_weight(weights, n_examples)


def make_risk(problem: Problem, X: Any, y: Any, sample_weight: Floats, n_threads: int) -> Risk:
    if isinstance(problem, CompiledProblem) and problem.runs_compiled:
        return CompiledRisk(problem, X, y, sample_weight, n_threads)
    return PythonRisk(problem, X, y, sample_weight)
