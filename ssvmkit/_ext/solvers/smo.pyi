import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def solve_by_smo(
    gram: _Floats, losses: _Floats, multipliers: _Floats, C: float, accuracy: float
) -> bool: ...
