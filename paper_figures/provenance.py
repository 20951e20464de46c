"""What a result depends on, besides its data and settings: the code and the libraries."""

import functools
import hashlib
import platform
from collections.abc import Iterable
from importlib import machinery, metadata
from pathlib import Path

import ssvmkit
from paper_figures.experiments import NAMES, experiment

HERE = Path(__file__).parent
TOOLKIT = Path(ssvmkit.__file__).parent
LIBRARIES = ("numpy", "scipy", "scikit-learn", "cvxopt", "joblib", "pandas")


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), "ssvmkit": ssvmkit.__version__, **libraries}


@functools.cache
def source_digest(name: str) -> str:
    """Hash the toolkit's and this package's Python files, but for the other experiments."""
    others = {Path(str(experiment(other).__file__)) for other in NAMES if other != name}
    return _digest([*sorted(TOOLKIT.rglob("*.py")), *sorted(set(HERE.rglob("*.py")) - others)])


@functools.cache
def kernel_digest() -> str:
    """Hash the compiled kernels, which differ from machine to machine."""
    return _digest(sorted(TOOLKIT.rglob(f"*{machinery.EXTENSION_SUFFIXES[-1]}")))


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]
