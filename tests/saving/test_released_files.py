"""Files that earlier releases wrote still load. If one does not, mend the reader, not the file."""

import json

import numpy as np
import pytest
from sklearn.base import clone

from ssvmkit import SELF, load, losses, problems, save
from tests.saving.compare import approximately
from tests.saving.samples import FOLDER, SAMPLES, answers

FILES = sorted(FOLDER.glob("*.ssvm"))
EVERY_VERSION = sorted(FOLDER.parent.glob("version*/*.ssvm"))


@pytest.mark.parametrize("path", EVERY_VERSION, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_file_gives_the_answers_that_its_model_gave(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    found = answers(load(path), path.stem)  # It may have gained methods.
    assert {name: found[name] for name in expected} == approximately(expected)


@pytest.mark.parametrize("path", FOLDER.parent.glob("version1/svm-*.ssvm"), ids=lambda p: p.stem)
@pytest.mark.filterwarnings("ignore:the model does no better")
def test_an_svm_of_version_1_is_refitted_to_its_own_objective_and_saved_again(path, tmp_path):
    model = load(path)
    save(model, tmp_path / "again")
    assert answers(load(tmp_path / "again"), path.stem) == answers(model, path.stem)
    refitted = clone(model).fit(*SAMPLES[path.stem][1:])
    assert np.array_equal(refitted.intercept_ == 0, model.intercept_ == 0)
    if not model.problem.has_latents:
        assert refitted.objective_ == pytest.approx(model.objective_, rel=2 * model.tol)


def test_every_built_in_problem_and_loss_has_a_file():
    public = [getattr(module, name) for module in (problems, losses) for name in module.__all__]
    built_in = {
        kind
        for kind in public
        if isinstance(kind, type) and issubclass(kind, problems.Problem | losses.Loss)
    }
    for_users = {problems.Problem, problems.CompiledProblem, losses.Loss, losses.FunctionLoss}
    models = [load(path) for path in FILES if path.stem != "motif-finder"]
    saved = {type(m.loss_ if isinstance(m, SELF) else m.problem_) for m in models}
    assert saved == built_in - for_users, "add it to ssvmkit/saving and to samples.py"
    assert {path.stem for path in FILES} == set(SAMPLES), "run python -m tests.saving.samples"


def test_every_form_of_regression_has_a_file():
    ridges = {path.stem: load(path).ridge_ for path in FILES if path.stem.startswith("form")}
    assert ridges["form-unsolved"].coef is None
    assert not ridges["form-indefinite"].solver.is_cholesky
    assert ridges["form-precomputed"].solver.is_cholesky
    assert ridges["form-linear"].features.basis is None
    assert ridges["form-nystroem"].features.after is not None
    assert ridges["form-nystroem-whitened"].features.before is not None
