"""The table of cases is complete, and each case learns something."""

import inspect

import numpy as np
import pytest

from ssvmkit import losses, problems
from tests.bad_input.cases import CASES, having

BASES = {problems.Problem, problems.CompiledProblem, losses.Loss}


@pytest.mark.parametrize("package", [problems, losses])
def test_every_public_problem_and_loss_has_a_case(package):
    public = [getattr(package, name) for name in package.__all__]
    kinds = {kind for kind in public if inspect.isclass(kind) and issubclass(kind, tuple(BASES))}
    covered = {type(getattr(case.template, case.part)) for case in CASES}
    assert kinds - BASES
    assert not kinds - BASES - covered


@having()
def test_each_case_learns(case):
    assert np.isfinite(case.fitted.score(case.X, case.y))
    assert len({repr(getattr(y, "edges", y)) for y in case.predictions}) > 1
