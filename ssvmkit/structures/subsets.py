"""Any subset of the items."""

from typing import Any

from ssvmkit._ext.argmax.search import Search
from ssvmkit._ext.argmax.subsets import SubsetSearch
from ssvmkit._utils.validation import Codes, Ints
from ssvmkit.structures.base import Shape
from ssvmkit.structures.compiled import CompiledStructure, as_indices


class Subsets(CompiledStructure):
    """Any subset of m items. The scores have shape (m,), and an output is m zeros and ones."""

    def search(self, lengths: Ints, shape: Shape) -> Search:
        return SubsetSearch(lengths)

    def encode(self, y: Any) -> tuple[Codes, Shape]:
        code = as_indices(y, "a 0 or a 1 for each item")
        if (code > 1).any():
            raise ValueError(f"the output must be a 0 or a 1 for each item, got {y!r}")
        return code, code.shape
