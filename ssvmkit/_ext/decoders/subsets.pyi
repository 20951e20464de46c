import numpy as np
from numpy.typing import NDArray

def best_f1_subsets(
    estimates: NDArray[np.float64],
    item: NDArray[np.intp],
    size: NDArray[np.intp],
    n_items: int,
    n_threads: int,
) -> NDArray[np.uint8]: ...
def improve_overlap(
    alpha: NDArray[np.float64],
    offsets: NDArray[np.intp],
    items: NDArray[np.intp],
    weights: NDArray[np.float64],
    chosen: NDArray[np.uint8],
    n_threads: int,
) -> None: ...
