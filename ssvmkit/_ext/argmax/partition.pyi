import numpy as np
from numpy.typing import NDArray

def count_pair_errors(
    truth: NDArray[np.int32], clusters: NDArray[np.int32], wrong_link_cost: float = 1
) -> NDArray[np.float64]: ...
def cluster_rows(
    scores: NDArray[np.float64],
    n: int,
    starts: NDArray[np.int32] | None = None,
    n_threads: int = 1,
) -> NDArray[np.int32]: ...
