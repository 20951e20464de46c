"""A loss bound to its training outputs: what to regress on, and how to decode the estimates."""

import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from ssvmkit._validation import Floats, Ints, count_examples, require_memory
from ssvmkit.losses.outputs import Outputs, concatenate, find_distinct, one_hot

if TYPE_CHECKING:
    from ssvmkit.losses.base import Loss


class Decoder:
    """Turns estimates, `alpha @ targets()`, into outputs.

    The targets are the loss's embedding if it has one. Otherwise they mark which of the distinct
    training outputs each example has, so that an estimate is alpha with repeats merged.

    Attributes:
        loss: The initialised copy of the loss.
        embedded: Whether the targets are the loss's embedding.
        restricted: Whether the user gave the candidates.
        outputs: The training outputs; only the distinct ones, unless `embedded`.
        codes: Each example's row in `outputs`.
        candidates: The finite set to search, or None where the decoder needs none.
        costs: The matrix for which `estimates @ costs` is the risk of each candidate.
        sole_candidate: For each example, the default candidate that it alone supplies, or -1.
    """

    def __init__(self, loss: "Loss", Y: Outputs, candidates: Any, n_threads: int) -> None:
        if not count_examples(Y):
            raise ValueError("there must be at least one training output, got 0")
        self.loss = loss = copy.deepcopy(loss)
        loss.initialize(Y)
        self.restricted = candidates is not None
        self.embedded = loss.embed(Y[:1]) is not None and (
            not self.restricted or loss.defines("embed_predictions")
        )
        if self.embedded:
            self.outputs, self.codes = Y, np.arange(count_examples(Y))
        else:
            first, self.codes = find_distinct(Y, loss.key)
            self.outputs = Y[first]
        self.candidates: Outputs = None
        self.costs: Any = None
        self.sole_candidate: Ints | None = None
        if self.restricted:
            candidates = loss.check_predictions(candidates, "candidates")
            if not count_examples(candidates):
                raise ValueError("candidates must hold at least one output, got 0")
            self._offer(candidates[np.sort(find_distinct(candidates, loss.key)[0])], n_threads)
        elif not (self._searches and loss.exact_decoder):
            self._offer_training_outputs(Y, n_threads)

    @property
    def _searches(self) -> bool:
        return not self.restricted and (self.embedded or self.loss.defines("decode_weights"))

    def _offer(self, candidates: Outputs, n_threads: int) -> None:
        self.candidates, self.costs = candidates, self.cost_columns(candidates, n_threads)

    def _offer_training_outputs(self, Y: Outputs, n_threads: int) -> None:
        rows = self.loss.default_candidates(Y)
        if len(rows):
            first, codes = find_distinct(Y[rows], self.loss.key)
            self._offer(self.loss.check_predictions(Y[rows[first]]), n_threads)
            self.sole_candidate = np.full(count_examples(Y), -1)
            self.sole_candidate[rows] = np.where(np.bincount(codes)[codes] == 1, codes, -1)

    def targets(self, rows: Any = slice(None)) -> Any:
        """Return what to regress on for these examples, as a dense or CSR matrix."""
        if self.embedded:
            return self.loss.embed(self.outputs[rows])
        return one_hot(self.codes[rows], count_examples(self.outputs))

    def cost_columns(self, predictions: Outputs, n_threads: int) -> Any:
        """Return the matrix that maps estimates to the risk of each of these outputs."""
        if self.embedded:
            return self.loss.embed_predictions(predictions).T
        n_outputs, n_predictions = count_examples(self.outputs), count_examples(predictions)
        require_memory(
            8 * n_outputs * n_predictions,
            f"a table of losses for {n_outputs:,} outputs and {n_predictions:,} candidates",
            "pass a shorter list as candidates",
        )
        return self.loss.table(self.outputs, predictions, n_threads)

    def risks(self, estimates: Floats, predictions: Outputs, n_threads: int) -> Floats:
        """Return the estimated loss of each row's own prediction."""
        first, codes = find_distinct(predictions, self.loss.key)
        columns = self.cost_columns(predictions[first], n_threads)
        if sparse.issparse(columns):
            columns = columns.toarray()
        return np.einsum("ij,ji->i", estimates, columns[:, codes])

    def check_items(self, items: Any, n_rows: int) -> Any:
        if items is None:
            return None
        if self.restricted:
            raise ValueError("items and candidates cannot be used together")
        return self.loss.check_items(items, n_rows)

    def decode(
        self, estimates: Floats, n_threads: int, items: Any = None, held_out: Ints | None = None
    ) -> Outputs:
        """Return the best output for each row of estimates.

        Args:
            estimates: Rows of `alpha @ targets()`.
            n_threads: The number of threads.
            items: The checked items to order in each row.
            held_out: For each row, the example whose output is not a candidate.
        """
        estimates = np.ascontiguousarray(estimates, dtype=np.float64)
        if items is not None:
            return self._search(estimates, n_threads, items=items)
        if self.candidates is None:
            return self._search(estimates, n_threads)
        risks = estimates @ self.costs
        if held_out is not None and self.sole_candidate is not None:
            rows = np.flatnonzero(self.sole_candidate[held_out] >= 0)
            risks[rows, self.sole_candidate[held_out[rows]]] = np.inf
        best = self.candidates[risks.argmin(axis=1)]
        if self.restricted:
            return best
        if not self._searches:
            return self.loss.refine(estimates, self.outputs, best, n_threads)
        found = self._search(estimates, n_threads)
        worse = self.risks(estimates, found, n_threads) > risks.min(axis=1)
        return concatenate([found, best])[np.arange(len(worse)) + len(worse) * worse]

    def task_losses(
        self, estimates: Floats, Y_true: Outputs, n_threads: int, held_out: Ints | None = None
    ) -> Floats:
        """Decode the estimates, and return the loss of each against its true output."""
        items = None if self.restricted else self.loss.scored_items(Y_true)
        return self.loss.paired(
            Y_true, self.decode(estimates, n_threads, items, held_out), n_threads
        )

    def _search(self, estimates: Floats, n_threads: int, **items: Any) -> Outputs:
        if self.embedded:
            return self.loss.decode_embedding(estimates, n_threads, **items)
        return self.loss.decode_weights(estimates, self.outputs, n_threads, **items)
