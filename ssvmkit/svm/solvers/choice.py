"""Which solver runs. docs/solvers.md has the measurements behind the rule."""

import numpy as np
from scipy import sparse

from ssvmkit._utils.validation import check_option
from ssvmkit.svm.python_risk import PythonRisk
from ssvmkit.svm.risk import CompiledRisk, Risk
from ssvmkit.svm.solvers.alternating import Alternating
from ssvmkit.svm.solvers.base import Solver
from ssvmkit.svm.solvers.cutting_plane import CuttingPlane
from ssvmkit.svm.solvers.frank_wolfe import FrankWolfe

# Frank-Wolfe caches more outputs the more parts they have, and the cutting plane needs more
# cuts the more weights there are. They break even near this ratio.
WEIGHTS_PER_PART = 120
# In Python the argmaxes take the time, and from this many weights Frank-Wolfe needs fewer.
PYTHON_WEIGHTS = 50
# Past this many weights, the cutting plane's dense cuts cost more than anything else.
MANY_WEIGHTS = 100_000
# The most non-zero feature values, over all the truths of a Python problem, worth caching.
MAX_CACHED_VALUES = 2**25
# Rough costs, in Frank-Wolfe visits to one part of one example. They only share out the turns.
VISITS_PER_PYTHON_ARGMAX = 100
VISITS_PER_CUT = 30
MOST_CUTS = 500


def check_solver(name: str) -> None:
    check_option("solver", name, ["auto", "cutting-plane", "frank-wolfe"])


def make_solver(name: str, risk: Risk, C: float, rng: np.random.Generator) -> Solver:
    if name == "cutting-plane" or (name == "auto" and not _suits_frank_wolfe(risk)):
        return CuttingPlane(risk, C, warm=name == "auto")
    if name == "frank-wolfe" or risk.n_weights > MANY_WEIGHTS:
        return FrankWolfe(risk, C, rng)
    qp_visits = VISITS_PER_CUT * min(risk.n_weights, MOST_CUTS)
    if isinstance(risk, CompiledRisk):
        n_parts = max(1, int(risk.oracle.code_starts[-1]))
        return Alternating(risk, C, rng, pass_cost=1, qp_cost=qp_visits / n_parts)
    assert isinstance(risk, PythonRisk)
    return Alternating(risk, C, rng, VISITS_PER_PYTHON_ARGMAX, qp_visits / len(risk.examples))


def _suits_frank_wolfe(risk: Risk) -> bool:
    if isinstance(risk, CompiledRisk):
        n_parts = risk.oracle.code_starts[-1] / risk.oracle.n_examples
        if risk.n_weights >= min(WEIGHTS_PER_PART * n_parts, MANY_WEIGHTS):
            return True
        # A problem with blocks of its own solves each exactly, however many parts it has.
        return risk.oracle.blocks(risk.sample_weight, 1, 0) is not None
    assert isinstance(risk, PythonRisk)
    examples = list(risk.examples)
    sample = map(risk.true_feature, examples[:: 1 + len(examples) // 10])
    sizes = [f.nnz if sparse.issparse(f) else np.count_nonzero(f) for f in sample]
    return risk.n_weights >= PYTHON_WEIGHTS and np.mean(sizes) * len(examples) < MAX_CACHED_VALUES
