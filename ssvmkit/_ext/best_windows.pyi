import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.dna import Sequences
from ssvmkit._ext.window_scan import Scanner

def best_windows(
    scanner: Scanner, sequences: Sequences, w: NDArray[np.float64], n_threads: int
) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...
