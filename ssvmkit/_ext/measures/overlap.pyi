import numpy as np
from numpy.typing import NDArray

def number_in_order(ids: NDArray[np.int64]) -> NDArray[np.int32] | None: ...
def count_overlap(
    key: NDArray[np.int32], response: NDArray[np.int32], n_repeats: int
) -> NDArray[np.float64]: ...
