"""Imports run one way, and importing the learners loads nothing heavy."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "ssvmkit"
# Each layer, and those that it may import.
ALLOWED = {
    "_ext": set(),
    "_utils": {"_ext"},
    "losses": {"_utils", "_ext"},
    "problems": {"losses", "_utils", "_ext"},
    "self": {"losses", "_utils", "_ext"},
    "svm": {"problems", "_utils", "_ext"},
}


def imported_by(folder):
    sources = [p for suffix in ("py", "pyx", "pxd") for p in folder.rglob(f"*.{suffix}")]
    pattern = r"^\s*(?:from|c?import) ssvmkit(?:\.| import )(\w+)"
    return {name for p in sources for name in re.findall(pattern, p.read_text(), re.MULTILINE)}


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_imports_only_those_below_it(layer):
    imported = imported_by(PACKAGE / layer)
    assert layer in imported
    assert imported - {layer} <= ALLOWED[layer]


def test_the_learners_load_neither_matplotlib_nor_an_extra():
    program = (
        "import sys; from ssvmkit import LatentSSVM, SELF, StructuredSVM, losses, problems;"
        "problems.Motif, problems.Chain, losses.ZeroOne, losses.GraphEditDistance;"
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], cwd=PACKAGE.parent, capture_output=True, text=True
    ).stdout.split()
    assert "cvxopt" in loaded
    assert not {"matplotlib", "networkx", "dask", "distributed", "Bio", "pooch"} & set(loaded)
