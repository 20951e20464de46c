import numpy as np
from numpy.typing import NDArray

class Layout:
    edge_arcs: NDArray[np.int32]
    n_links: int
    most_links: int
    has_loops: bool
    def __init__(self, node_starts: NDArray[np.integer], edges: NDArray[np.int32]) -> None: ...
