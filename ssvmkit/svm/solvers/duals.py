"""The dual that Frank-Wolfe works on, for a compiled problem and for one in Python."""

import numpy as np

from ssvmkit._ext.solvers.blocks import Blocks
from ssvmkit._ext.solvers.python_oracle import PythonOracle
from ssvmkit._ext.solvers.working_sets import WorkingSets
from ssvmkit._utils.validation import Floats, require_memory
from ssvmkit.svm.python_risk import PythonRisk
from ssvmkit.svm.risk import CompiledRisk, Risk

# Past this size, copying w for every example costs more than exploring saves.
MAX_EXPLORED_WEIGHTS = 100_000


class Dual:
    """The multipliers of a compiled problem."""

    # Steps among the cached outputs end at this multiple of the gap that new outputs brought.
    fresh_gap_ratio = 2.0

    def __init__(self, blocks: Blocks) -> None:
        self.blocks = blocks

    def value(self) -> float:
        """Return the dual objective, a lower bound on the optimum."""
        return self.blocks.expected_loss() - self.blocks.half_square()

    def risk(self, w: Floats | None = None) -> float:
        """Return C R(w), by default at the multipliers' own w, and cache the argmaxes."""
        return self.blocks.risk(w)

    def explore(self) -> None:
        """Take one step per example, each towards a fresh argmax."""
        self.blocks.explore()

    def follow_truth(self) -> None:
        """Take up the risk's new latent values."""
        self.blocks.follow_truth()


class PythonDual(Dual):
    """Its argmaxes are slow and may be wrong, so it gets more from the cache, and checks them."""

    fresh_gap_ratio = 0.5
    blocks: WorkingSets

    def __init__(self, risk: PythonRisk, masses: Floats, seed: int) -> None:
        self._risk = risk
        self._oracle = PythonOracle(len(masses), risk.n_weights, risk.most_violated)
        self._store_truths()
        self.blocks = WorkingSets(self._oracle, masses, 1, seed, False, _reserve)

    def risk(self, w: Floats | None = None) -> float:
        self._oracle.keep(self.blocks.codes())
        _reserve(self._oracle.n_stored_bytes // 2)
        risk = self.blocks.risk(w)
        self._oracle.raise_error()
        if self._risk.exact and self.blocks.missed >= 0:
            raise ValueError(
                f"example {self.blocks.missed}: the loss-augmented argmax is wrong: the truth, or "
                "an output that it returned for other weights, beats its answer. Does it add the "
                "loss? Run check_problem, or set exact_argmax = False"
            )
        return risk

    def explore(self) -> None:
        if self._risk.n_weights <= MAX_EXPLORED_WEIGHTS:
            self.blocks.explore()
            self._oracle.raise_error()

    def follow_truth(self) -> None:
        self._store_truths()
        self.blocks.follow_truth()

    def _store_truths(self) -> None:
        for i in self._risk.examples:
            self._oracle.set_truth(i, self._risk.true_feature(i))


def make_dual(risk: Risk, C: float, seed: int) -> Dual:
    assert isinstance(risk, CompiledRisk | PythonRisk)
    masses = np.ascontiguousarray(C * risk.sample_weight)
    if isinstance(risk, PythonRisk):
        return PythonDual(risk, masses, seed)
    return Dual(
        risk.oracle.blocks(masses, risk.n_threads, seed)
        or WorkingSets(risk.oracle, masses, risk.n_threads, seed, risk.exact, _reserve)
    )


def _reserve(n_bytes: int) -> None:
    require_memory(n_bytes, "The cache of argmaxes", 'use solver="cutting-plane"')
