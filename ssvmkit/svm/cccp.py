"""The concave-convex procedure for latent structural SVMs (Yu and Joachims 2009).

The objective is a convex function minus a convex one. Fixing each example's latent value makes
the second linear and leaves an ordinary structural SVM, which lies above the objective and
touches it at the current w. Solving that and choosing the latent values again can only go down.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ssvmkit._validation import Floats
from ssvmkit.svm.risk import Risk
from ssvmkit.svm.solver import Progress, Solver

MAX_SOLVER_ITERATIONS = 10_000
# While the objective falls fast, a precise solve is wasted: the latent values will change.
LOOSEST_GAP = 0.1


class Round(NamedTuple):
    w: Floats
    objective: float
    gap: float
    converged: bool


def cccp(
    risk: Risk, solver: Solver, w: Floats, C: float, tol: float, watch: Callable[[Progress], None]
) -> Iterator[Round]:
    """Yield each round from w and the risk's latent values, until convergence or a stall."""
    previous, fall = math.inf, math.inf
    while True:
        gap = max(tol, min(fall, LOOSEST_GAP))
        for solved in itertools.islice(solver.iterate(w, gap), MAX_SOLVER_ITERATIONS):
            watch(solved)
            if solved.gap <= gap:
                break
        w = solved.w

        change = risk.complete(w)
        solver.shift_truth(change)
        objective = min(previous, solved.objective - C * _gain(change, w, solved.objective / C))

        fall = 1 - objective / previous if objective > 0 else 0.0
        previous = objective
        yield Round(w, objective, solved.gap, fall <= tol and solved.gap <= tol)
        if fall <= tol and (solved.gap <= tol or solved.gap > gap):
            return


def _gain(change: Floats, w: Floats, scale: float) -> float:
    """Return how much the new latent values raised the truths' scores."""
    gain = float(change @ w)
    if gain < -1e-6 * (scale + np.abs(change) @ np.abs(w)):
        raise ValueError(
            "complete is not exact: it chose latent values that score lower than the previous "
            "ones. Run check_problem to find the example, or set exact_argmax = False"
        )
    return gain
