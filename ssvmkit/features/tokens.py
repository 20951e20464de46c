"""scikit-learn's vectorisers and scalers, applied to the tokens of sequences."""

import itertools
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from ssvmkit._utils.validation import as_examples, count_examples


class PerToken(TransformerMixin, BaseEstimator):
    """Turn sequences of tokens into the X of `problems.Chain`, one matrix per sequence.

    The transformer sees the tokens of all the sequences as its samples. In a `Pipeline`,
    cross-validation then splits by sequence, and learns the vocabulary within each fold.

    Args:
        transformer: Such as `DictVectorizer()`, `FeatureHasher()` or `StandardScaler()`. A token
            is whatever it takes as one sample. It gets no y.

    Attributes:
        transformer_: The fitted copy.
    """

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer

    def fit(self, X: Any, y: Any = None) -> Self:
        self.transformer_ = clone(self.transformer).fit(_joined(X)[0])
        return self

    def fit_transform(self, X: Any, y: Any = None) -> list[Any]:
        tokens, sizes = _joined(X)
        self.transformer_ = clone(self.transformer)
        return _split(self.transformer_.fit_transform(tokens), sizes)

    def transform(self, X: Any) -> list[Any]:
        check_is_fitted(self)
        tokens, sizes = _joined(X)
        return _split(self.transformer_.transform(tokens), sizes)


def _joined(X: Any) -> tuple[Any, list[int]]:
    sequences = [as_examples(f"example {i}", x) for i, x in enumerate(as_examples("X", X))]
    sizes = [count_examples(x) for x in sequences]
    filled = list(itertools.compress(sequences, sizes))
    if not filled:
        raise ValueError("X has no tokens: expected at least one")
    if any(map(sparse.issparse, filled)):
        return sparse.vstack([sparse.csr_array(x) for x in filled], format="csr"), sizes
    if all(isinstance(x, np.ndarray) for x in filled):
        return np.concatenate(filled), sizes
    return list(itertools.chain.from_iterable(filled)), sizes


def _split(rows: Any, sizes: list[int]) -> list[Any]:
    rows = as_examples("the transformer's result", rows)
    if count_examples(rows) != sum(sizes):
        raise ValueError(
            f"the transformer must give one row for each of {sum(sizes)} tokens, "
            f"got {count_examples(rows)}"
        )
    return [rows[a:b] for a, b in itertools.pairwise([0, *itertools.accumulate(sizes)])]
