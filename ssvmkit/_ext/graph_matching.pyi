import numpy as np
from numpy.typing import NDArray

MAX_NODES: int

def compare_graphs(
    packed: NDArray[np.int32],
    offsets: NDArray[np.intp],
    first: NDArray[np.intp],
    second: NDArray[np.intp],
    directed: bool,
    common: bool,
    n_threads: int,
) -> NDArray[np.float64]: ...
