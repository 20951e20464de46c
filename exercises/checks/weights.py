"""Checks for notebook 7."""

from collections.abc import Callable

import numpy as np

from ssvmkit import SELF, losses

from .feedback import check, expect, require, show

K = np.array([[1, 0.5, 0.1], [0.5, 1, 0.3], [0.1, 0.3, 1]])


def _library_weights(K: np.ndarray, K_new: np.ndarray, lam: float) -> np.ndarray:
    model = SELF(losses.Squared(), kernel="precomputed", lam=lam)
    return model.fit(K, np.arange(len(K))).weights(K_new)


@check
def weights(function: Callable) -> None:
    K_new, given = np.array([[0.9, 0.2, 0], [0.1, 0.6, 0.7]]), K.copy()
    wanted = _library_weights(K, K_new, 0.1)
    expect(
        f"With K = {show(K)}, K_new = {show(K_new)} and lam = 0.1:",
        function(given, K_new, 0.1),
        wanted,
        (wanted.T, "It is transposed: a row for each new input."),
        (_library_weights(K, K_new, 0.1 / 3), "The ridge is n * lam, not lam."),
        (_library_weights(K, K_new, 0.2 / 3), "n is the number of training inputs, not new ones."),
        (_library_weights(K, K_new, 15 / 3), "n is len(K), not the notebook's n."),
        (K_new @ np.linalg.inv(K + 0.3), "Add the ridge to the diagonal only."),
        (wanted / wanted.sum(axis=1, keepdims=True), "Do not normalise the weights."),
    )
    require((given == K).all(), "You changed `K` in place. Work on a copy.")


@check
def decode(function: Callable) -> None:
    def loss(y_true: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.maximum(3 * (y_true - y), y - y_true)

    alpha, y = np.array([[0.4, 0.2, 0.4], [0.9, 0.6, -0.4]]), np.array([10.0, 20, 30])
    candidates = np.array([5.0, 10, 20, 30])
    expect(
        f"With alpha = {show(alpha)}, y = {show(y)}, candidates = {show(candidates)}, and a loss "
        "of 3 for each unit too low and 1 for each unit too high:",
        function(alpha, y, candidates, loss),
        [30, 10],
        ([3, 1], "Return the candidates themselves, not their indices."),
        ([10, 10], "The arguments are swapped: the training output comes first."),
        ([5, 30], "The best candidate has the least loss."),
        ([30, 20], "Keep the negative weights as they are."),
    )


@check
def decode_hellinger(function: Callable) -> None:
    Y = np.array([[0.36, 0.64, 0], [0, 0.36, 0.64], [1, 0, 0]])
    case = f"With Y = {show(Y)} and alpha ="
    expect(
        f"{case} [1, 1, 0], so that v = [0.6, 1.4, 0.8]:",
        function(np.array([1.0, 1, 0]), Y),
        np.array([0.36, 1.96, 0.64]) / 2.96,
        ([0.36, 1.96, 0.64], "A histogram sums to 1."),
        (np.array([0.6, 1.4, 0.8]) / 2.8, "It is sqrt(p) that points along v. Square it."),
        (np.array([0.6, 1.4, 0.8]) / 2.96**0.5, "That is sqrt(p). Square it."),
        ([0.18, 0.5, 0.32], "That is the mean histogram. Average the square roots."),
    )
    expect(
        f"{case} [1, -0.5, 0], so that v = [0.6, 0.5, -0.4]:",
        function(np.array([1, -0.5, 0]), Y),
        np.array([0.36, 0.25, 0]) / 0.61,
        (np.array([0.36, 0.25, 0.16]) / 0.77, "Mass where v < 0 only hurts. Clip, then square."),
        ([0.36, 0.64, 0], "Clip v, not the weights: a negative weight carries information."),
    )
    with np.errstate(invalid="ignore"):
        p = function(np.array([-1.0, -1, -1]), Y)
    case = f"{case} [-1, -1, -1], so that v = [-1.6, -1.4, -0.8]:"
    hint = "No entry of v is positive, but p must still sum to 1. Which single bin hurts least?"
    require(np.isfinite(p).all(), f"{case}\nYou divided 0 by 0. {hint}")
    expect(case, p, [0, 0, 1], ([1 / 3] * 3, hint), ([0, 0, 0], hint))


@check
def held_out_weights(function: Callable) -> None:
    wanted = np.zeros((3, 3))
    for i in range(3):
        rest = np.arange(3) != i
        wanted[i, rest] = _library_weights(K[rest][:, rest], K[[i]][:, rest], 0.3 / 2)[0]
    H = _library_weights(K, K, 0.1)
    expect(
        f"With K = {show(K)} and lam = 0.1, against three real refits:",
        function(K.copy(), 0.1),
        wanted,
        (H, "That is H, in which each example sees itself."),
        (H * (1 - np.eye(3)), "The other weights must grow to make up: divide by 1 - H[i, i]."),
        (wanted.T, "Divide each row, not each column: use [:, None]."),
        (H / (1 - H.diagonal())[:, None], "Example i must get no weight in row i."),
    )
