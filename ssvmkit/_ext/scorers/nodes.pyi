from ssvmkit._ext.argmax.search import Search
from ssvmkit._ext.rows import Matrix
from ssvmkit._ext.scorers.parts import Bias, PartsOracle, Truth

class NodeScorer(PartsOracle):
    def __init__(
        self,
        search: Search,
        truth: Truth | None,
        bias: Bias,
        nodes: Matrix,
        n_states: int,
        has_ends: bool,
    ) -> None: ...
