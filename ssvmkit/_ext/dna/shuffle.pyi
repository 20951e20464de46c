import numpy as np
from numpy.typing import NDArray

def shuffle_sequences(
    text: bytes | NDArray[np.uint8],
    offsets: NDArray[np.int64],
    seeds: NDArray[np.uint64],
    n_copies: int,
    n_threads: int,
) -> NDArray[np.uint8]: ...
