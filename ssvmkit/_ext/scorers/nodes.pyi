from ssvmkit._ext.argmax.search import Search
from ssvmkit._ext.rows import Matrix
from ssvmkit._ext.scorers.parts import PartsOracle, Truth

class NodeScorer(PartsOracle):
    def __init__(
        self, search: Search, truth: Truth | None, nodes: Matrix, n_states: int
    ) -> None: ...
