import numpy as np
import pandas as pd
import pytest

from ssvmkit.losses import CostMatrix, ZeroOne
from tests.decoding import assert_decoder_is_exact, assert_values_agree

LABELS = ["b", "a", "c", "a", "b", "b"]
COSTS = np.array([[0, 1, 7], [2, 0, 3], [5, 0.5, 0]])


@pytest.mark.parametrize("labels", [LABELS, [(1, 2), "a", 3, (1, 2)], [True, False, True]])
def test_zero_one(labels):
    assert_values_agree(ZeroOne(), labels, labels, lambda y, other: y != other)
    assert_decoder_is_exact(ZeroOne(), labels, labels)


def test_an_unseen_label_is_wrong():
    assert_values_agree(ZeroOne(), LABELS, ["d", "a"], lambda y, other: y != other)
    assert ZeroOne()("1", 1) == 1


def test_the_truth_picks_the_row():
    order = list("cab")
    for loss in CostMatrix(COSTS, order), CostMatrix(pd.DataFrame(COSTS, order, order)):
        assert_values_agree(loss, LABELS, order, lambda y, p: COSTS[order.index(y), order.index(p)])
        assert_decoder_is_exact(loss, LABELS, order)
    assert CostMatrix(COSTS)(0, 2) == 7


def test_rows_default_to_the_sorted_labels():
    assert CostMatrix(COSTS).decode([[1, 0, 1]], [10, 20, 30]).tolist() == [20]


def test_a_label_that_training_lacks_can_be_predicted():
    assert CostMatrix(COSTS, range(3)).decode([[1, 1]], [0, 2]).tolist() == [1]


@pytest.mark.parametrize(
    ("loss", "y", "message"),
    [
        (CostMatrix(COSTS), [1, 2], "give each row's label"),
        (CostMatrix(COSTS), [0, 1], "give each row's label"),
        (CostMatrix(COSTS, range(3)), [0, 3], r"y\[1\] must be one of the cost matrix's labels"),
        (CostMatrix(COSTS[:2]), [0, 1], "square"),
        (CostMatrix(COSTS, list("aab")), ["a", "b"], "3 distinct"),
        (CostMatrix([[0, 1], [np.nan, 0]]), [0, 1], r"costs\[1\] must be finite"),
        (ZeroOne(), ["a", None], r"Y\[1\] is None"),
    ],
)
def test_bad_input(loss, y, message):
    with pytest.raises(ValueError, match=message):
        loss.decode(np.ones((1, 2)), y)
