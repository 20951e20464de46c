import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.dna.sequences import Sequences

def mask_repeats(sequences: Sequences, shortest: int) -> NDArray[np.uint8]: ...
