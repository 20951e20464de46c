from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.rows import Matrix
from ssvmkit._ext.scorers.labelling import LabellingOracle

class GraphOracle(LabellingOracle):
    def __init__(
        self,
        nodes: Matrix,
        graphs: Any,
        state_labels: NDArray[np.int32],
        truth: Any,
        slots: NDArray[np.int64],
        max_sweeps: int,
    ) -> None: ...
