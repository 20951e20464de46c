import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.dna.sequences import Sequences

def background_logs(
    sequences: Sequences,
    transitions: NDArray[np.float64],
    frequencies: NDArray[np.float64],
    n_threads: int,
) -> NDArray[np.float32]: ...
