"""Checks for notebook 2."""

from collections.abc import Callable

import numpy as np

from .feedback import CheckFailed, check, expect, require, show, two_values


@check
def find_cut(function: Callable) -> None:
    W, X, y = np.array([[1.0, 0], [0, 1], [0, 0]]), np.array([[2, 1.5], [0, 3], [1, 4]]), [0, 1, 2]
    a, b = two_values(function(W.ravel(), X, np.array(y)), "a, b")
    case, slope = f"With W = {show(W)}, X = {show(X)} and y = {y},", [-2, -1.5, 3, 5.5, -1, -4]
    expect(
        f"{case} the slope a:",
        a,
        slope,
        (np.negative(slope), "The sign is wrong: the most violated class minus the truth."),
        ([0, 0, 1, 4, -1, -4], "The argmax must add the loss: 1 for each wrong class."),
        (np.divide(slope, 3), "R is the sum of the hinges, not their mean."),
        ([-2, 3, -1, -1.5, 5.5, -4], "It is transposed: W has a row per class."),
    )
    expect(
        f"{case} the offset b:",
        b,
        2,
        (5.5, "That is R(w), the plane's height at w. b is its height at 0: the losses alone."),
        (1, "Count the examples whose most violated class is wrong."),
        (2 / 3, "R is the sum of the hinges, not their mean."),
    )


@check
def solve_dual(function: Callable) -> None:
    A, b = np.array([[1.0, 0, 0], [0, 2, 0], [0, 1, 1]]), np.array([3.0, 4, -1])
    signs = "cvxopt minimises, so it needs -D. And alpha >= 0 must be written -alpha <= 0."
    cases = {
        10: [
            [3, 1, 0],
            ([0, 0, 0.5], "cvxopt minimises, so q has the opposite sign to b."),
            ([3, 2.5, -3], "A multiplier is negative: G and h must also say -alpha <= 0."),
            ([0, 0, -0.5], signs),
            ([1.5, 0.5, 0], "cvxopt's form already has the factor 1/2."),
            ([6, 2, 0], "cvxopt's form already has the factor 1/2."),
            ([3, 0.8, 0], "Q holds the inner products of the cuts, which are A's rows."),
            ([0.6, 0.4, 0], "The multipliers may sum to C, not just to 1."),
        ],
        2: [
            [1.4, 0.6, 0],
            ([2, 1, 0], "C bounds the sum of the multipliers, not each one: there is one slack."),
            ([3, 1, 0], "The constraint sum(alpha) <= C is missing."),
        ],
    }
    for C, (wanted, *mistakes) in cases.items():
        case = f"With A = {show(A)}, b = {show(b)} and C = {C}, alpha:"
        expect(case, function(A, b, C), wanted, *mistakes, tolerance=1e-3)
    try:
        alpha = function(np.array([[1.0, 1]]), np.array([1.0]), 10)
    except TypeError as error:
        raise CheckFailed(
            f"With 1 cut and 2 weights, the sizes do not fit: {error}\nQ is (cuts, cuts)."
        ) from error
    expect("With A = [[1, 1]], b = [1] and C = 10, alpha:", alpha, [0.5], tolerance=1e-3)


@check
def read_dual(function: Callable) -> None:
    alpha, A, b = np.array([1.0, 2]), np.array([[1.0, 0, 2], [0, -1, 1]]), np.array([5.0, 4])
    w, bound = two_values(function(alpha, A, b), "w, bound")
    case = f"With alpha = {show(alpha)}, A = {show(A)} and b = {show(b)},"
    expect(f"{case} w:", w, [-1, 2, -4], ([1, -2, 4], "w goes down the slopes: mind the sign."))
    expect(
        f"{case} D:",
        bound,
        2.5,
        (-2.5, "That is what cvxopt minimised. D is its negative."),
        (23.5, "The dual subtracts |w|^2 / 2."),
        (-8, "The factor 1/2 is missing."),
    )


@check
def cutting_plane(function: Callable) -> None:
    # R(w) = 100 + |w_1 - 1| + |w_2 + 3|, whose constant tells a relative gap from an absolute one.
    target, C, visited = np.array([1.0, -3]), 2.0, []

    def cut_at(w: np.ndarray) -> tuple[np.ndarray, float]:
        visited.append(w.copy())
        require(
            len(visited) < 50,
            "The loop does not end on a risk of four planes. Do you keep all the cuts, update both "
            "w and the lower bound, and stop on the gap?",
        )
        slope = np.where(w > target, 1.0, -1.0)
        return slope, 100 - slope @ target

    case = "With R(w) = 100 + |w_1 - 1| + |w_2 + 3| and C = 2,"
    w, history = function(cut_at, 2, C, 1e-5)
    require(history.shape[1:] == (2,), "Append a pair (P, D) to the history in each iteration.")
    expect(
        f"{case} the first (P, D):",
        history[0],
        [208, 0],
        ([104, 0], "C is missing from P."),
        ([0, 208], "The upper bound comes first."),
    )
    expect(
        f"{case} the final w:",
        w,
        [1, -2],
        ([2, -2], "You stopped early. P(w) is |w|^2 / 2 + C (b + a . w), with the new cut."),
        tolerance=1e-2,
    )
    expect(f"{case} the last (P, D):", history[-1], [204.5, 204.5], tolerance=1e-4)
    require(
        len(function(cut_at, 2, C, 0.05)[1]) == 2,
        f"{case} tol = 0.05 should stop at the second iteration, where P = 208 and D = 204. "
        "The gap is relative: compare P - D with tol * P.",
    )
