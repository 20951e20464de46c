"""The values of gamma and lam to choose from."""

import numbers
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances, manhattan_distances
from sklearn.utils.extmath import row_norms

from ssvmkit._utils.kernels import Kernel
from ssvmkit._utils.sparse import short_indices
from ssvmkit._utils.threads import blas_threads
from ssvmkit._utils.validation import Floats, Ints, check_positive, is_auto

PROBE_ROWS = 100
NEIGHBOUR = 5
COARSE_GAMMAS = 6
FINEST_RATIO = 2.1
EXTENSIONS = 3
# Ridges as powers of ten of the largest eigenvalue. The upper ones matter most on noisy data.
RIDGE_EXPONENTS = np.r_[1, 0:-6:-0.5, -6:-12:-1]


def check_grid(name: str, value: Any) -> list[float] | None:
    """Return the values to choose from, or None for "auto"."""
    if is_auto(value):
        return None
    if isinstance(value, numbers.Real):
        return [check_positive(name, value)]
    if isinstance(value, str) or np.ndim(value) != 1 or not len(value):
        raise ValueError(f"{name} must be a number, a sequence of numbers or 'auto', got {value!r}")
    return list(dict.fromkeys(check_positive(name, each) for each in value))


def gamma_range(kernel: Kernel, X: Any, rows: Ints) -> tuple[float, float]:
    """Return gammas from one that spans all the data to one that spans a few neighbours."""
    points = X[rows].astype(np.float64)
    if kernel.function in ("poly", "polynomial", "sigmoid"):
        size = float(row_norms(points, squared=True).mean()) or 1
        return 0.25 / size, 4 / size
    distances = _distances(kernel, points[:PROBE_ROWS], points)
    if not np.isfinite(distances).all():
        raise ValueError("distances between the inputs overflow: scale the data")
    # Repeated inputs say nothing about the scale.
    distances[distances <= 0] = np.inf
    if not np.isfinite(distances).any():
        return 1.0, 1.0
    typical = float(np.median(distances[np.isfinite(distances)]))
    nearest = np.sort(distances, axis=1)[:, min(NEIGHBOUR, len(rows) // 10)]
    return 0.25 / typical, max(4 / typical, 1 / float(np.median(nearest)))


def _distances(kernel: Kernel, probes: Any, points: Any) -> Floats:
    """Return the d of a kernel exp(-gamma d)."""
    if kernel.function == "chi2":
        return -Kernel("additive_chi2").evaluate(probes, points, None)
    if kernel.function == "laplacian":
        with blas_threads(1):  # which keeps scikit-learn's OpenMP from hanging a forked child
            return manhattan_distances(short_indices(probes), short_indices(points))
    if isinstance(points, np.ndarray):
        centre = np.median(probes, axis=0)
        probes, points = probes - centre, points - centre
    distances = euclidean_distances(probes, points, squared=True)
    distances[distances < 1e-12 * np.median(distances)] = 0
    return distances


def search_gammas(low: float, high: float, best: Callable[[], float]) -> Iterator[float]:
    """Yield a coarse grid, go on past an end while it is the `best` so far, then close in."""
    count = min(COARSE_GAMMAS, 1 + int(np.ceil(np.log(high / low) / np.log(4.01))))
    grid = np.geomspace(low, high, count).tolist()
    # From the middle outwards: a good early setting cuts the others short.
    yield from sorted(grid, key=lambda gamma: abs(grid.index(gamma) - count // 2))
    if count == 1:
        return
    ratio = grid[1] / grid[0]
    for _ in range(EXTENSIONS):
        if best() in (min(grid), max(grid)):
            grid.append(best() * ratio if best() == max(grid) else best() / ratio)
            yield grid[-1]
    while ratio > FINEST_RATIO:
        ratio, centre = ratio**0.5, best()
        yield from (centre / ratio, centre * ratio)


def ridge_grid(eigenvalues: Floats, share: float) -> Floats:
    """Return ridges from one that flattens the fit to one that no longer changes it.

    `share` is the part of the data that gave the eigenvalues: the whole has larger ones, beside
    which the smallest ridges would be lost in rounding.
    """
    ridges = (abs(eigenvalues).max() or 1.0) * 10.0**RIDGE_EXPONENTS
    return ridges[ridges >= max(abs(eigenvalues).min() / 100, ridges[-1] / share)]
