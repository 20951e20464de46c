"""The examples on which settings are tried."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ssvmkit._utils.kernels import dense
from ssvmkit._utils.validation import Floats, Ints


@dataclass
class Sample:
    """Examples in patches, each with a regression of its own. In a patch, groups are consecutive.

    Attributes:
        examples: Their numbers in the fit.
        weights: Their weights in the regression.
        score_weights: Their weights in the score.
        groups: Examples with the same number are left out together.
        patches: The span of each patch.
    """

    examples: Ints
    weights: Floats
    score_weights: Floats
    groups: Ints
    patches: list[slice]

    def __len__(self) -> int:
        return len(self.examples)

    def by_group(self, places: Ints) -> Ints:
        return places[np.argsort(self.groups[places], kind="stable")]

    def take(self, *patches: Ints) -> "Sample":
        """Return the sample whose patches hold the examples at these places."""
        places = np.concatenate([self.by_group(patch) for patch in patches])
        ends = np.cumsum([0, *map(len, patches)]).tolist()
        return Sample(
            self.examples[places],
            self.weights[places],
            self.score_weights[places],
            self.groups[places],
            [slice(*span) for span in pairwise(ends)],
        )

    def draw(self, size: int, rng: np.random.Generator, per_group: int | None = None) -> Ints:
        """Return random places, in order of their groups."""
        places = self.by_group(rng.permutation(len(self)))
        groups = self.groups[places]
        rank_in_group = np.arange(len(places)) - np.searchsorted(groups, groups)
        places = places[rank_in_group < (per_group or len(places))]
        return self.by_group(rng.permutation(places)[:size])


def neighbourhoods(X: Any, rows: Ints, size: int, rng: np.random.Generator) -> list[Ints]:
    """Cut the places in `rows` into patches of nearby inputs, each of at most this size."""

    def split(places: Ints, n_patches: int) -> list[Ints]:
        if n_patches == 1:
            return [places]
        # The line through two random inputs tends to follow a direction in which the data spread.
        one, other = dense(X[rows[rng.choice(places, 2, replace=False)]])
        places = places[np.argsort(X[rows[places]] @ (one - other), kind="stable")]
        n_left = n_patches // 2
        cut = len(places) * n_left // n_patches
        return split(places[:cut], n_left) + split(places[cut:], n_patches - n_left)

    return split(rng.permutation(len(rows)), -(-len(rows) // size))


def draw_in_proportion(sizes: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Return up to `count` distinct indices, evenly spread, with chances in proportion to size."""
    if len(sizes) <= count:
        return np.arange(len(sizes))
    totals = np.cumsum(sizes + (1e-6 * sizes.max() or 1))
    return np.unique(totals.searchsorted((np.arange(count) + rng.random()) / count * totals[-1]))
