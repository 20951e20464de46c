import numpy as np
from numpy.typing import NDArray

MAX_WIDTH: int
MAX_KMER: int
INSTRUCTION_SETS: tuple[str, ...]

class Scanner:
    width: int
    k: int
    scratch_bytes: int
    def __init__(
        self, width: int, both: bool, kmer_classes: NDArray[np.int32], skip_unknown: bool = True
    ) -> None: ...

def chosen_instruction_set() -> int: ...
