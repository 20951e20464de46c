from typing import Any

import numpy as np
from numpy.typing import NDArray

def distinct_rows(
    values: NDArray[Any], columns: NDArray[Any] | None, starts: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.int32]] | None: ...
