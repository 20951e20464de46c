"""Ranking SVM."""

from typing import Any

import numpy as np

from ssvmkit._ext.scorers.pairwise import PairwiseOracle
from ssvmkit._utils.rankings import Rankings, paired_rankings, swapped_pairs
from ssvmkit._utils.validation import Codes, Floats
from ssvmkit.problems.inputs.stacked import Stacked
from ssvmkit.problems.ranking.base import RankingProblem, require_signal, spread

# Chosen on the validation parts of OHSUMED and MQ2008.
_C_TIMES_SPREAD = 1000.0


class PairwiseRanking(RankingProblem):
    """Ranking SVM (Joachims 2002, 2006), for `StructuredSVM`, which then minimises

        1/2 |w|^2 + C * sum over queries and their pairs with y_i > y_j of
                        max(0, 1 - w . (x_i - x_j))

    in O(m log m) for a query of m documents. The pairs are never listed.

    One x is (documents, features), dense or CSR. One y is a grade per document: any numbers,
    higher for better, or NaN for a document that is in no pair. The loss is the number of pairs
    that are swapped, and a tie in score counts as half.

    Psi(x, y) = 1/2 sum_{i < j} sign(y_i - y_j) (x_i - x_j). The loss-augmented argmax decides each
    of the truth's pairs on its own, so its result need not be an order. It comes as
    (each document's wins minus its defeats, the number of swaps), which `joint_feature` and
    `loss` accept as (y, h). For an order, h is None.
    """

    outputs_depend_on_truth = True

    def initialize(self, X: Any, y: Any) -> None:
        super().initialize(X, y)
        if isinstance(y, Rankings):  # training data; raw data may be just a query to try out
            require_signal(X, y.comparisons.n_pairs > 0, "two documents with different grades")

    def auto_C(self, X: Stacked, y: Rankings, sample_weight: Floats) -> float:
        return _C_TIMES_SPREAD / (spread(X, sample_weight * y.comparisons.n_pairs) or 1.0)

    def oracle(self, X: Stacked, y: Rankings | None = None) -> PairwiseOracle:
        if y is None:
            return PairwiseOracle(X.rows, X.starts)
        return PairwiseOracle(X.rows, X.starts, y.comparisons.levels, y.comparisons.net_wins)

    def encode(self, x: Any, y: Any, h: Any) -> Codes:
        ranking = self.check_outputs(self.check_inputs([x]), [y])
        wins = ranking.comparisons.net_wins if h is None else ranking.values.astype(np.int32)
        return np.concatenate([wins, np.array([h or 0], dtype=np.float64).view(np.int32)])

    def decode(self, x: Any, code: Codes) -> tuple[Floats, float]:
        return code[:-2].astype(np.float64), float(code[-2:].copy().view(np.float64)[0])

    def argmax(self, w: Floats, x: Any, y_true: Any = None) -> tuple[Any, Any]:
        y, n_swaps = super().argmax(w, x, y_true)
        return y, None if y_true is None else n_swaps

    def complete(self, w: Floats, x: Any, y: Any) -> None:
        return None

    def loss(self, y_true: Any, y: Any, h: Any = None) -> float:
        return float(swapped_pairs(*paired_rankings([y_true], [y]))[0] if h is None else h)

    def score(
        self, w: Floats, X: Stacked, y: Rankings, sample_weight: Floats, n_threads: int
    ) -> float:
        swaps = swapped_pairs(y, self.rank(w, X, n_threads))
        return -float(np.average(swaps, weights=sample_weight))
