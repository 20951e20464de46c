from typing import Any

import numpy as np
from numpy.typing import NDArray

def weighted_sums(
    alpha: NDArray[np.float64], targets: Any, n_threads: int
) -> NDArray[np.float64]: ...
