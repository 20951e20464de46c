"""Comparing two models, or two answers, all the way down."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ssvmkit.self.factorization import Factorization


def assert_same(a, b, where="model"):
    """Types, values and the attributes of objects are exactly equal."""
    assert type(a) is type(b), where
    if isinstance(a, np.ndarray | np.generic) and a.dtype != object:
        np.testing.assert_array_equal(a, b, where, strict=True)
    elif isinstance(a, np.ndarray):
        assert_same(a.tolist(), b.tolist(), where)
    elif sparse.issparse(a):
        assert_same(a.toarray(), b.toarray(), where)
    elif isinstance(a, pd.DataFrame):
        pd.testing.assert_frame_equal(a, b)
    elif isinstance(a, nx.Graph):
        assert nx.utils.graphs_equal(a, b), where
        assert list(a) == list(b), where
    elif isinstance(a, dict):
        assert a.keys() == b.keys(), where
        for name in a:
            assert_same(a[name], b[name], f"{where}.{name}")
    elif isinstance(a, list | tuple):
        assert len(a) == len(b), where
        for index, pair in enumerate(zip(a, b, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif isinstance(a, Factorization) and a.is_cholesky and b.is_cholesky:
        assert_same(np.triu(a.matrix), np.triu(b.matrix), where)  # the rest is unused
    elif hasattr(a, "__dict__"):
        assert_same(vars(a), vars(b), where)
    else:
        assert a == b or (a != a and b != b), where


def approximately(expected):
    """Wrap each float of JSON data, to allow for another machine's rounding."""
    if isinstance(expected, dict):
        return {name: approximately(value) for name, value in expected.items()}
    if isinstance(expected, list):
        return list(map(approximately, expected))
    return pytest.approx(expected, abs=1e-5) if isinstance(expected, float) else expected
