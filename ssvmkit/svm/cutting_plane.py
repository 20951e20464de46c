"""The one-slack cutting-plane method (Joachims, Finley and Yu 2009), stabilised."""

from collections.abc import Iterator

from ssvmkit._validation import Floats
from ssvmkit.svm.bundle import Bundle
from ssvmkit.svm.qp import solve_qp
from ssvmkit.svm.risk import Risk
from ssvmkit.svm.solver import Progress


class CuttingPlane:
    def __init__(self, risk: Risk, C: float) -> None:
        self.risk, self.C = risk, C
        self.bundle = Bundle(risk.n_weights)

    def iterate(self, w: Floats, tol: float) -> Iterator[Progress]:
        bundle = self.bundle
        best = Progress(w, self._cut_at(w), 0.0)
        yield best
        while True:
            gram = bundle.slopes @ bundle.slopes.T
            accuracy = 0.1 * (best.objective - best.bound)
            qp = solve_qp(bundle.losses, bundle.slopes, gram, self.C, best.objective, accuracy)
            bundle.prune(qp.multipliers)
            best = best._replace(bound=max(best.bound, qp.bound))
            before = bundle.at(qp.w)
            for step in 0.2, 1.0:
                w = best.w + step * (qp.w - best.w)
                if (objective := self._cut_at(w)) < best.objective:
                    best = Progress(w, objective, best.bound)
                if bundle.at(qp.w) > before:
                    break
            yield best

    def shift_truth(self, change: Floats) -> None:
        self.bundle.slopes -= change

    def _cut_at(self, w: Floats) -> float:
        cut = self.risk.cut(w)
        self.bundle.add(cut)
        return 0.5 * float(w @ w) + self.C * max(0.0, cut.at(w))
