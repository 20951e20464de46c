"""A fixed number of the items."""

from typing import Any

import numpy as np

from ssvmkit._ext.argmax.search import Search
from ssvmkit._ext.argmax.sorting import TopKSearch
from ssvmkit._utils.validation import Codes, Ints, check_integer
from ssvmkit.structures.base import Shape
from ssvmkit.structures.compiled import CompiledStructure, as_indices, check_below


class TopK(CompiledStructure):
    """k of m items. The scores have shape (m,), and an output is k indices, best first."""

    fixed_size = True

    def __init__(self, k: int) -> None:
        self.k = k

    def search(self, lengths: Ints, shape: Shape) -> Search:
        if (short := np.flatnonzero(lengths < check_integer("k", self.k))).size:
            raise ValueError(
                f"example {short[0]} has {lengths[short[0]]} items, and so no top k={self.k}"
            )
        return TopKSearch(lengths, self.k)

    def encode(self, y: Any) -> tuple[Codes, Shape]:
        code = as_indices(y, f"k={self.k} items")
        if not len(code) == len(np.unique(code)) == check_integer("k", self.k):
            raise ValueError(f"the output must be k={self.k} different items, got {y!r}")
        return code, (int(code.max()) + 1,)

    def outputs(self, codes: Codes, lengths: Ints, longest: int) -> Ints:
        return codes.astype(np.intp).reshape(-1, self.k)

    def unpadded_output(self, y: Any, length: int) -> Any:
        return check_below(y, length)
