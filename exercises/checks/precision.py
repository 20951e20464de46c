"""Checks for notebook 6."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from ssvmkit import problems

from .feedback import check, expect, require, show

SCORES = np.array([3.0, 2.5, 2.25, 1.75, 0.75, -9])
RELEVANT = np.array([True, False, True, False, False, True])
CASE = f"With scores = {show(SCORES)} and relevant = {show(RELEVANT)},"


def _set(h: Any) -> list[int]:
    require(h is not None, "You returned None. Return the indices of the documents.")
    return sorted(h)


@check
def loss(function: Callable) -> None:
    case = f"With relevant = {show(RELEVANT)}"
    expect(
        f"{case} and h = [0, 1, 2, 3, 4]:",
        function(RELEVANT, np.arange(5)),
        0.2,
        (0.6, "Only three documents are relevant, so the best precision@5 is 3/5, not 1."),
        (0.4, "That is the precision. The loss is its shortfall."),
        (1, "Divide by k."),
        (1 / 3, "k is len(h), not the notebook's K."),
    )
    expect(
        f"{case} and h = [1, 5]:",
        function(RELEVANT, np.array([1, 5])),
        0.5,
        (1, "The best precision is never above 1: the min is missing."),
    )


@check
def most_violated(function: Callable) -> None:
    given = SCORES.copy()
    expect(
        f"{CASE} k = 3, the set h:",
        _set(function(given, RELEVANT, 3)),
        [0, 1, 3],
        (
            [0, 1, 2],
            "A relevant document in h lowers the loss by 1/k, and its score counts 1/k too. So "
            "take a whole 1 from the score of each relevant document.",
        ),
        ([1, 3, 4], "That has the most loss, but a relevant document may score enough to stay."),
    )
    require((given == SCORES).all(), "You changed `scores` in place. Work on a copy.")
    expect(f"{CASE} k = 1, the set h:", _set(function(given, RELEVANT, 1)), [1])


@check
def complete(function: Callable) -> None:
    expect(
        f"{CASE} k = 2, the set h:",
        _set(function(SCORES, RELEVANT, 2)),
        [0, 2],
        ([0, 1], "That is the prediction. Relevant documents must come first."),
        ([2, 5], "Take the relevant documents with the highest scores."),
    )
    expect(
        f"{CASE} k = 4, the set h:",
        _set(function(SCORES, RELEVANT, 4)),
        [0, 1, 2, 5],
        ([0, 2, 5], "Too few are relevant: fill h up with the best of the others."),
        ([0, 1, 2, 3], "A relevant document comes first however low it scores: no fixed bonus."),
    )
    expect(
        f"With scores = {show(SCORES[::-1])}, relevant = {show(RELEVANT[::-1])}, k = 4, the set h:",
        _set(function(SCORES[::-1], RELEVANT[::-1], 4)),
        [0, 3, 4, 5],
        ([0, 1, 3, 5], "Fill h up with the highest-scoring irrelevant documents, not the first."),
    )


@check
def hinge(function: Callable) -> None:
    expect(
        f"{CASE} k = 2:",
        function(SCORES, RELEVANT, 2),
        0.625,
        (0.75, "Psi is the mean over h, not the sum."),
        (0.125, "Add the loss of the most violated set."),
        (0.5, "Subtract the score of the completion, not of the prediction."),
        (3.25, "Subtract the score of the completion."),
    )
    rng = np.random.default_rng(0)
    for k in (1, 3, 4):
        scores, problem = rng.normal(0, 0.5, 6).round(2), problems.PrecisionAtK(k)
        sets = np.array(list(itertools.combinations(range(6), k)))
        losses = np.array([problem.loss(RELEVANT, scores, h) for h in sets])
        means = scores[sets].mean(axis=1)
        expect(
            f"With scores = {show(scores)}, relevant = {show(RELEVANT)} and k = {k}:",
            function(scores, RELEVANT, k),
            max(means + losses) - max(means[losses < 1e-9]),
        )
