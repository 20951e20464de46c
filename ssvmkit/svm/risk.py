"""The training set as the solvers see it: the weighted sum of its hinges."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from ssvmkit._ext.solvers.passes import Passes
from ssvmkit._utils.validation import Floats
from ssvmkit.problems.compiled import CompiledProblem


class Cut(NamedTuple):
    """The plane `loss + slope . w`, which lies on or below the risk for every w."""

    loss: float
    slope: Floats

    def at(self, w: Floats) -> float:
        return self.loss + float(self.slope @ w)


class Risk(Protocol):
    """R(w) = sum_i s_i max_{y,h} [Delta(y_i, y, h) + w . (Psi(x_i, y, h) - Psi(x_i, y_i, h_i))].

    It is convex, because the latent values h_i stay fixed until they are told to change.
    """

    n_weights: int
    exact: bool

    def cut(self, w: Floats) -> Cut:
        """Return the plane that touches the risk at w."""

    def complete(self, w: Floats) -> Floats:
        """Make each h_i the best under w. Return the change in sum_i s_i Psi(x_i, y_i, h_i)."""

    def draw_latents(self, rng: np.random.Generator) -> None:
        """Give each example an `initial_latent`."""


class CompiledRisk:
    """The risk of a compiled problem, summed on threads without the GIL."""

    def __init__(
        self, problem: CompiledProblem, X: Any, y: Any, sample_weight: Floats, n_threads: int
    ) -> None:
        self.problem, self.X, self.y, self.sample_weight = problem, X, y, sample_weight
        self.n_weights = problem.n_weights_
        self.exact = problem.exact_argmax
        self.n_threads = n_threads
        self.oracle = problem.oracle(X, y)
        self._passes = Passes(self.oracle, n_threads, self.exact)

    def cut(self, w: Floats) -> Cut:
        return Cut(*self._passes.cut(w, self.sample_weight))

    def complete(self, w: Floats) -> Floats:
        return self._passes.complete(w, self.sample_weight)

    def draw_latents(self, rng: np.random.Generator) -> None:
        self.oracle.true_codes[:] = self.problem.initial_codes(self.X, self.y, rng)
