import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from ssvmkit.losses import DiffusionDistance, Geodesic
from tests.decoding import (
    assert_no_worse_than_training_outputs,
    assert_values_agree,
    costs,
    decoded_risks,
    signed_weights,
)


def directions(n_points, n_dimensions=3, pull=0.0, seed=0):
    points = np.random.default_rng(seed).normal(pull, 1, (n_points, n_dimensions))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def on_circle(*angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize("power", [1, 2])
def test_geodesic_values(power):
    assert_values_agree(
        Geodesic(squared=power == 2),
        directions(6),
        directions(5, seed=1),
        lambda a, b: np.arccos(a @ b) ** power,
    )


def test_tiny_and_opposite_angles_keep_their_digits():
    angles = np.array([0, 1e-9, 1e-5, np.pi - 1e-9])
    assert_allclose(costs(Geodesic(), on_circle(1), on_circle(*1 + angles))[0], angles, atol=1e-15)


def test_on_an_arc_the_decoder_is_the_median_or_the_mean():
    angles, alpha = np.array([0.1, 0.3, 1.2, 1.4]), np.array([[0.2, 0.5, 0.4, -0.1]])
    assert_allclose(Geodesic().decode(alpha, on_circle(*angles)), on_circle(0.3), atol=1e-6)
    assert_allclose(
        Geodesic(squared=True).decode(alpha, on_circle(*angles)),
        on_circle(*alpha @ angles),
        atol=1e-6,
    )


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize(("n_dimensions", "pull"), [(2, 0), (3, 0), (3, 2), (6, 1)])
def test_descent_ends_where_nelder_mead_finds_nothing_better(squared, n_dimensions, pull):
    loss, Y = Geodesic(squared), directions(25, n_dimensions, pull)
    assert_no_worse_than_training_outputs(loss, Y)
    alpha = signed_weights(25, n_rows=6)
    found = loss.decode(alpha, Y)
    assert np.linalg.norm(found, axis=1) == pytest.approx(1)

    def risk(point, weights):
        angles = np.arccos(np.clip(Y @ point / np.linalg.norm(point), -1, 1))
        return weights @ angles ** (1 + squared)

    for weights, point, ours in zip(alpha, found, decoded_risks(loss, alpha, Y), strict=True):
        nearby = point + 1e-4 * np.eye(n_dimensions + 1, n_dimensions)
        options = {"initial_simplex": nearby, "maxfev": 150, "xatol": 1e-8}
        best = minimize(risk, point, (weights,), "Nelder-Mead", options=options).fun
        assert ours <= best + 1e-4 * abs(weights).sum()


@pytest.mark.parametrize("squared", [False, True])
def test_the_scale_of_the_weights_does_not_matter(squared):
    Y, alpha = directions(20, pull=2), np.ones((1, 20)) * [[1], [1e-150], [1e150]]
    found = Geodesic(squared).decode(alpha, Y)
    assert_allclose(found, found[[0, 0, 0]], atol=1e-5)


@pytest.mark.parametrize("n_steps", [1, 4])
def test_diffusion_values_follow_the_definition(n_steps):
    points = np.random.default_rng(0).normal(size=(30, 2))
    squares = cdist(points, points) ** 2
    affinity = np.exp(-squares / np.median(np.sort(squares)[:, 5]))
    affinity /= np.outer(affinity.sum(axis=1), affinity.sum(axis=1))
    degree = affinity.sum(axis=1)
    laws = np.linalg.matrix_power(affinity / degree[:, None], n_steps)
    law = {point.tobytes(): row for point, row in zip(points, laws, strict=True)}

    def reference(a, b):
        return np.sum((law[a.tobytes()] - law[b.tobytes()]) ** 2 / degree * degree.sum())

    assert_values_agree(DiffusionDistance(points, n_steps, 5), points[:8], points[5:12], reference)


def test_diffusion_does_not_cut_across_a_spiral():
    def spiral(*turns):
        return (1 + np.array(turns))[:, None] * on_circle(*2 * np.pi * np.array(turns))

    loss = DiffusionDistance(spiral(*np.linspace(0, 2.5, 600)))
    start, along, across = spiral(1.0, 1.1, 2.0)
    assert np.linalg.norm(start - along) > np.linalg.norm(start - across)
    assert 2 * loss(start, along) < loss(start, across)
    assert np.isfinite(loss(start, [1e6, 1e6]))


@pytest.mark.parametrize("Y", [directions(40), directions(2), np.ones((3, 2))])
def test_diffusion_on_the_training_outputs(Y):
    assert_no_worse_than_training_outputs(DiffusionDistance(), Y)
    assert_allclose(DiffusionDistance().decode(np.eye(len(Y)), Y), Y)


@pytest.mark.parametrize(
    ("loss", "pair", "message"),
    [
        (Geodesic(), ([1, 0], [3, 4]), r"y_pred\[0\] must have length 1, got 5"),
        (Geodesic(), ([1, 0], [1]), "vectors of length 2, got 1"),
        (Geodesic("no"), ([1, 0], [1, 0]), "squared must be True or False"),
        (DiffusionDistance(), ([1, 0], [1, 0]), "give it points"),
        (DiffusionDistance(np.eye(3)), ([1, 0], [1, 0]), "vectors of length 3, got 2"),
        (DiffusionDistance(np.eye(2), n_steps=0), ([1, 0], [1, 0]), "n_steps must be at least 1"),
    ],
)
def test_bad_input(loss, pair, message):
    with pytest.raises((TypeError, ValueError), match=message):
        loss(*pair)
