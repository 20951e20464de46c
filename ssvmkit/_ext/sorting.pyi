import numpy as np
from numpy.typing import NDArray

def top_items(scores: NDArray[np.float64], k: int) -> NDArray[np.int32]: ...
