from ssvmkit._ext.argmax.search import Search
from ssvmkit._ext.rows import Matrix
from ssvmkit._ext.scorers.parts import PartsOracle, Truth

class ClassScorer(PartsOracle):
    def __init__(
        self, search: Search, truth: Truth | None, X: Matrix, constant: float = 0
    ) -> None: ...
    def is_worth_transposing(self) -> bool: ...
