import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.oracle import Oracle
from ssvmkit._ext.rows import Matrix

class MulticlassOracle(Oracle):
    def __init__(
        self,
        X: Matrix,
        n_classes: int,
        n_states: int,
        costs: NDArray[np.float64] | None,
        true_codes: NDArray[np.int32] | None,
    ) -> None: ...
    def scores(self, w: NDArray[np.float64]) -> NDArray[np.float64]: ...
    def is_worth_transposing(self) -> bool: ...
