"""The concave-convex procedure for latent structural SVMs (Yu and Joachims 2009).

The objective is a convex function minus a convex one. Fixing each example's latent value makes
the second linear and leaves an ordinary structural SVM, which lies above the objective and
touches it at the current w. Solving that and choosing the latent values again can only go down.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ssvmkit._utils.validation import Floats
from ssvmkit.svm.risk import Risk
from ssvmkit.svm.solvers.base import Progress, Solver

MAX_SOLVER_ITERATIONS = 10_000
# While the latent values still change, a precise solve is wasted. A round may end as soon as it
# has gained this much, relative to the most that it could still gain.
ENOUGH = 0.3
# From w = 0 any step gains much, but a crude w would throw the initial latent values away.
FIRST_GAP = 0.1


class Round(NamedTuple):
    w: Floats
    objective: float
    gap: float
    converged: bool


def cccp(
    risk: Risk, solver: Solver, w: Floats, C: float, tol: float, watch: Callable[[Progress], None]
) -> Iterator[Round]:
    """Yield each round from w and the risk's latent values, until convergence or a stall."""
    previous = 0.5 * float(w @ w) + C * max(0.0, risk.cut(w).at(w))
    while True:
        for solved in itertools.islice(solver.iterate(w, tol), MAX_SOLVER_ITERATIONS):
            watch(solved)
            gained, left = previous - solved.objective, solved.objective - solved.bound
            if not w.any() and solved.gap > max(tol, FIRST_GAP):
                continue
            if solved.gap <= tol or gained > max(ENOUGH * left, tol * previous):
                break
        w = solved.w

        change = risk.complete(w)
        solver.shift_truth(change)
        objective = solved.objective - C * _gain(change, w, solved.objective / C)
        objective = max(0.0, min(objective, previous))  # against rounding

        settled = previous - objective <= tol * previous
        previous = objective
        yield Round(w, objective, solved.gap, settled and solved.gap <= tol)
        if settled:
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
