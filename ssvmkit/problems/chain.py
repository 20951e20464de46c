"""Sequence labelling with a first-order chain."""

from typing import Any

from ssvmkit._ext.chain import ChainOracle
from ssvmkit._validation import Floats
from ssvmkit.problems.labelling import Labelling, node_rows
from ssvmkit.problems.node_labels import NodeLabels
from ssvmkit.problems.stacked import Stacked, stack_examples


class Chain(Labelling):
    """Label each token of a sequence (Altun, Tsochantaridis and Hofmann, 2003).

    One x is a (length, features) array or sparse matrix. One y has a label of any hashable kind
    per token, and may be `WeightedLabels`. No bias is added. The score

        sum_t emission[y_t] . x_t + sum_t transition[y_(t-1), y_t]

    is maximised exactly, by Viterbi's algorithm. The loss is the number of wrong tokens.

    Args:
        class_weight: The loss for missing a token of each true label: None for 1, "balanced",
            or a dict from label to weight.
    """

    def __init__(self, class_weight: Any = None) -> None:
        self.class_weight = class_weight

    def check_inputs(self, X: Any) -> Stacked:
        return stack_examples(X, getattr(self, "n_features_in_", None))

    def oracle(self, X: Stacked, y: NodeLabels | None = None) -> ChainOracle:
        return ChainOracle(node_rows(X, y is not None), X.sizes, self.state_labels_, self._truth(y))

    def pair_weights(self, w: Floats) -> Floats:
        """Return the transition weights, as a (previous state, next state) table."""
        n_states = len(self.state_labels_)
        return w[-(n_states**2) :].reshape(n_states, n_states)

    def _count_pair_weights(self, X: Stacked) -> int:
        return len(self.state_labels_) ** 2
