"""How a check tells a student what is wrong."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np


class CheckFailed(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """Make Jupyter show the message alone: the check's own code is no help."""
        return [f"Not yet. {self}"]


def check(test: Callable[[Any], None]) -> Callable[[Any], None]:
    """Make a test of a student's function report a blank, and say so when it passes."""

    @functools.wraps(test)
    def run(answer: Any) -> None:
        try:
            test(answer)
        except NotImplementedError:
            raise CheckFailed(
                f"{answer.__name__} has a blank, or uses a function that has one. Replace "
                "`raise NotImplementedError` with your code, and run that cell again."
            ) from None
        print(f"{answer.__name__}: correct")

    return run


def require(condition: Any, message: str) -> None:
    if not condition:
        raise CheckFailed(message)


def expect(
    case: str, got: Any, wanted: Any, *mistakes: tuple[Any, str], tolerance: float = 1e-6
) -> None:
    """Compare an answer with the right one.

    Args:
        case: The input, and what was asked of it.
        got: The student's answer.
        wanted: The right answer.
        mistakes: What each likely mistake gives, and what to say about it.
        tolerance: The error allowed, both absolute and relative.
    """
    require(got is not None, f"{case}\nYou returned None. Is a `return` missing?")
    if _close(got, wanted, tolerance):
        return
    hints = [hint for value, hint in mistakes if _close(got, value, tolerance)]
    shapes = [np.asarray(value, dtype=object).shape for value in (wanted, got)]
    if not hints and shapes[0] != shapes[1]:
        hints = [f"The shape should be {shapes[0]}, and is {shapes[1]}."]
    lines = [case, f"  expected: {show(wanted)}", f"  you gave: {show(got)}", *hints]
    raise CheckFailed("\n".join(lines))


def two_values(result: Any, names: str) -> tuple[Any, Any]:
    require(
        isinstance(result, tuple) and len(result) == 2,
        f"Return two values, as in `return {names}`. You returned {result!r}.",
    )
    return result


def show(value: Any) -> str:
    try:
        text = np.array2string(
            np.asarray(value, dtype=float), separator=", ", formatter={"all": "{:.5g}".format}
        )
    except (TypeError, ValueError):
        return repr(value)
    return " ".join(text.split())


def _close(got: Any, wanted: Any, tolerance: float) -> bool:
    try:
        got = np.asarray(got, dtype=float)
    except (TypeError, ValueError):
        return False
    return got.shape == np.shape(wanted) and np.allclose(got, wanted, tolerance, tolerance)
