import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.oracle import Oracle
from ssvmkit._ext.rows import Matrix
from ssvmkit._ext.solvers.blocks import Blocks

class ClassBlocks(Blocks):
    def __init__(
        self, oracle: Oracle, X: Matrix, masses: NDArray[np.float64], n_threads: int, seed: int
    ) -> None: ...
