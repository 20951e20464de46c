from ssvmkit.losses import ZeroOne
from tests.decoding import assert_decoder_is_exact, assert_values_agree

LABELS = ["b", "a", "c", "a", "b", "b"]


def test_zero_one():
    assert_values_agree(ZeroOne(), LABELS, list("abcd"), lambda y, other: y != other)
    assert_decoder_is_exact(ZeroOne(), LABELS, list("abc"))
