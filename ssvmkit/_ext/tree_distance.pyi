import numpy as np
from numpy.typing import NDArray

def compare_trees(
    packed: NDArray[np.int32],
    offsets: NDArray[np.intp],
    first: NDArray[np.intp],
    second: NDArray[np.intp],
    n_threads: int,
) -> NDArray[np.float64]: ...
