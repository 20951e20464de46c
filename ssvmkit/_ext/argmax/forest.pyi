from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.scorers.pairs import PairOracle

class ForestOracle(PairOracle):
    def __init__(self, X: Any, y: Any, wrong_link_cost: float) -> None: ...

def forest_loss(
    truth: NDArray[np.int32], links: NDArray[np.int32], wrong_link_cost: float
) -> float: ...
def spanning_forest(
    n_items: int, edges: NDArray[np.int32], scores: NDArray[np.float64]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
