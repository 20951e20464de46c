"""Checks that every learner, problem and loss shares. Each error names what came."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Codes = NDArray[np.int32]
Seed = int | np.random.Generator | np.random.RandomState | None


class TooLargeError(MemoryError, ValueError):
    """The work was refused beforehand, because it cannot fit in memory."""


def require_memory(n_bytes: float, work: str, remedy: str) -> None:
    """Refuse `work` if it needs more memory than is free."""
    if n_bytes > 2**26 and n_bytes > (free := psutil.virtual_memory().available):
        raise TooLargeError(
            f"{work} needs {n_bytes / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB is free: "
            f"{remedy}"
        )


def check_integer(name: str, value: Any, low: int = 1, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    if not low <= int(value) <= high:
        limits = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be {limits}, got {value!r}")
    return int(value)


def check_positive(name: str, value: Any, allow_zero: bool = False) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    number = float(value)
    if not math.isfinite(number) or number < 0 or (number == 0 and not allow_zero):
        kind = "at least 0" if allow_zero else "above 0"
        raise ValueError(f"{name} must be finite and {kind}, got {value!r}")
    return number


def check_option(name: str, value: Any, options: Sequence[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in options:
        raise ValueError(f"{name} must be one of {list(options)}, got {value!r}")


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def make_rng(random_state: Seed) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        check_integer("random_state", random_state, low=0)
    return np.random.default_rng(random_state)


def as_examples(name: str, values: Any) -> Any:
    """Return `values` in a form whose `[i]` is example i, whatever index pandas gave it."""
    if sparse.issparse(values):
        return values.tocsr()
    if isinstance(values, str | bytes | Mapping | Set):
        raise TypeError(
            f"{name} must be a list with one entry per example, got one {type(values).__name__}"
        )
    if hasattr(values, "__array__"):
        values = np.asarray(values)
        if values.ndim:
            return values
    elif hasattr(values, "__len__") and hasattr(values, "__getitem__"):
        return values
    elif isinstance(values, Iterable):
        return list(values)
    raise TypeError(f"{name} must be a list with one entry per example, got {values!r}")


def count_examples(values: Any) -> int:
    return values.shape[0] if sparse.issparse(values) else len(values)


def check_same_count(X: Any, y: Any, names: tuple[str, str] = ("X", "y")) -> int:
    n_inputs, n_outputs = count_examples(X), count_examples(y)
    if n_inputs != n_outputs:
        raise ValueError(
            f"inconsistent numbers of samples: {names[0]} has {n_inputs} examples "
            f"and {names[1]} has {n_outputs}"
        )
    return n_inputs


def check_sample_weight(sample_weight: Any, n_examples: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_examples)
    weights = np.array(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_examples, weights)
    if weights.shape != (n_examples,):
        raise ValueError(f"sample_weight must have shape ({n_examples},), got {weights.shape}")
    if (bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
        raise ValueError(
            f"sample_weight must be finite and not negative: example {bad[0]} has {weights[bad[0]]}"
        )
    if not weights.any():
        raise ValueError("sample_weight must have a weight above zero, but all are zero")
    return weights


def object_array(items: Iterable[Any]) -> NDArray[np.object_]:
    """Return a 1-D array of the items, even where they have equal lengths."""
    return np.fromiter(items, dtype=object)
