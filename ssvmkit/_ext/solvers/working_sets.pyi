from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.oracle import Oracle
from ssvmkit._ext.solvers.blocks import Blocks

class WorkingSets(Blocks):
    missed: int
    def __init__(
        self,
        oracle: Oracle,
        masses: NDArray[np.float64],
        n_threads: int,
        seed: int,
        trusted: bool,
        reserve: Callable[[int], None],
    ) -> None: ...
    def codes(self) -> NDArray[np.int32]: ...
