import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.argmax.window_scan import Scanner
from ssvmkit._ext.dna.sequences import Sequences

def best_windows(
    scanner: Scanner, sequences: Sequences, w: NDArray[np.float64], n_threads: int
) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...
