"""Checks for notebook 5."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from ssvmkit import problems

from .feedback import check, expect, require, show

TRUTH = np.array([0, 0, 0, 1])


def _links(links: Any) -> list[list[int]]:
    require(links is not None, "You returned None. Return the list of links.")
    return sorted(sorted(link) for link in links)


@check
def cluster_score(function: Callable) -> None:
    scores = squareform([1.0, 2, 40, -8, 50, 60])
    expect(
        f"With scores = {show(scores)} and clusters = {show(TRUTH)}:",
        function(scores, TRUTH),
        -5,
        (-10, "Each pair is counted twice, as (i, j) and as (j, i)."),
        (3, "Negative pairs inside a cluster count too."),
        (150, "Add the pairs that are together, not those that are apart."),
    )
    expect(
        "With the same scores and clusters = [7, 3, 7, 3]:",
        function(scores, np.array([7, 3, 7, 3])),
        52,
    )


@check
def kruskal(function: Callable) -> None:
    scores = squareform([6.0, 3, 2, 1, 4, 5])
    found = _links(function(scores, scores > 0))
    case = f"With scores = {show(scores)} and every pair allowed,"
    require(
        len(found) <= 3,
        f"{case} your links {found} have a cycle. Skip a link inside a tree, and at a merge rename "
        "every item of one tree, not just the link's end.",
    )
    expect(
        f"{case} the links:",
        found,
        [[0, 1], [1, 3], [2, 3]],
        ([[0, 2], [0, 3], [1, 2]], "That is the minimum spanning tree. Take the best link first."),
        ([[0, 1], [0, 2], [0, 3]], "Sort the pairs by their scores first."),
        ([[0, 1], [2, 3]], "Two items that both have links may still be in different trees."),
    )
    expect(
        f"With scores = {show(scores - 10 * (scores > 0))} and every pair allowed, the links:",
        _links(function(scores - 10 * (scores > 0), scores > 0)),
        [[0, 1], [1, 3], [2, 3]],
        ([], "Take allowed links whatever their sign: the caller decides what is allowed."),
    )


@check
def complete(function: Callable) -> None:
    scores = squareform([2.0, -3, 5, -1, -4, 4])
    expect(
        f"With scores = {show(scores)} and truth = {show(TRUTH)}, the links:",
        _links(function(scores, TRUTH)),
        [[0, 1], [1, 2]],
        ([[0, 1]], "Each true cluster must be one tree, even if that takes a negative link."),
        ([[0, 1], [0, 3], [2, 3]], "Allow only the pairs inside a true cluster."),
    )


@check
def most_violated(function: Callable) -> None:
    scores = squareform([1.5, 0.5, -0.25, -2, -3, -0.75])
    case = f"With scores = {show(scores)} and truth = {show(TRUTH)},"
    expect(
        f"{case} r = 0.5, the links:",
        _links(function(scores, TRUTH, 0.5)),
        [[0, 1], [0, 3]],
        ([[0, 1], [0, 2]], "A right link lowers the loss by 1, and a wrong one raises it by r."),
        ([[0, 1], [0, 2], [0, 3]], "A right link lowers the loss: take 1 from its score."),
        ([[0, 1]], "A wrong link gains r. Decide which links are positive after that change."),
        ([[0, 1], [0, 3], [2, 3]], "A wrong link gains r, not 1; and take only positive links."),
    )
    rng, truth = np.random.default_rng(0), np.array([0, 1, 0, 2, 1, 0])
    for r in (0.1, 2.0):
        pairs = rng.normal(size=(15, 1))
        forest = problems.SpanningForest(wrong_link_cost=r)
        forest.initialize([pairs], [truth])
        scores = squareform(pairs[:, 0])
        given = scores.copy()
        expect(
            f"With random scores on six items and r = {r}, the links:",
            _links(function(given, truth, r)),
            forest.argmax(np.ones(1), pairs, truth)[1],
        )
        require((given == scores).all(), "You changed `scores` in place. Work on a copy.")
