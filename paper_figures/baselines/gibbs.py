"""The Gibbs motif sampler (Lawrence et al. 1993), with a Markov background (Liu et al. 2001).

A positive is background with at most one site, on either strand. The sampler draws every site
given the motif, and then the motif given the sites. Both are exact conditionals.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import BaseEstimator
from sklearn.metrics import roc_curve

from paper_figures.arrays import Floats, Ints

PSEUDOCOUNT = 0.5
# The motif is scored this many columns at a time, from a table of all words of that length.
WORD = 6
SWEEPS_PER_SHIFT = 5


class GibbsSampler(BaseEstimator):
    """Score sequences of one length by their best window's log-odds of motif to background.

    Args:
        width: The number of bases in the motif.
        order: The Markov order of the background, which is learnt from the negatives.
        n_chains: The number of random starts. The one with the least training error wins.
        n_sweeps: How many times a chain draws all the sites.
        max_positives: The chains run on a sample of at most this many positives.
        random_state: The seed.

    Attributes:
        motif_: The (width, 4) probabilities of A, C, G and T.
        threshold_: The score from which `predict` says 1: the best for the training data.
    """

    def __init__(
        self,
        width: int,
        order: int = 3,
        n_chains: int = 5,
        n_sweeps: int = 80,
        max_positives: int = 3000,
        random_state: int = 0,
    ) -> None:
        self.width = width
        self.order = order
        self.n_chains = n_chains
        self.n_sweeps = n_sweeps
        self.max_positives = max_positives
        self.random_state = random_state

    def fit(self, X: Sequence[str], y: Ints) -> Self:
        """Learn from sequences labelled 1 (with the motif) or 0."""
        rng = np.random.default_rng(self.random_state)
        strands = both_strands(X)
        self.background_ = markov_chain(strands[y == 0], self.order)
        sample = rng.permutation(np.flatnonzero(y == 1))[: self.max_positives]
        positives = Windows(strands[sample], self.width, self.background_)
        motifs = [run_chain(positives, self.n_sweeps, rng) for _ in range(self.n_chains)]
        training = Windows(strands, self.width, self.background_)
        cuts = [best_threshold(y, training.log_odds(motif).max(axis=1)) for motif in motifs]
        best = np.argmin([error for error, _ in cuts])
        self.motif_, self.threshold_ = motifs[best], cuts[best][1]
        return self

    def decision_function(self, X: Sequence[str]) -> Floats:
        windows = Windows(both_strands(X), self.width, self.background_)
        return windows.log_odds(self.motif_).max(axis=1)

    def predict(self, X: Sequence[str]) -> Ints:
        return (self.decision_function(X) >= self.threshold_).astype(np.int64)


def best_threshold(y: Ints, scores: Floats) -> tuple[float, float]:
    """Return the least mean of the two classes' error rates, and the threshold that gives it."""
    false_positives, true_positives, thresholds = roc_curve(y, scores)
    errors = (false_positives + 1 - true_positives) / 2
    return errors.min(), thresholds[errors.argmin()]


def both_strands(sequences: Sequence[str]) -> Ints:
    """Return the (sequences, 2, length) bases, with A, C, G and T as 0 to 3."""
    text = "".join(sequences)
    if len(set(map(len, sequences))) != 1 or not set(text) <= set("ACGT"):
        raise ValueError("the Gibbs sampler needs sequences of one length, in A, C, G and T")
    bases = np.searchsorted(list(b"ACGT"), np.frombuffer(text.encode(), np.uint8))
    bases = bases.reshape(len(sequences), -1)
    return np.stack([bases, 3 - bases[:, ::-1]], axis=1)


def word_numbers(strands: Ints, k: int) -> Ints:
    return sliding_window_view(strands, k, axis=-1) @ 4 ** np.arange(k)[::-1]


def markov_chain(strands: Ints, order: int) -> list[Floats]:
    """Return log P(last base | the others) of each word, for each length up to order + 1."""
    tables = []
    for k in range(1, order + 2):
        counts = np.bincount(word_numbers(strands, k).ravel(), minlength=4**k).reshape(-1, 4) + 1
        tables.append(np.log(counts / counts.sum(axis=1, keepdims=True)).ravel())
    return tables


class Windows:
    """Every window of some sequences. A sequence's windows are numbered strand by strand."""

    def __init__(self, strands: Ints, width: int, background: list[Floats]) -> None:
        self.strands, self.width = strands, width
        self.n_starts = strands.shape[-1] - width + 1
        # The first bases of a strand have a shorter context.
        *short, full = background
        logs = [table[word_numbers(strands[..., :k], k)] for k, table in enumerate(short, 1)]
        logs.append(full[word_numbers(strands, len(background))])
        self.null = sliding_window_view(np.concatenate(logs, axis=-1), width, axis=-1).sum(axis=-1)
        self.words = {
            first: word_numbers(strands[..., first : first + self.n_starts + k - 1], k)
            for first in range(0, width, WORD)
            for k in [min(WORD, width - first)]
        }

    def log_odds(self, motif: Floats) -> Floats:
        """Return a (sequences, windows) table of log P(window | motif) / P(window | background)."""
        scores = -self.null
        for first, words in self.words.items():
            table = np.zeros(1)
            for column in np.log(motif[first : first + WORD]):
                table = np.add.outer(table, column).ravel()
            scores += table[words]
        return scores.reshape(len(scores), -1)

    def count(self, rows: Ints, sites: Ints) -> Floats:
        """Return the (width, 4) counts of the bases of these sites, with the prior's."""
        bases = sliding_window_view(self.strands, self.width, axis=-1)
        return np.eye(4)[bases[rows, *np.divmod(sites, self.n_starts)]].sum(axis=0) + PSEUDOCOUNT

    def shifted(self, sites: Ints, step: int) -> Ints:
        strands, starts = np.divmod(sites, self.n_starts)
        return strands * self.n_starts + (starts + step) % self.n_starts


def draw_sites(log_odds: Floats, share: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Draw the sequences that have a site, each with the prior chance `share`, and their sites."""
    totals = np.exp(log_odds).cumsum(axis=1)
    no_site = log_odds.shape[1] * (1 - share) / share
    draws = rng.random(len(totals)) * (totals[:, -1] + no_site)
    rows = np.flatnonzero(draws < totals[:, -1])
    return rows, (totals > draws[:, None]).argmax(axis=1)[rows]


def run_chain(windows: Windows, n_sweeps: int, rng: np.random.Generator) -> Floats:
    """Return the posterior mean of the motif, given the last sites."""
    n = len(windows.strands)
    # Sites drawn in all the sequences would average to the background, which a chain is slow to
    # leave. The first motif comes from a few of them.
    rows = rng.permutation(n)[:3]
    counts = windows.count(rows, rng.integers(2 * windows.n_starts, size=len(rows)))
    motif, share = counts / counts.sum(axis=1, keepdims=True), 0.5
    for sweep in range(n_sweeps):
        rows, sites = draw_sites(windows.log_odds(motif), share, rng)
        if sweep % SWEEPS_PER_SHIFT == 0:
            sites = best_phase(windows, rows, sites)
        counts = windows.count(rows, sites)
        motif = np.array([rng.dirichlet(column) for column in counts])
        share = rng.beta(len(rows) + n / 4, n - len(rows) + 1)
    return counts / counts.sum(axis=1, keepdims=True)


def best_phase(windows: Windows, rows: Ints, sites: Ints) -> Ints:
    """Move all the sites together, if that fits better: one at a time, they cannot leave."""

    def log_likelihood_ratio(sites: Ints) -> float:
        counts = windows.count(rows, sites)
        fit = (counts - PSEUDOCOUNT) * np.log(counts / counts.sum(axis=1, keepdims=True))
        return fit.sum() - windows.null[rows, *np.divmod(sites, windows.n_starts)].sum()

    return max((windows.shifted(sites, step) for step in range(-2, 3)), key=log_likelihood_ratio)
