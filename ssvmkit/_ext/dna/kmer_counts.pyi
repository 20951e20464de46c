import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.dna.sequences import Sequences

def count_words(
    sequences: Sequences, classes: NDArray[np.int32], weights: NDArray[np.float64]
) -> NDArray[np.float64]: ...
def fill_composition(
    sequences: Sequences,
    complements: NDArray[np.int32],
    skews: NDArray[np.float64],
    scale: float,
    table: NDArray[np.float64],
    n_threads: int,
) -> None: ...
