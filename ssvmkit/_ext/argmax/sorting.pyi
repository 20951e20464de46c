import numpy as np
from numpy.typing import NDArray

def top_items(scores: NDArray[np.float64], k: int) -> NDArray[np.int32]: ...
def rank_items(
    scores: NDArray[np.float64], wanted: NDArray[np.uint8], n_threads: int = 1
) -> NDArray[np.float64]: ...
