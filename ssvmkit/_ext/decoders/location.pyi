import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def pinball_minima(alpha: _Floats, y: _Floats, quantile: float, n_threads: int) -> _Floats: ...
def huber_minima(alpha: _Floats, y: _Floats, delta: float, n_threads: int) -> _Floats: ...
def cauchy_curvatures(alpha: _Floats, y: _Floats, n_threads: int) -> _Floats: ...
def cauchy_minima(
    alpha: _Floats,
    y: _Floats,
    knots: _Floats,
    risks: _Floats,
    floors: _Floats,
    n_threads: int,
) -> _Floats: ...
