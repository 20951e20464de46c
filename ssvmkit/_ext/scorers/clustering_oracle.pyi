from typing import Any

from ssvmkit._ext.scorers.pairs import PairOracle

class ClusteringOracle(PairOracle):
    def __init__(self, X: Any, y: Any, wrong_link_cost: float) -> None: ...
