"""Sequence labelling with a first-order chain."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.argmax.chain import ChainSearch
from ssvmkit._utils.labels import UNKNOWN, encode_labels
from ssvmkit._utils.validation import Floats, Ints, object_array
from ssvmkit.losses.base import Loss
from ssvmkit.problems.inputs.stacked import Stacked, stack_examples
from ssvmkit.problems.labelling.base import Labelling
from ssvmkit.problems.labelling.node_labels import NodeLabels
from ssvmkit.problems.labelling.steps import allowed_steps, check_steps_possible
from ssvmkit.structures.chain import best_paths


class Chain(Labelling):
    """Label each token of a sequence (Altun, Tsochantaridis and Hofmann, 2003).

    One x is a (length, features) array or sparse matrix. One y has a label of any hashable kind
    per token, and may be `WeightedLabels`. The score

        sum_t (emission[y_t] . x_t + bias[y_t]) + sum_t transition[y_(t-1), y_t]
            + start[y_1] + end[y_L]

    is maximised exactly, by Viterbi's algorithm. `intercept_` has the rows bias, start and end.

    Args:
        class_weight: Multiplies the loss of each true label's tokens: None for 1, "balanced",
            or a dict from label to weight.
        loss: Any loss between two labels that is never negative, and 0 for the right one. It
            is summed over the tokens. By default each wrong one costs 1.
        fit_intercept: Whether to learn the bias, start and end weights.
        allowed_steps: The (previous, next) pairs of labels that a prediction may have, with None
            for the start or the end. "auto" reads chunk tags such as B-NP, and forbids the steps
            that their scheme rules out and the training data never take. None allows every step.

    Attributes:
        allowed_: Whether each step is allowed, in the order of `classes_` and then the start or
            the end; or None if all are.
    """

    _has_ends = True
    allowed_: NDArray[np.bool_] | None = None

    def __init__(
        self,
        class_weight: Any = None,
        *,
        loss: Loss | None = None,
        fit_intercept: bool = True,
        allowed_steps: str | Iterable[tuple[Any, Any]] | None = "auto",
    ) -> None:
        self.class_weight = class_weight
        self.label_loss = loss
        self.fit_intercept = fit_intercept
        self.allowed_steps = allowed_steps

    def check_inputs(self, X: Any) -> Stacked:
        return stack_examples(X, getattr(self, "n_features_in_", None))

    def k_best(self, w: Floats, x: Any, k: int) -> tuple[NDArray[Any], Floats]:
        """Return the k best labellings of one sequence, best first, and their scores.

        With hidden states these are the
        k best paths of states, so a labelling can appear more than once.

        Returns:
            A (k, length) array of labels, and k scores; fewer if there are not k paths.
        """
        labels, scores = self.predict_k_best(self._checked_weights(w), self.check_inputs([x]), k)
        return labels[0], scores[0]

    def predict_k_best(self, w: Floats, X: Stacked, k: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the two results of `k_best` for each of the checked sequences."""
        search, steps, found = self._search(X), self.pair_weights(w).ravel(), []
        scores = self.oracle(X).scores(w).reshape(-1, len(self.state_labels_))
        for start, end in itertools.pairwise(X.starts.tolist()):
            paths, totals = best_paths(search, scores[start:end].ravel(), steps, end - start, k)
            found.append((self.classes_[self.state_labels_[paths]], totals))
        labels, totals = zip(*found, strict=True)
        return object_array(labels), object_array(totals)

    def pair_weights(self, w: Floats) -> Floats:
        """Return the transition weights, as a (previous state, next state) table."""
        n_states = len(self.state_labels_)
        return w[-(n_states**2) :].reshape(n_states, n_states)

    def _learn_outputs(self, X: Stacked, y: NodeLabels) -> None:
        codes = np.full(len(y.known), UNKNOWN, dtype=np.int32)
        codes[y.known] = encode_labels(y.labels, self.classes_)
        self.allowed_ = allowed_steps(self.allowed_steps, self.classes_, codes, X.starts)

    @property
    def outputs_depend_on_truth(self) -> bool:  # type: ignore[override]
        return self.allowed_ is not None

    def _search(self, X: Stacked, y: NodeLabels | None = None) -> ChainSearch:
        # Training searches every path. Forbidden steps then get low weights too, which is no harm.
        if self.allowed_ is None or y is not None:
            return ChainSearch(X.sizes, len(self.state_labels_))
        if not isinstance(self.allowed_steps, str):
            check_steps_possible(self.allowed_, X.sizes)
        states = np.append(self.state_labels_, len(self.classes_))
        penalties = np.where(self.allowed_[np.ix_(states, states)], 0, -np.inf)
        return ChainSearch(X.sizes, len(self.state_labels_), penalties)

    def _lay_out_pairs(self) -> int:
        return len(self.state_labels_) ** 2

    def _edges(self, X: Stacked) -> Ints:
        tails = np.delete(np.arange(X.starts[-1]), X.starts[1:][X.sizes > 0] - 1)
        return np.column_stack([tails, tails + 1])
