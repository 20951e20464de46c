from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

def number_in_order(ids: NDArray[np.int64]) -> NDArray[np.int32] | None: ...
def count_overlap(
    key: NDArray[np.int32],
    response: NDArray[np.int32],
    best_matching: Callable[[int, int, Any, Any], list[float]],
) -> NDArray[np.float64]: ...
