import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.oracle import Oracle
from ssvmkit._ext.rows import Matrix

MAX_EXACT_LABELS: int

class MultilabelOracle(Oracle):
    def __init__(
        self,
        X: Matrix,
        n: int,
        edges: NDArray[np.int32],
        has_intercept: bool,
        constant: float,
        truth: NDArray[np.int32] | None,
    ) -> None: ...
