from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.dna.sequences import Sequences

class SiteScan:
    n_chunks: int
    def __init__(
        self,
        sequences: Sequences,
        deficits: Sequence[NDArray[np.int32]],
        slacks: Sequence[int],
        both: Sequence[bool],
        n_threads: int,
    ) -> None: ...
    def sites(self, first_chunk: int, n_chunks: int) -> NDArray[np.int32]: ...

def deficit_chances(
    deficits: NDArray[np.int32], background: NDArray[np.float64]
) -> NDArray[np.float64]: ...
def spell_sites(
    sequences: Sequences, sites: NDArray[np.int32], widths: list[int], alphabets: list[bytes]
) -> NDArray[np.object_]: ...
