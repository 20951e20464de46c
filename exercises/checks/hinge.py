"""Checks for notebook 1."""

import itertools
from collections.abc import Callable

import numpy as np

from .feedback import check, expect, require, show


@check
def joint_feature(function: Callable) -> None:
    x, y = np.array([[1.0, 2], [3, 4], [5, 6], [7, 8]]), np.array([0, 1, 1, 1])
    psi, case = function(x, y, 2), f"With x = {show(x)} and y = {show(y)},"
    repeats = "`a[indices] += b` counts a repeated index once. Use a loop, or np.add.at."
    expect(
        f"{case} the emission part:",
        psi[:4],
        [1, 2, 15, 18],
        ([1, 2, 7, 8], f"Only the last token of each label counts. {repeats}"),
        ([1, 2, 5, 6], "Take the sum of the tokens, not their mean."),
        ([0, 0, 15, 18], "The first token is missing."),
        ([1, 2, 8, 10], "The last token is missing."),
    )
    expect(
        f"{case} the transition part:",
        psi[4:],
        [0, 1, 0, 2],
        ([0, 0, 1, 2], "It is transposed: the row is the earlier label."),
        ([0, 1, 1, 2], "At t = 0, y[t - 1] wraps round to the last label."),
        ([0, 1, 0, 1], f"The step from 1 to 1 happens twice. {repeats}"),
    )


@check
def add_loss(function: Callable) -> None:
    unary = np.array([[10.0, 20, 30], [40, 50, 60]])
    given = unary.copy()
    expect(
        f"With unary = {show(unary)} and y_true = [2, 0]:",
        function(given, np.array([2, 0])),
        [[11, 21, 30], [40, 51, 61]],
        ([[10, 20, 31], [41, 50, 60]], "The loss belongs on the wrong labels, not the true one."),
        ([[9, 19, 30], [40, 49, 59]], "Add the loss: we look for outputs that are bad."),
        ([[10, 20, 29], [39, 50, 60]], "That has the right argmax, but each score is 1 too low."),
    )
    require((given == unary).all(), "You changed `unary` in place. Work on a copy.")


@check
def hinge(function: Callable) -> None:
    unary, transitions = np.array([[0.5, 0, -9], [0, 0.25, -9]]), np.diag([0.125, 0, 0])
    expect(
        f"With unary = {show(unary)}, transitions = diag(0.125, 0, 0) and y_true = [0, 0]:",
        function(unary, transitions, np.array([0, 0])),
        1.625,
        (1.125, "You took the prediction. Take the argmax of the score plus the loss."),
        (0.125, "That is the perceptron's loss: Delta is missing."),
        (-0.375, "You found the right y. Now add its loss to the value."),
        (2.25, "Subtract the score of the truth."),
        (3.625, "The loss is counted twice: scores from add_loss already hold it."),
        (2.375, "The sign of s(y) - s(y_true) is wrong."),
    )
    rng = np.random.default_rng(0)
    outputs = np.array(list(itertools.product(range(3), repeat=3)))
    for truth in (0, 5, 11, 26):
        unary, transitions = rng.integers(-3, 4, (2, 3, 3)).astype(float)
        scores = unary[range(3), outputs].sum(1)
        scores += transitions[outputs[:, :-1], outputs[:, 1:]].sum(1)
        y_true = outputs[truth]
        expect(
            f"With unary = {show(unary)}, transitions = {show(transitions)}, y_true = {y_true}:",
            function(unary, transitions, y_true),
            max(scores + (outputs != y_true).sum(1)) - scores[truth],
        )


@check
def subgradient(function: Callable) -> None:
    rng = np.random.default_rng(0)
    X, Y = list(rng.normal(size=(4, 5, 3))), list(rng.integers(3, size=(4, 5)))
    w, C = 0.3 * rng.normal(size=18), 0.5
    outputs = np.array(list(itertools.product(range(3), repeat=5)))
    truth, violated, predicted = np.zeros((3, 18))
    for x, y in zip(X, Y, strict=True):
        features = _features(x, outputs)
        truth += _features(x, y[None])[0]
        violated += features[(features @ w + (outputs != y).sum(axis=1)).argmax()]
        predicted += features[(features @ w).argmax()]
    slope, given = violated - truth, w.copy()
    expect(
        "With four random sequences, a random w and C = 0.5:",
        function(given, X, Y, C),
        w + C * slope,
        (C * slope, "The gradient of the regulariser |w|^2 / 2 is missing."),
        (w + slope, "C is missing."),
        (w - C * slope, "The sign is wrong: the most violated labelling minus the truth."),
        (w + C * slope / 4, "C multiplies the sum of the hinges, not their mean."),
        (w + C * (predicted - truth), "Use the most violated labelling, not the prediction."),
    )
    require((given == w).all(), "You changed `w` in place. Start from a copy.")


def _features(x: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    codes = np.eye(3)[outputs].swapaxes(1, 2)
    parts = codes @ x, codes[..., :-1] @ codes[..., 1:].swapaxes(1, 2)
    return np.hstack([part.reshape(len(outputs), -1) for part in parts])
