"""Checks for notebook 3."""

from collections.abc import Callable

import numpy as np

from .feedback import check, expect, require, two_values

W, C = np.array([2.0, -1]), 3.0
BAGS = np.dstack([[[0, 2, 1], [0.75, 0, -3], [0, -1, 0.25], [-2, -1, -4]], np.ones((4, 3))])
POSITIVE = np.array([True, True, False, False])
CASE = (
    "With w = (2, -1), C = 3, positive bags whose items score [-1, 3, 1] and [0.5, -1, -7], and "
    "negative bags whose items score [-1, -3, -0.5] and [-5, -3, -9],"
)


@check
def convex_parts(function: Callable) -> None:
    f, g = two_values(function(W, BAGS, POSITIVE, C), "f, g")
    expect(
        f"{CASE} f:",
        f,
        16,
        (13.5, "The regulariser |w|^2 / 2 is missing."),
        (18.5, "The regulariser has a factor 1/2."),
        (7, "C is missing."),
        (14.5, "For a negative bag, the output 'positive' scores m and also has a loss of 1."),
        (10, "A negative bag can always say 'negative', for 0: its term is never below that."),
        (20.5, "A negative bag pays the loss for 'positive', not for 'negative'."),
        (5.5, "That is f - g. Return the two parts apart."),
    )
    expect(
        f"{CASE} g:",
        g,
        10.5,
        (0, "Only positive bags add to g: the truth of a negative bag scores 0."),
        (3.5, "C is missing."),
        (-10.5, "J is f - g, so g itself has no minus sign."),
    )


@check
def complete(function: Callable) -> None:
    expect(
        f"{CASE} h:",
        function(W, BAGS),
        [1, 0, 2, 1],
        ([3, 0.5, -0.5, -3], "Return the index of the best item, not its score."),
        ([0, 2, 1, 2], "The best item has the highest score."),
        ([1, 0, 0], "Take the argmax over the items of each bag, not over the bags."),
    )
    expect(
        f"{CASE} but now with -w, h:",
        function(-W, BAGS),
        [0, 2, 1, 2],
        ([1, 0, 2, 1], "The best item depends on w: it is not always the largest number."),
    )


@check
def upper_bound(function: Callable) -> None:
    expect(
        f"{CASE} and h = [0, 0, 1, 0], U:",
        function(W, np.array([0, 0, 1, 0]), BAGS, POSITIVE, C),
        17.5,
        (5.5, "That is J. The subtracted term must use the given h, not the best items."),
        (41.5, "Subtract the chosen items of the positive bags only."),
        (10, "Only g is replaced. f still takes the maximum over all the items."),
        (16.5, "C is missing from the subtracted term."),
        (14.5, "The chosen items' scores are subtracted, not added."),
    )


@check
def cccp(function: Callable) -> None:
    # The third bag's best item changes after the first round, so one round is not enough.
    bags = np.array([[[2.0, 0], [0, -1]], [[2, 0], [0, -1]], [[2, 0], [0, 0.5]], [[-2, 0]] * 2])
    positive, start = np.array([True, True, True, False]), np.array([0.1, 1])
    path = function(start, bags, positive, 0.04)
    case = f"With bags = {bags.tolist()}, the last one negative, C = 0.04 and w = (0.1, 1),"
    require(len(path) > 1, "Append the weights of each round to the path.")
    expect(
        f"{case} the weights after one round:",
        path[1],
        [0.24, 0.02],
        ([0.32, 0], "Minimise the bound U, with h fixed, and not J itself."),
        tolerance=2e-3,
    )
    expect(
        f"{case} the last weights:",
        path[-1],
        [0.32, 0],
        ([0.24, 0.02], "That is round one. Complete again at each new w, for as long as J falls."),
        tolerance=2e-3,
    )
