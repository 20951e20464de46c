"""Checks for notebook 8."""

from collections.abc import Callable

import numpy as np

from .feedback import check, expect, show

COSTS = np.array([[0.0, 1, 3], [2, 0, 1], [8, 3, 0]])
P = np.array([[0.6, 0.3, 0.1], [0.4, 0.2, 0.4], [0.9, 0.1, 0], [0.1, 0.8, 0.1]])
CASE = f"With P = {show(P)} and costs = {show(COSTS)}"


@check
def bayes(function: Callable) -> None:
    expect(
        f"{CASE}:",
        function(P, COSTS),
        [1, 2, 0, 1],
        ([0, 0, 0, 1], "That is the most probable label. Weigh the costs by the probabilities."),
        ([0, 1, 0, 1], "The costs are transposed: the row is the true label."),
        ([2, 0, 2, 0], "The best label has the least risk."),
        ([0.9, 1.4, 0.2, 0.4], "Return the label, not its risk."),
    )


@check
def hinges(function: Callable) -> None:
    s = np.array([0.5, 3, 1])
    expect(
        f"With s = {show(s)} and costs = {show(COSTS)}:",
        function(s, COSTS),
        [3.5, 0, 7.5],
        ([4, 3, 8.5], "Subtract the score of the truth."),
        ([8.5, 1, 3], "The costs are transposed: the row is the true label."),
        ([8, 3, 3], "Take the maximum over the predictions, which are the columns."),
        ([3, 2, 8], "Add s[y] along each row, not s[t]."),
        ([2.5, 0, 2], "The costs are missing from the maximum."),
    )


@check
def excess_risk(function: Callable) -> None:
    expect(
        f"{CASE}, and predicted = [0, 2, 1, 1]:",
        function(P, np.array([0, 2, 1, 1]), COSTS),
        [0.5, 0, 0.7, 0],
        ([1.4, 1.4, 0.9, 0.4], "That is the risk. Subtract the least risk of each row."),
        ([1.2, 1.2, 0.7, 0.2], "Each row has its own least risk: give min an axis."),
        (0.3, "Return a value for each row, not their mean."),
    )


@check
def clock_loss(function: Callable) -> None:
    truths, predictions = np.array([5.0, 23, 6, 0]), np.array([5.0, 3, 0, 12])
    expect(
        f"With y_true = {show(truths)} and y_pred = {show(predictions)}:",
        function(truths, predictions),
        [0, 0.5, 1, 2],
        (1 - np.cos(truths - predictions), "np.cos takes radians: 24 hours are 2 pi."),
        ([0, 1.5, 2, 0], "A day has 24 hours, not 12."),
        ([1, 0.5, 0, -1], "That is the cosine, which is highest for a perfect prediction."),
    )


@check
def clock(kind: type) -> None:
    codes = np.array([[1, 1, 0], [1, 0, 1], [1, -1, 0], [1, 0, -1]])
    expect(
        "The codes of the hours [0, 6, 12, 18]:",
        kind().embed(np.array([0.0, 6, 12, 18])),
        codes,
        (codes.T, "It is transposed: a row for each hour."),
        (codes[:, 1:], "The constant 1 is missing."),
        (codes[:, [0, 2, 1]], "The cosine comes before the sine."),
    )
    estimates = np.array([[1, 0.2, 0.2], [0.9, -0.5, 0.5], [1.1, 0.3, -0.3], [-1, -2, -2]])
    hours = np.array([3, 9, 21, 15])
    expect(
        f"Decoding the estimates {show(estimates)}:",
        kind().decode_embedding(estimates),
        hours,
        ([3, 9, -3, -9], "Bring the hours into the range from 0 to 24, with %."),
        ([3, 21, 9, 15], "np.arctan2 takes the sine first."),
        ([3, 21, 21, 3], "np.arctan cannot tell opposite directions apart. Use np.arctan2."),
        ([15, 21, 9, 3], "Those are the worst hours: d(y) has minus signs."),
        (np.pi * np.array([1, 3, -1, -3]) / 4, "Turn the angles back into hours."),
    )
