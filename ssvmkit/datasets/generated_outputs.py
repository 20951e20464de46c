"""Generated inputs whose outputs are numbers, histograms, directions or strings."""

import string

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from ssvmkit._utils.validation import Floats, Seed, check_integer, make_rng
from ssvmkit.datasets._arguments import check_fractions, check_noise, check_sizes


def robust_curve(X: ArrayLike) -> Floats:
    """Return sin(6 pi x), the noise-free target of `make_robust_regression`."""
    return np.sin(6 * np.pi * np.ravel(X))


def make_robust_regression(
    n_samples: int = 200,
    *,
    noise: float = 0.1**0.5,
    outlier_fraction: float = 0.1,
    random_state: Seed = None,
) -> tuple[Floats, Floats]:
    """Generate the regression with outliers of Ciliberto, Rudi and Rosasco (2016).

    x is uniform on [-1, 1], and y is `robust_curve(x)` plus Gaussian noise. An outlier also has
    a uniform draw from [-3, 3] added.

    Args:
        n_samples: The number of points.
        noise: The standard deviation of the Gaussian noise.
        outlier_fraction: The chance that a point is an outlier.
        random_state: The seed.

    Returns:
        The (samples, 1) inputs, and the targets.
    """
    check_sizes(n_samples=n_samples)
    check_fractions(outlier_fraction=outlier_fraction)
    check_noise(noise)
    rng = make_rng(random_state)
    X = rng.uniform(-1, 1, (n_samples, 1))
    outliers = rng.uniform(-3, 3, n_samples) * (rng.random(n_samples) < outlier_fraction)
    return X, robust_curve(X) + rng.normal(0, noise, n_samples) + outliers


def make_histograms(
    n_samples: int = 300,
    n_features: int = 3,
    n_bins: int = 10,
    *,
    n_draws: int = 50,
    random_state: Seed = None,
) -> tuple[Floats, Floats]:
    """Generate histograms, each of `n_draws` draws from a softmax of its input.

    Returns:
        The (samples, features) inputs, and the (samples, bins) histograms, which sum to 1.
    """
    check_sizes(n_samples=n_samples, n_features=n_features, n_bins=n_bins, n_draws=n_draws)
    rng = make_rng(random_state)
    X = rng.normal(size=(n_samples, n_features))
    logits = X @ rng.normal(0, 1.5 / np.sqrt(n_features), (n_features, n_bins))
    return X, rng.multinomial(n_draws, softmax(logits, axis=1)) / n_draws


def make_directions(
    n_samples: int = 300,
    n_features: int = 3,
    n_dimensions: int = 3,
    *,
    noise: float = 0.2,
    random_state: Seed = None,
) -> tuple[Floats, Floats]:
    """Generate points on a sphere: a linear map of the input, plus noise, at length 1.

    Returns:
        The (samples, features) inputs, and the (samples, dimensions) unit vectors.
    """
    check_sizes(n_samples=n_samples, n_features=n_features)
    check_integer("n_dimensions", n_dimensions, low=2)
    check_noise(noise)
    rng = make_rng(random_state)
    X = rng.normal(size=(n_samples, n_features))
    points = X @ rng.normal(0, 1 / np.sqrt(n_features), (n_features, n_dimensions))
    points += rng.normal(0, noise, points.shape)
    return X, points / np.linalg.norm(points, axis=1, keepdims=True)


def make_strings(
    n_samples: int = 300,
    n_words: int = 8,
    length: int = 10,
    *,
    error_rate: float = 0.2,
    noise: float = 0.2,
    random_state: Seed = None,
) -> tuple[Floats, list[str]]:
    """Generate misspellings of a few random words.

    Args:
        n_samples: The number of examples.
        n_words: The number of words.
        length: The number of letters in a word that is spelt right.
        error_rate: The chance that a letter is dropped, replaced, or followed by an extra one.
        noise: The standard deviation of the noise on the input, a one-hot code of the word.
        random_state: The seed.

    Returns:
        The (samples, words) inputs, and the misspelt words.
    """
    check_sizes(n_samples=n_samples, n_words=n_words, length=length)
    check_fractions(error_rate=error_rate)
    check_noise(noise)
    rng = make_rng(random_state)
    alphabet = np.array(list(string.ascii_lowercase), dtype=object)
    chosen = rng.integers(n_words, size=n_samples)
    right = rng.choice(alphabet, (n_words, length))[chosen]
    stray = rng.choice(alphabet, right.shape)
    error = rng.choice(4, right.shape, p=[1 - error_rate, *[error_rate / 3] * 3])
    typed = np.choose(error, [right, np.full_like(right, ""), stray, right + stray])
    X = np.eye(n_words)[chosen] + rng.normal(0, noise, (n_samples, n_words))
    return X, ["".join(letters) for letters in typed]
