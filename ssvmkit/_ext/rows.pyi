from typing import Any

import numpy as np
from numpy.typing import NDArray

class Matrix:
    def __init__(self, matrix: Any) -> None: ...
    def squared_lengths(self) -> NDArray[np.float64]: ...
