from typing import Any

import numpy as np
from numpy.typing import NDArray

def compress(matrix: NDArray[np.float64], largest_share: float = 1) -> Any: ...
