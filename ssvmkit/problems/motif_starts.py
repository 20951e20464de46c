"""Starting points for the motif problem.

From random windows CCCP seldom finds the motif. So the words that are most enriched in the
positives are each grown into a rough motif, by a few cheap rounds of scanning and counting, and
offered in the order of how well they separate the classes.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.best_windows import best_windows
from ssvmkit._ext.dna import Sequences
from ssvmkit._ext.kmer_counts import count_words
from ssvmkit._ext.window_scan import Scanner
from ssvmkit._validation import Codes, Floats, Ints
from ssvmkit.problems.dna import count_bases, kmer_bases, kmer_classes, site_bases

# How many words of each length are grown at a time. Short ones find motifs that have a gap.
WORDS = {7: 5, 5: 3}
ROUNDS = 4
# Rough motifs are grown on at most this many sequences of each class.
SAMPLE_SIZE = 1500
# Rough motifs whose scores correlate above this are the same start.
SAME_MOTIF = 0.9


class _Rough(NamedTuple):
    separation: float
    columns: Floats
    bias: float
    scores: Floats


def word_starts(
    sequences: Sequences,
    holds_motif: NDArray[np.bool_],
    weights: Floats,
    width: int,
    both_strands: bool,
    rng: np.random.Generator,
) -> Iterator[tuple[Floats, float]]:
    """Yield (width, 4) column scores with their bias, the most promising first."""
    weights = np.where(sequences.lengths >= width, weights, 0)
    classes = [weights * holds_motif, weights * ~holds_motif]
    sample = _Sample(sequences, classes, width, both_strands, rng)
    sources = [
        (_enriched_words(sequences, classes, min(k, width), both_strands), count)
        for k, count in WORDS.items()
    ]
    offered: list[Floats] = []
    for _ in range(2):
        words = [word for source, count in sources for word in itertools.islice(source, count)]
        for rough in sorted(map(sample.grow, words), key=lambda rough: -rough.separation):
            if all(np.mean(rough.scores * other) < SAME_MOTIF for other in offered):
                offered.append(rough.scores)
                yield rough.columns, rough.bias


def _enrichment(positive_share: Floats, negative_share: Floats) -> Floats:
    # The arcsine root gives every share the same variance.
    return np.subtract(*np.arcsin(np.sqrt(np.clip([positive_share, negative_share], 0, 1))))


def _enriched_words(
    sequences: Sequences, classes: list[Floats], k: int, both_strands: bool
) -> Iterator[Ints]:
    """Yield the bases of the most enriched words, without those that overlap a better one."""
    numbers = kmer_classes(k, both_strands)
    shares = [count_words(sequences, numbers, each / (each.sum() or 1)) for each in classes]
    best = np.argsort(-_enrichment(*shares)[numbers], kind="stable")[:500]
    core = max(k - 1, 1)
    cores = kmer_classes(core, both_strands)
    taken: set[int] = set()
    for word in best.tolist():
        ends = {cores[word >> 2 * (k - core)], cores[word % 4**core]}
        if not ends & taken:
            taken |= ends
            yield kmer_bases(word, k)


class _Sample:
    """Positives, then negatives, with weights that sum to 1 in each class."""

    def __init__(
        self,
        sequences: Sequences,
        classes: list[Floats],
        width: int,
        both_strands: bool,
        rng: np.random.Generator,
    ) -> None:
        groups = [np.sort(rng.permutation(np.flatnonzero(each))[:SAMPLE_SIZE]) for each in classes]
        rows = np.concatenate(groups)
        self.sequences = Sequences([sequences.texts[i] for i in rows.tolist()])
        self.positive, self.negative = (each[rows] / (each[rows].sum() or 1) for each in classes)
        self.width = width
        self.scanner = Scanner(width, both_strands, kmer_classes(0, both_strands))

    def grow(self, word: Ints) -> _Rough:
        columns = np.zeros((self.width, 4))
        columns[(self.width - len(word)) // 2 + np.arange(len(word))] = np.eye(4)[word] - 0.25
        for _ in range(ROUNDS):
            sites, scores = self._scan(columns)
            rows = np.flatnonzero((scores >= self._threshold(scores)) & (self.positive > 0))
            if len(rows):
                columns = self._columns_from(rows, sites[rows])
        scores = self._scan(columns)[1]
        high, low = scores @ self.positive, scores @ self.negative
        middle = (high + low) / 2
        spread = np.sqrt((scores - middle) ** 2 @ (self.positive + self.negative) / 2) or 1.0
        standard = (scores - scores.mean()) / (scores.std() or 1)
        return _Rough((high - low) / spread, columns / spread, -middle / spread, standard)

    def _scan(self, columns: Floats) -> tuple[Codes, Floats]:
        return best_windows(self.scanner, self.sequences, columns.ravel(), 1)

    def _threshold(self, scores: Floats) -> float:
        """Return the score above which the positives are most enriched."""
        order = np.argsort(-scores)
        ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
        above = (each[order].cumsum()[ends] for each in (self.positive, self.negative))
        return float(scores[order[ends[_enrichment(*above).argmax()]]])

    def _columns_from(self, rows: Ints, sites: Codes) -> Floats:
        """Return the sites' log-odds, shifted to where they are most informative."""
        windows = site_bases(self.sequences, rows, sites, self.width, flank=self.width // 2)
        counts = count_bases(windows, self.positive[rows] / self.positive[rows].mean())
        background = (counts.sum(axis=0) + 1) / (counts.sum() + 4)
        total = 1.05 * len(rows) + 2
        frequencies = (counts + (total - counts.sum(axis=1, keepdims=True)) * background) / total
        information = (frequencies * np.log(4 * frequencies)).sum(axis=1)
        # The taper centres a motif that is narrower than the window.
        taper = 1 - 0.3 * np.linspace(-1, 1, self.width) ** 2
        first = np.convolve(information, taper, "valid").argmax()
        odds = np.log(frequencies[first : first + self.width] / background)
        return odds - odds.mean(axis=1, keepdims=True)
