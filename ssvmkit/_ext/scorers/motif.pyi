from numpy.typing import ArrayLike

from ssvmkit._ext.argmax.window_scan import Scanner
from ssvmkit._ext.dna.sequences import Sequences
from ssvmkit._ext.oracle import Oracle
from ssvmkit._ext.rows import Matrix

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
