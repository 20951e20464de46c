from typing import Any

import numpy as np
from numpy.typing import NDArray

def row_scores(
    matrices: list[Any], w: NDArray[np.float64], n_threads: int
) -> NDArray[np.float64] | None: ...
