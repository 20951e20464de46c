from numpy.typing import ArrayLike

from ssvmkit._ext.dna import Sequences
from ssvmkit._ext.oracle import Oracle
from ssvmkit._ext.rows import Matrix
from ssvmkit._ext.window_scan import Scanner

NEGATIVE: int
NO_WINDOW: int

class MotifOracle(Oracle):
    def __init__(
        self,
        scanner: Scanner,
        sequences: Sequences,
        own: Matrix,
        n_weights: int,
        true_codes: ArrayLike | None,
    ) -> None: ...
