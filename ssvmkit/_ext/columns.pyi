import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def column_extremes(Y: _Floats) -> _Floats: ...
def centred_moments(Y: _Floats, centre: _Floats) -> _Floats: ...
