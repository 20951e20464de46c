import numpy as np
from numpy.typing import NDArray

def footrule_ranks(
    marks: NDArray[np.float64], n_items: int, n_threads: int
) -> NDArray[np.float64]: ...
