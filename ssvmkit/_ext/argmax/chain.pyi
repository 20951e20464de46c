from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.scorers.labelling import LabellingOracle

class ChainOracle(LabellingOracle):
    def __init__(
        self, tokens: Any, sizes: NDArray[np.int64], state_labels: NDArray[np.int32], truth: Any
    ) -> None: ...
    def k_best(
        self, w: NDArray[np.float64], k: int
    ) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...
