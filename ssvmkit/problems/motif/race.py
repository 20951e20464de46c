"""Choosing among starts where there is too much data to run each to its end.

How well a rough motif separates the classes says little about where CCCP ends from it. So each
distinct one descends the SVM's objective on a sample, and they are offered in the order in which
they finish.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from ssvmkit._ext.dna.sequences import Sequences
from ssvmkit._utils.validation import Floats
from ssvmkit.problems.motif.dna import best_sites, count_bases, site_bases
from ssvmkit.problems.motif.starts import Rough

# A start whose scores correlate this much with a runner's is a variant of it, and does not run.
VARIANT = 0.6
SAMPLE_BASES = 2_000_000
N_STEPS = 25


def race(
    starts: Iterable[Rough],
    sequences: Sequences,
    own_features: Floats,
    holds_motif: NDArray[np.bool_],
    costs: Floats,
    both_strands: bool,
    rng: np.random.Generator,
) -> list[Rough]:
    """Reorder and improve the starts. `costs` is what each example's hinge weighs."""
    runners: list[Rough] = []
    others: list[Rough] = []
    for start in starts:
        (runners if start.differs_from(runners, VARIANT) else others).append(start)
    if len(runners) < 2:
        return runners + others
    # Heavy examples, such as those of a rare class, are all kept.
    size = SAMPLE_BASES / sequences.lengths.mean()
    chances = np.minimum(size * costs / costs.sum(), 1)
    rows = np.flatnonzero(rng.random(len(costs)) < chances)
    sample, own = sequences.take(rows), own_features[rows]
    signs, weights = np.where(holds_motif[rows], 1, -1), costs[rows] / chances[rows]
    width = len(runners[0].columns)
    # The bias's feature is large, which would slow the descent.
    units = np.append(np.ones(4 * width + own.shape[1] - 1), 1 / width)

    def objective(scaled: Floats) -> tuple[float, Floats]:
        w = units * scaled
        sites, scores = best_sites(sample, w[: 4 * width].reshape(-1, 4), both_strands, 1)
        hinges = np.where(sites < 0, 0, 1 - signs * (scores + own @ w[4 * width :]))
        slopes = -signs * weights * (hinges > 0)
        active = np.flatnonzero(slopes)
        columns = count_bases(site_bases(sample, active, sites[active], width), slopes[active])
        gradient = w + np.append(columns, slopes @ own)
        return 0.5 * w @ w + weights @ np.maximum(hinges, 0), units * gradient

    def finish(start: Rough) -> tuple[float, Rough]:
        w = np.append(start.columns, start.own_weights) / units
        end = optimize.minimize(
            objective, w, jac=True, method="L-BFGS-B", options={"maxfun": N_STEPS}
        )
        columns, own_weights = np.split(units * end.x, [4 * width])
        return end.fun, start._replace(columns=columns.reshape(-1, 4), own_weights=own_weights)

    finished = [start for _, start in sorted(map(finish, runners), key=lambda pair: pair[0])]
    return finished + others
