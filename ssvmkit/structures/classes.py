"""One of several classes."""

from typing import Any

import numpy as np

from ssvmkit._ext.argmax.search import ClassSearch, Search
from ssvmkit._utils.validation import Codes, Ints
from ssvmkit.structures.base import Shape
from ssvmkit.structures.compiled import CompiledStructure, as_indices, check_below
from ssvmkit.structures.scores import no_output


class Classes(CompiledStructure):
    """One of K classes. The scores have shape (K,), and an output is an index."""

    fixed_size = True

    def search(self, lengths: Ints, shape: Shape) -> Search:
        if not lengths.all():
            raise no_output(int(lengths.argmin()))
        return ClassSearch(lengths)

    def encode(self, y: Any) -> tuple[Codes, Shape]:
        code = as_indices(y, "one class", ndim=0)
        return code, (int(code[0]) + 1,)

    def outputs(self, codes: Codes, lengths: Ints, longest: int) -> Ints:
        return codes.astype(np.intp)

    def unpadded_output(self, y: Any, length: int) -> Any:
        return check_below(y, length)
