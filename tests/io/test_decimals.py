import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from ssvmkit._ext.decimals import format_pairs

EDGES = [0.0, -0.0, 1e-4, 9.9e-5, 1e-6, 10.0, 0.1 + 0.2, 999999999.999999, 1e9, 1e16, 5e-324]


def assert_written_as_repr(indices, values):
    written = format_pairs(np.array(indices, dtype=np.int64), np.array(values, dtype=np.float64))
    assert written == "".join(map(" {}:{!r}".format, indices, values))


def test_values_of_every_size_and_length_are_written_as_repr():
    rng = np.random.default_rng(0)
    values = rng.normal(size=300) * 10.0 ** rng.integers(-7, 12, 300)
    values = EDGES + [round(value, places) for value in values.tolist() for places in range(9)]
    assert_written_as_repr(range(len(values)), values)
    assert_written_as_repr([2**63 - 1], [-2.2250738585072014e-308])


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.floats()))
def test_any_float_is_written_as_repr(values):
    assert_written_as_repr(range(len(values)), values)
