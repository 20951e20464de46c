import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def gain_terms(alpha: _Floats, Y: _Floats, P: _Floats, n_threads: int) -> _Floats: ...
def chi_squared_table(A: _Floats, B: _Floats, n_threads: int) -> _Floats: ...
