import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import huber
from sklearn.metrics import mean_pinball_loss

from ssvmkit.losses import Absolute, Cauchy, Huber, Pinball, Squared
from tests.decoding import assert_decoder_is_exact, assert_values_agree, signed_weights

REFERENCES = [
    (Squared(), lambda y, p: (y - p) ** 2),
    (Absolute(), lambda y, p: abs(y - p)),
    (Pinball(0.8), lambda y, p: mean_pinball_loss([y], [p], alpha=0.8)),
    (Huber(0.4), lambda y, p: huber(0.4, y - p)),
    (Cauchy(0.05), lambda y, p: 0.025 * np.log(1 + (y - p) ** 2 / 0.05)),
]
LOSSES = [loss for loss, _ in REFERENCES]
each_loss = pytest.mark.parametrize("loss", LOSSES, ids=repr)


def fine_grid(y):
    offsets = np.geomspace(1e-3, 1e6, 150)
    near = y[:, None] + np.r_[-offsets, 0, offsets]
    return np.r_[np.linspace(y.min(), y.max(), 4001), near.ravel().clip(y.min(), y.max())]


@pytest.mark.parametrize(("loss", "reference"), REFERENCES)
def test_values(loss, reference):
    assert_values_agree(loss, [0.3, -2.0, 5.0], [0.0, 0.3, 7.0], reference)
    assert loss([1, 2], [0, 5]) == pytest.approx(reference(1, 0) + reference(2, 5))


@each_loss
@pytest.mark.parametrize("scale", [1e-3, 1, 30, 1e3])
@pytest.mark.parametrize("n", [1, 2, 40])
def test_decoder_finds_the_global_minimum(loss, scale, n):
    y = scale * np.random.default_rng(n).normal(size=n)
    assert_decoder_is_exact(loss, y, fine_grid(y), tolerance=1e-10 * max(1, scale**2 / 1e3))
    decoded = loss.decode(signed_weights(n), y)
    assert y.min() <= decoded.min() <= decoded.max() <= y.max()


@each_loss
@given(st.lists(st.integers(-12, 12), min_size=1, max_size=8), st.integers(0, 99))
def test_repeats_and_coinciding_corners(loss, steps, seed):
    y = 0.4 * np.array(steps)
    assert_decoder_is_exact(loss, y, np.linspace(y.min(), y.max(), 961), seed=seed)


def test_cauchy_with_more_values_than_knots():
    y = np.random.default_rng(0).uniform(0, 300, 700)
    assert_decoder_is_exact(Cauchy(0.1), y, np.linspace(y.min(), y.max(), 6000))


@pytest.mark.parametrize("loss", LOSSES[1:], ids=repr)
def test_remote_outliers_cost_no_precision(loss):
    y, alpha = np.random.default_rng(0).normal(size=30), np.full((1, 32), 1.0)
    near, far = (loss.decode(alpha, np.r_[-reach, y, reach]) for reach in (1e6, 1e17))
    assert_allclose(far, near, atol=1e-6)


@each_loss
def test_vectors_decode_by_column(loss):
    Y, alpha = np.random.default_rng(0).integers(0, 5, (12, 3)), signed_weights(12)[:30]
    by_column = np.column_stack([loss.decode(alpha, y) for y in Y.T])
    assert_allclose(loss.decode(alpha, Y, n_jobs=2), by_column, atol=1e-7)


@pytest.mark.parametrize("kind", [Huber, Cauchy])
def test_each_column_may_have_its_own_scale(kind):
    Y, alpha = np.random.default_rng(0).normal(size=(12, 2)), signed_weights(12)
    loss, parts = kind([0.1, 3]), [kind(0.1), kind(3)]
    assert_values_agree(loss, Y, Y[:3], lambda y, p: parts[0](y[0], p[0]) + parts[1](y[1], p[1]))
    by_column = np.column_stack([part.decode(alpha, y) for part, y in zip(parts, Y.T, strict=True)])
    assert_allclose(loss.decode(alpha, Y), by_column, atol=1e-7)
    assert kind()(0, 2) == kind(1)(0, 2)


@pytest.mark.parametrize(
    ("loss", "y", "message"),
    [
        (Squared(), [1, np.nan], r"Y\[1\] must be finite"),
        (Absolute(), [1, "a"], r"Y\[1\] must be numeric"),
        (Absolute(), [1, None], r"Y\[1\] must be finite"),
        (Squared(), [[1, 2], [3]], r"Y\[1\] has shape \(1,\)"),
        (Squared(), [1, 1e200], r"Y\[1\] must be smaller"),
        (Pinball(1.0), [1, 2], "quantile must be between"),
        (Huber(0), [1, 2], "delta must be finite and above 0"),
        (Huber([1, 2]), [1, 2], "one for each of the 1 columns"),
        (Huber("small"), [1, 2], "delta must be a number"),
        (Cauchy(-1), [1, 2], "c must be finite and above 0"),
    ],
)
def test_bad_input(loss, y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        loss.decode(np.ones((1, 2)), y)
