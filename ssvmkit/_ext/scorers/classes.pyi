from ssvmkit._ext.argmax.search import Search
from ssvmkit._ext.rows import Matrix
from ssvmkit._ext.scorers.parts import Bias, PartsOracle, Truth

class ClassScorer(PartsOracle):
    def __init__(self, search: Search, truth: Truth | None, bias: Bias, X: Matrix) -> None: ...
    def is_worth_transposing(self) -> bool: ...
