import numpy as np
from numpy.typing import NDArray

def shuffle_sequences(
    text: bytes,
    offsets: NDArray[np.int64],
    seeds: NDArray[np.uint64],
    n_copies: int,
    n_threads: int,
) -> NDArray[np.uint8]: ...
