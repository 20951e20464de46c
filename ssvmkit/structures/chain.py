"""A sequence of labels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ssvmkit._ext.argmax.chain import ChainSearch
from ssvmkit._ext.argmax.search import Search
from ssvmkit._utils.validation import Codes, Floats, Ints
from ssvmkit.structures.base import Shape
from ssvmkit.structures.compiled import CompiledStructure, as_indices
from ssvmkit.structures.scores import (
    as_batch,
    as_shared,
    check_lengths,
)


class Chain(CompiledStructure):
    """One of K labels for each of L tokens, found by Viterbi's algorithm.

    The parts are each token's label, each pair of neighbouring labels, and the first and the last
    label. `parts(y)` has an array for each of the four.
    """

    ndim = 2
    fixed_size = True

    def argmax(
        self,
        scores: ArrayLike,
        transitions: ArrayLike | None = None,
        start: ArrayLike | None = None,
        end: ArrayLike | None = None,
        *,
        lengths: ArrayLike | None = None,
    ) -> Ints:
        """Return the best labels of one sequence, or of each in a batch.

        Args:
            scores: The emissions, of shape (L, K), or (batch, L, K).
            transitions: Of shape (K, K), as [previous label, next label].
            start: A score for the first token's label, of shape (K,).
            end: The same for the last token's. In a batch, these three may each have a leading
                axis too.
            lengths: The number of tokens in each sequence of a padded batch.
        """
        batch, is_single = as_batch(scores, 2)
        n, longest, n_labels = batch.shape
        if start is not None or end is not None:
            sizes, batch = check_lengths(lengths, n, longest), batch.copy()
            rows = np.flatnonzero(sizes)
            for name, extra, tokens in ("start", start, 0 * rows), ("end", end, sizes[rows] - 1):
                if extra is not None:
                    extra = np.broadcast_to(as_shared(extra, (n_labels,), n, name), (n, n_labels))
                    batch[rows, tokens] += extra[rows]
        if transitions is not None:
            transitions = as_shared(transitions, (n_labels, n_labels), n, "transitions")
        labels = self.argmax_each(batch, None, lengths, transitions)
        return labels[0] if is_single else labels

    def parts(self, y: Any) -> tuple[Floats, Floats, Floats, Floats]:
        labels, shape = self.encode(y)
        own, pairs = self.search(np.array(shape[:1]), shape).count_parts(labels)
        own = own.reshape(shape)
        return own, pairs.reshape(shape[1], shape[1]), own[:1].sum(axis=0), own[-1:].sum(axis=0)

    def search(self, lengths: Ints, shape: Shape) -> Search:
        return ChainSearch(lengths, count_labels(shape))

    def encode(self, y: Any) -> tuple[Codes, Shape]:
        return encode_node_labels(y)


def count_labels(shape: Shape) -> int:
    if not shape[1]:
        raise ValueError(f"the scores must have a column for each label, got shape {shape}")
    return shape[1]


def encode_node_labels(y: Any) -> tuple[Codes, Shape]:
    labels = as_indices(y, "a label for each position")
    return labels, (len(labels), int(labels.max(initial=0)) + 1)
