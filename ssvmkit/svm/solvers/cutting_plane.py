"""The one-slack cutting-plane method (Joachims, Finley and Yu 2009), stabilised.

The risk is the maximum of a vast number of planes. Each iteration solves the QP over the few
found so far, which bounds the optimum from below, and finds one more with a pass of argmaxes.
The QP's solution swings wildly, so the new plane is taken near the best point instead
(Franc and Sonnenburg 2009).
"""

from collections.abc import Iterator

import numpy as np

from ssvmkit._utils.validation import Floats
from ssvmkit.svm.solvers.base import ROUNDING, STALL, Progress, finite
from ssvmkit.svm.solvers.bundle import Bundle
from ssvmkit.svm.solvers.qp import Solution, solve_qp
from ssvmkit.svm.solvers.risk import Cut, Risk

# How far from the best point towards the QP's solution the next cut is taken.
STEP = 0.1
# The QP is solved only to this fraction of the present gap. That is quicker, and also takes
# fewer iterations, since an interior point is a steadier guide than a vertex.
QP_ACCURACY = 0.5
# Iterations for which an unused cut is kept.
PATIENCE = 10


class CuttingPlane:
    def __init__(self, risk: Risk, C: float, warm: bool = False) -> None:
        self.risk, self.C, self.warm = risk, C, warm
        self.bundle = Bundle(risk.n_weights)
        self.patience = PATIENCE
        self._best: tuple[Floats, Cut] | None = None

    def iterate(self, w: Floats, tol: float) -> Iterator[Progress]:
        """The steps are those of the paper's one-slack algorithm with margin rescaling."""
        best = self._start_at(w)
        if best.gap <= tol:
            yield best
        stalled = 0
        while stalled < STALL:
            gap = best.objective - best.bound

            # Step 1: solve the QP over the cuts so far. Its value is a lower bound on the optimum.
            qp = solve_qp(self.bundle, self.C, best.objective, QP_ACCURACY * gap, self.warm)
            lost_ground = stalled > 0 or qp.bound < best.bound - QP_ACCURACY * gap
            self._drop_idle_cuts(qp, lost_ground)
            best = best._replace(bound=max(best.bound, qp.bound))

            # Steps 2 and 3: find each example's most violated output, and add their sum as a cut.
            if not best.is_enough(tol):
                best = self._cut_off(qp, best)

            # Step 4: the caller stops once the best objective is within `tol` of the bound.
            yield best
            stalled = 0 if _has_narrowed(best, gap) else stalled + 1

    def shift_truth(self, change: Floats) -> None:
        # The latent values enter the risk only through a linear term, so every cut stays valid.
        self.bundle.shift(change)
        if self._best is not None:
            w, cut = self._best
            self._best = w, Cut(cut.loss, cut.slope - change)

    def set_C(self, C: float) -> None:
        # The cuts describe the risk, which does not depend on C.
        self.bundle.multipliers[:] *= min(1, C / self.C)
        self.C, self.patience = C, PATIENCE

    def _start_at(self, w: Floats) -> Progress:
        """Cut at w, unless that is where the last solve ended."""
        if self._best is None or self._best[0] is not w or not self.risk.exact:
            self._best = None
            self._best = w, self._cut_at(w)
        return Progress(w, self._objective(*self._best), bound=0.0)

    def _drop_idle_cuts(self, qp: Solution, lost_ground: bool) -> None:
        if lost_ground:
            self.patience += 1  # cuts that mattered may have been dropped
        self.bundle.prune(qp.multipliers, self.patience)

    def _cut_off(self, qp: Solution, best: Progress) -> Progress:
        """Add a cut that the QP's solution violates. Return the best point so far."""
        best, cut = self._try(best.w + STEP * (qp.w - best.w), best)
        if self._objective(qp.w, cut) <= qp.objective:
            # That cut leaves the solution standing. The paper's cut, at the solution, cannot.
            best, _ = self._try(qp.w, best)
        return best

    def _try(self, w: Floats, best: Progress) -> tuple[Progress, Cut]:
        cut = self._cut_at(w)
        if (objective := self._objective(w, cut)) < best.objective:
            best, self._best = Progress(w, objective, best.bound), (w, cut)
        return best, cut

    def _objective(self, w: Floats, cut: Cut) -> float:
        return 0.5 * float(w @ w) + self.C * max(0.0, cut.at(w))

    def _cut_at(self, w: Floats) -> Cut:
        cut = self.risk.cut(w)
        with np.errstate(over="ignore", invalid="ignore"):
            self.bundle.add(cut)
            magnitude = finite(self.bundle.magnitude(w))
        if self.risk.exact:
            self._check_argmax(w, cut, magnitude)
        return cut

    def _check_argmax(self, w: Floats, cut: Cut, magnitude: float) -> None:
        """An exact argmax gives the highest plane at its own point."""
        excess = self.bundle.at(w) - cut.at(w)
        if self._best is not None:
            best_w, best_cut = self._best
            excess = max(excess, cut.at(best_w) - best_cut.at(best_w))
            magnitude = max(magnitude, self.bundle.magnitude(best_w))
        if excess > ROUNDING * magnitude:
            raise ValueError(
                "the loss-augmented argmax is wrong: the truth, or outputs that it returned "
                f"for other weights, beat its answers by {excess:.3g} in all. Does it add the "
                "loss? Run check_problem to find the example, or set exact_argmax = False"
            )


def _has_narrowed(progress: Progress, gap: float) -> bool:
    return progress.objective - progress.bound < gap * (1 - 1e-6)
