"""Checks for notebook 4."""

from collections.abc import Callable

import numpy as np

from .feedback import check, expect, show, two_values

# Template 0 reads the first value of a window, template 1 the second, and template 2 the last.
W = np.array([[1.0, 0, 0, 0, 0], [0, 0.5, 0, 0, 0], [0, 0, 0, 0, 1]])
X = np.array([2.5, 1, 0, 4, 0, 0.5, 1.75])
TABLE = np.array([[2.5, 1, 0], [0.5, 0, 2], [0, 0.5, 1.75]])
CASE = f"With the score table {show(TABLE)},"


@check
def joint_feature(function: Callable) -> None:
    x, window, empty = np.arange(10.0, 18), [12, 13, 14, 15, 16], [0] * 5
    blocks = np.array([empty, window, empty])
    expect(
        f"With x = {show(x)}, y = 1 and h = 2:",
        function(x, 1, 2),
        blocks.ravel(),
        (window, "Psi must depend on y: put the window in class y's block, with zeros elsewhere."),
        (blocks, "Psi is flat, like w: use .ravel()."),
        (blocks.T.ravel(), "w holds one whole template after another, and so must Psi."),
        ([*empty, 10, 11, 12, 13, 14, *empty], "The window starts at h."),
    )
    expect(f"With x = {show(x)}, y = 2, h = 3:", function(x, 2, 3), [*empty, *empty, *x[3:]])


@check
def score_table(function: Callable) -> None:
    expect(
        f"With the templates {show(W)} and x = {show(X)}:",
        function(W.ravel(), X),
        TABLE,
        (TABLE[:, :-1], "The last window is missing: there are len(x) - WIDTH + 1."),
        (TABLE.T, "It is transposed: a row for each class."),
        (TABLE[:, ::-1], "The positions are reversed: np.correlate takes the signal first."),
        ([[0, 0.5, 1.75], [2, 0, 0.25], [2.5, 1, 0]], "np.convolve reverses the template."),
    )


@check
def argmax(function: Callable) -> None:
    w = W.ravel()
    expect(f"{CASE} and no y_true, (y, h):", two_values(function(w, X), "y, h"), (0, 0))
    expect(
        f"{CASE} and y_true = 0, (y, h):",
        function(w, X, 0),
        (1, 2),
        (
            (0, 0),
            "Add 1 to the rows of the wrong classes. If you did: `if y_true:` is false for class "
            "0, so write `if y_true is not None:`.",
        ),
        ((2, 1), "Return the class first, then the position."),
    )
    expect(
        f"With the score table {show(4 * TABLE)} and y_true = 0, (y, h):",
        function(4 * w, X, 0),
        (0, 0),
        ((1, 2), "The true class takes part too, with a loss of 0. Here it wins by its margin."),
    )
    expect(f"{CASE} and y_true = 1, (y, h):", function(w, X, 1), (0, 0))


@check
def problem(kind: type) -> None:
    pulses = kind()
    expect(
        "The losses for y_true = 2 and y = 0, 1, 2:",
        [pulses.loss(2, y, 1) for y in range(3)],
        [1, 1, 0],
        ([0, 0, 1], "The loss is 1 for a wrong class."),
        ([2, 1, 0], "Classes have no order: the loss must be the one that your argmax adds."),
    )
    expect(
        f"{CASE} the completions of y = 0, 1, 2:",
        [pulses.complete(W.ravel(), X, y) for y in range(3)],
        [0, 2, 2],
        ([0, 0, 0], "Search the row of the given class only, even if another class scores more."),
        ([[0, 0], [1, 2], [2, 2]], "Return h alone."),
        ([2.5, 2, 1.75], "Return the position, not its score."),
    )


@check
def start(kind: type) -> None:
    x = np.array([1.0, 1, 1, 1, 2.5, 0, 0, 0, 0, 0, 0, -2, 2, -2, 0, -2])
    expect(
        f"With x = {show(x)}:",
        kind().initial_latent(x, 0, np.random.default_rng(0)),
        11,
        (0, "Square the values first: a pulse that goes up and down sums to nothing."),
        (4, "That is the loudest value. Return the start of the loudest window."),
        (13, "That is the middle of the window. Return its start."),
        (9, "The last window is missing: there are len(x) - WIDTH + 1."),
    )
