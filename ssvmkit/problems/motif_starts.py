"""Starting points for the motif problem.

From random windows CCCP nearly always falls to w = 0. So the words that are most enriched in the
positives are each grown into a rough motif, by a few cheap rounds of scanning and counting, and
offered in the order of how well they separate the classes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.best_windows import best_windows
from ssvmkit._ext.dna import Sequences, count_words
from ssvmkit._ext.window_scan import Scanner
from ssvmkit._validation import Floats, Ints
from ssvmkit.problems.dna import count_bases, kmer_bases, kmer_classes, site_bases

WORD_LENGTH = 7
WORDS_PER_BATCH = 8
ROUNDS = 4
# Rough motifs are grown on at most this many sequences of each class.
SAMPLE_SIZE = 2000


class Rough(NamedTuple):
    separation: float
    columns: Floats
    bias: float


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
    words = _enriched_words(sequences, holds_motif, weights, min(width, WORD_LENGTH), both_strands)
    sample = _Sample(sequences, holds_motif, weights, width, both_strands, rng)
    for first in range(0, len(words), WORDS_PER_BATCH):
        batch = [sample.grow(word) for word in words[first : first + WORDS_PER_BATCH]]
        for rough in sorted(batch, key=lambda rough: -rough.separation):
            yield rough.columns, rough.bias


def _enriched_words(
    sequences: Sequences, holds_motif: NDArray[np.bool_], weights: Floats, k: int, both: bool
) -> Ints:
    """Return the bases of the words, by how much more often they occur in the positives."""
    classes = kmer_classes(k, both)
    shares = []
    for members in holds_motif, ~holds_motif:
        class_weights = weights * members
        counts = count_words(sequences, classes, k, class_weights)[: classes.max() + 1]
        shares.append(counts / max(class_weights.sum(), 1e-300))
    # The arcsine root gives every share the same variance.
    enrichment = np.subtract(*np.arcsin(np.sqrt(np.clip(shares, 0, 1))))
    representatives = np.unique(classes, return_index=True)[1]
    return kmer_bases(representatives[np.argsort(-enrichment, kind="stable")[:256]], k)


class _Sample:
    def __init__(self, sequences, holds_motif, weights, width, both, rng):
        groups = [np.flatnonzero((holds_motif == side) & (weights > 0)) for side in (True, False)]
        groups = [
            rng.choice(g, SAMPLE_SIZE, replace=False) if len(g) > SAMPLE_SIZE else g for g in groups
        ]
        self.sequences = Sequences([sequences.texts[i] for i in np.concatenate(groups).tolist()])
        self.weights = [weights[g] / weights[g].sum() for g in groups]
        self.n_pos = len(groups[0])
        self.width = width
        self.scanner = Scanner(width, both, kmer_classes(0, both))

    def grow(self, word):
        width, n = self.width, self.n_pos
        columns = np.zeros((width, 4))
        columns[(width - len(word)) // 2 + np.arange(len(word)), word] = 1
        columns -= columns.mean(axis=1, keepdims=True)
        flank = width // 2
        for _ in range(ROUNDS):
            sites, scores = best_windows(self.scanner, self.sequences, columns.ravel(), 1)
            rows = np.flatnonzero(scores[:n] >= np.median(scores[:n]))
            counts = count_bases(
                site_bases(self.sequences, rows, sites[rows], width, flank), self.weights[0][rows]
            )
            counts *= len(rows) / self.weights[0][rows].sum()
            bg = counts.sum(axis=0) + 1
            bg = bg / bg.sum()
            freq = (
                counts + (len(rows) - counts.sum(axis=1, keepdims=True) + 1 + 0.05 * len(rows)) * bg
            ) / (1.05 * len(rows) + 1)
            odds = np.log(freq / bg)
            info = (freq * odds).sum(axis=1)
            first = np.convolve(info, np.ones(width), "valid").argmax()
            columns = odds[first : first + width]
            columns = columns - columns.mean(axis=1, keepdims=True)
        scores = best_windows(self.scanner, self.sequences, columns.ravel(), 1)[1]
        means = [scores[:n] @ self.weights[0], scores[n:] @ self.weights[1]]
        var = (
            (scores[:n] - means[0]) ** 2 @ self.weights[0]
            + (scores[n:] - means[1]) ** 2 @ self.weights[1]
        ) / 2
        scale = 1 / np.sqrt(var + (means[0] - means[1]) ** 2 / 4 + 1e-12)
        return Rough((means[0] - means[1]) * scale, columns * scale, -np.mean(means) * scale)
