"""Which solver runs."""

import numpy as np

from ssvmkit._validation import check_option
from ssvmkit.svm.cutting_plane import CuttingPlane
from ssvmkit.svm.frank_wolfe import FrankWolfe
from ssvmkit.svm.risk import Risk
from ssvmkit.svm.solver import Solver


def check_solver(name: str) -> None:
    check_option("solver", name, ["auto", "cutting-plane", "frank-wolfe"])


def make_solver(name: str, risk: Risk, C: float, rng: np.random.Generator) -> Solver:
    if name == "frank-wolfe" or (name == "auto" and risk.n_weights > 300):
        return FrankWolfe(risk, C, rng)
    return CuttingPlane(risk, C)
