"""The quadratic programme over the cuts, solved by cvxopt.

    primal:  min 1/2 |w|^2 + C xi   subject to   xi >= 0,  xi >= loss_j + slope_j . w
    dual:    max sum_j a_j loss_j - 1/2 |sum_j a_j slope_j|^2   subject to   a >= 0,  sum(a) <= C

Whatever cvxopt returns is made feasible here, and the dual is evaluated from the slopes
themselves. So the bound holds even when cvxopt stops short or fails.
"""

from typing import Any, NamedTuple

import cvxopt
import numpy as np
from scipy import linalg

from ssvmkit._validation import Floats


class Solution(NamedTuple):
    w: Floats
    multipliers: Floats
    bound: float


def solve_qp(
    losses: Floats, slopes: Floats, gram: Floats, C: float, ceiling: float, accuracy: float
) -> Solution:
    """Solve to within `accuracy`, given a `ceiling` on the optimum to scale the problem by."""

    def primal_value(w: Floats) -> float:
        return 0.5 * w @ w + C * np.max(losses + slopes @ w, initial=0)

    def from_multipliers(multipliers: Floats) -> Solution:
        multipliers = np.maximum(np.nan_to_num(multipliers, posinf=0), 0)
        multipliers *= C / max(C, multipliers.sum())
        w = -multipliers @ slopes
        return Solution(w, multipliers, multipliers @ losses - 0.5 * w @ w)

    dual = from_multipliers(_solve_dual(losses, gram, C, ceiling, accuracy))
    if primal_value(dual.w) - dual.bound <= accuracy:
        return dual
    # With a large C or badly scaled features, w is a small difference of huge terms, which the
    # Gram matrix cannot resolve. The primal is slower to solve, but gives w directly.
    w, multipliers = _solve_primal(losses, slopes, C, ceiling, accuracy)
    best = max(dual, from_multipliers(multipliers), key=lambda solution: solution.bound)
    return best._replace(w=min(dual.w, w, key=primal_value))


def _solve_dual(losses: Floats, gram: Floats, C: float, ceiling: float, accuracy: float) -> Floats:
    n = len(losses)
    # In these units no variable, Gram entry or objective value is much above 1.
    units = np.sqrt(ceiling / np.maximum(gram.diagonal(), ceiling / C**2))
    answer = _run_cvxopt(
        gram * np.outer(units, units / ceiling),
        -losses * units / ceiling,
        np.vstack([-np.eye(n), units / C]),
        np.append(np.zeros(n), 1.0),
        0.1 * accuracy / ceiling,
    )
    return np.zeros(n) if answer is None else answer[0] * units


def _solve_primal(
    losses: Floats, slopes: Floats, C: float, ceiling: float, accuracy: float
) -> tuple[Floats, Floats]:
    # w lies in the span of the slopes, so there are never more variables than cuts.
    basis, coordinates = linalg.qr(slopes.T, mode="economic", check_finite=False)
    rank, n = coordinates.shape
    w_unit, slack_unit = np.sqrt(ceiling), ceiling / C
    rows = np.zeros((n + 1, rank + 1))
    rows[:n, :rank] = coordinates.T * (w_unit / slack_unit)
    rows[:, rank] = -1
    answer = _run_cvxopt(
        np.diag(np.append(np.ones(rank), 0.0)),
        np.append(np.zeros(rank), 1.0),
        rows,
        np.append(-losses / slack_unit, 0.0),
        0.1 * accuracy / ceiling,
        kktsolver="ldl",
    )
    if answer is None:
        return np.zeros(len(basis)), np.zeros(n)
    return basis @ answer[0][:rank] * w_unit, answer[1][:n] * C


def _run_cvxopt(
    P: Floats, q: Floats, G: Floats, h: Floats, accuracy: float, **settings: Any
) -> tuple[Floats, Floats] | None:
    """Return x and the multipliers of min 1/2 x'Px + q'x, Gx <= h; None if cvxopt gave up."""
    options = {"show_progress": False, "abstol": accuracy, "reltol": 0.0, "maxiters": 50}
    try:
        answer = cvxopt.solvers.qp(*map(cvxopt.matrix, (P, q, G, h)), options=options, **settings)
    except (ValueError, ArithmeticError):  # how cvxopt reports a singular system
        return None
    x, z = np.ravel(answer["x"]), np.ravel(answer["z"])
    return (x, z) if np.isfinite(x).all() and np.isfinite(z).all() else None
