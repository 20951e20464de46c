import numpy as np
import pytest
from numpy.testing import assert_allclose

from ssvmkit.losses import KernelLoss
from tests.decoding import assert_no_worse_than_training_outputs, assert_values_agree

Y = np.random.default_rng(0).normal(size=(12, 2))


def shared_letters(a, b):
    return len(set(a) & set(b))


def test_values():
    P = Y[:3] + 0.5
    assert_values_agree(
        KernelLoss(gamma=0.3), Y, P, lambda y, p: 1 - np.exp(-0.3 * sum((y - p) ** 2))
    )
    assert_values_agree(KernelLoss("laplacian"), Y, P, lambda y, p: 1 - np.exp(-sum(abs(y - p))))
    assert_values_agree(KernelLoss("linear"), Y[:, 0], P[:, 0], lambda y, p: (y - p) ** 2 / 2)
    words = ["cat", "cart", "dog"]
    assert_values_agree(
        KernelLoss(shared_letters), words, words, lambda a, b: len(set(a) ^ set(b)) / 2
    )


@pytest.mark.parametrize(
    "loss", [KernelLoss(), KernelLoss(gamma=1e4), KernelLoss("poly")], ids=repr
)
def test_no_worse_than_the_training_outputs(loss):
    assert_no_worse_than_training_outputs(loss, Y)
    assert_no_worse_than_training_outputs(loss, Y[:, 0])


def test_the_gaussian_is_refined_to_the_mode():
    alpha, grid = np.array([[1, 0.8, -0.2, 0.5]]), np.linspace(-1, 6, 70001)
    y = np.array([0, 1, -1, 6.0])
    mode = grid[(alpha @ np.exp(-((y[:, None] - grid) ** 2))).argmax()]
    assert_allclose(KernelLoss().decode(alpha, y), [mode], atol=1e-3)
    assert KernelLoss().decode(alpha, y, candidates=y)[0] in y
