import numpy as np
from numpy.typing import ArrayLike, NDArray

from ssvmkit._ext.solvers.blocks import Blocks

class Oracle:
    n_examples: int
    n_weights: int
    longest_code: int
    scratch_bytes: int
    code_starts: NDArray[np.int64]
    true_codes: NDArray[np.int32]
    def __init__(
        self,
        n_weights: int,
        code_sizes: ArrayLike,
        true_codes: ArrayLike | None,
        scratch_bytes: int = 0,
    ) -> None: ...
    def blocks(self, masses: NDArray[np.float64], n_threads: int, seed: int) -> Blocks | None: ...
