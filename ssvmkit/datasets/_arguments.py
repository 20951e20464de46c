"""Checks of the generators' arguments."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvmkit._utils.validation import check_integer, check_positive

# One size for every example, or the least and the greatest.
Size = int | tuple[int, int]


def draw_sizes(
    name: str, size: Size, n_examples: int, rng: np.random.Generator, low: int = 1
) -> NDArray[np.int64]:
    bounds = size if isinstance(size, tuple | list) else (size, size)
    if len(bounds) != 2:
        raise ValueError(f"{name} must be an integer or (least, greatest), got {size!r}")
    least = check_integer(name, bounds[0], low)
    return rng.integers(least, check_integer(name, bounds[1], least), n_examples, endpoint=True)


def check_sizes(**counts: Any) -> None:
    for name, count in counts.items():
        check_integer(name, count)


def check_fractions(**fractions: Any) -> None:
    for name, fraction in fractions.items():
        if check_positive(name, fraction, allow_zero=True) > 1:
            raise ValueError(f"{name} must be from 0 to 1, got {fraction!r}")


def check_noise(noise: Any) -> None:
    check_positive("noise", noise, allow_zero=True)
