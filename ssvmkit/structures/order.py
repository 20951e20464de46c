"""An order of the items."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ssvmkit._ext.argmax.order import OrderSearch, SortSearch
from ssvmkit._ext.argmax.search import Search
from ssvmkit._utils.validation import Codes, Floats, Ints, as_floats, check_flag
from ssvmkit.structures.base import Shape, square_shape
from ssvmkit.structures.compiled import CompiledStructure, within
from ssvmkit.structures.scores import as_batch


class Order(CompiledStructure):
    """An order of m items. An output is each item's rank, from 1 for the last to m for the first.

    A part is "item i comes before item j", and the scores have shape (m, m). That search is exact
    for up to 16 items. Scores of shape (m,) give all of item i's parts the same score, and are
    simply sorted.

    Args:
        pairwise: Whether the scores are for pairs. By default a square table is one example's
            pairs, unless `lengths` is given. Pass False if a batch of vectors may be square.
    """

    ndim = 2
    fixed_size = True

    def __init__(self, pairwise: bool | None = None) -> None:
        self.pairwise = pairwise

    @property
    def exact(self) -> bool:  # type: ignore[override]
        return self.pairwise is False

    def argmax(self, scores: ArrayLike, *, lengths: ArrayLike | None = None) -> Ints:
        """Return the best order of one example, or of each in a batch."""
        scores = as_floats("scores", scores)
        if self.pairwise is None:
            is_square = scores.ndim == 2 and scores.shape[0] == scores.shape[1]
            pairwise = scores.ndim > 2 or (is_square and np.ndim(lengths) == 0)  # type: ignore[arg-type]
        else:
            pairwise = check_flag("pairwise", self.pairwise)
        batch, is_single = as_batch(scores, 1 + pairwise)
        ranks = self.argmax_each(batch, None, lengths)
        return ranks[0] if is_single else ranks

    def score(self, y: Any, *scores: ArrayLike | None) -> float:
        table = as_floats("scores", scores[0])
        return super().score(y, np.tile(table[:, None], len(table)) if table.ndim == 1 else table)

    def search(self, lengths: Ints, shape: Shape) -> Search:
        return OrderSearch(lengths) if len(shape) == 2 else SortSearch(lengths)

    def length(self, shape: Shape) -> int:
        if shape[0] != shape[-1]:
            raise ValueError(f"the scores of an order's pairs must be square, got shape {shape}")
        return shape[0]

    def unpadded(self, scores: Floats, lengths: Ints) -> Floats:
        real = within(lengths, scores.shape[1])
        return scores[real if scores.ndim == 2 else real[:, :, None] & real[:, None, :]]

    def encode(self, y: Any) -> tuple[Codes, Shape]:
        values = as_floats("the output", y)
        if values.ndim != 1 or np.isnan(values).any() or len(np.unique(values)) < len(values):
            raise ValueError(
                f"the output must be a different number for each item, got {y!r}. "
                "problems.PairwiseRanking, and SELF without a structure, take ties"
            )
        return (values.argsort().argsort() + 1).astype(np.int32), (len(values),) * 2

    def shape_of(self, n_parts: int) -> Shape:
        return square_shape(n_parts)
