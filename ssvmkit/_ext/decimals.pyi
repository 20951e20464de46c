import numpy as np
from numpy.typing import NDArray

def format_pairs(indices: NDArray[np.int64], values: NDArray[np.float64]) -> str: ...
