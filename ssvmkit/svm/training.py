"""Everything that a fit works on, checked and prepared once."""

from typing import Any

from ssvmkit._validation import Floats, check_sample_weight, count_examples
from ssvmkit.problems.base import Problem
from ssvmkit.problems.compiled import CompiledProblem, runs_compiled
from ssvmkit.problems.fitting import fitted_copy
from ssvmkit.svm.python_risk import PythonRisk
from ssvmkit.svm.risk import CompiledRisk, Risk


class Training:
    """A fitted copy of the problem, with its data, example weights and risk."""

    def __init__(
        self, problem: Problem, X: Any, y: Any, sample_weight: Any, n_threads: int
    ) -> None:
        self.problem, self.X, self.y = fitted_copy(problem, X, y)
        self.sample_weight = example_weights(self.problem, self.X, self.y, sample_weight)
        self.n_threads = n_threads
        self.risk = make_risk(self.problem, self.X, self.y, self.sample_weight, n_threads)

    def auto_C(self) -> float:
        return self.problem.auto_C(self.X, self.y, self.sample_weight)

    def is_trivial(self, w: Floats) -> bool:
        return self.problem.is_trivial(w, self.X, self.y, self.n_threads)


def example_weights(problem: Problem, X: Any, y: Any, sample_weight: Any) -> Floats:
    n_examples = count_examples(X)
    weights = problem.example_weights(y, check_sample_weight(sample_weight, n_examples))
    return check_sample_weight(weights, n_examples)


def make_risk(problem: Problem, X: Any, y: Any, sample_weight: Floats, n_threads: int) -> Risk:
    if isinstance(problem, CompiledProblem) and runs_compiled(problem):
        return CompiledRisk(problem, X, y, sample_weight, n_threads)
    return PythonRisk(problem, X, y, sample_weight)
