"""Generated labellings whose labels depend on one another: chains, grids and label sets."""

import numpy as np
from scipy.ndimage import gaussian_filter

from ssvmkit._utils.validation import Floats, Ints, Seed, check_integer, make_rng
from ssvmkit.datasets._arguments import Size, check_fractions, check_noise, check_sizes, draw_sizes
from ssvmkit.problems.labelling.grid import grid_edges


def make_chains(
    n_chains: int = 200,
    length: Size = (5, 15),
    n_labels: int = 5,
    n_features: int = 10,
    *,
    regularity: float = 0.8,
    noise: float = 0.6,
    random_state: Seed = None,
) -> tuple[list[Floats], list[Ints]]:
    """Generate label sequences from a hidden Markov model with Gaussian emissions.

    Args:
        n_chains: The number of sequences.
        length: The length of every sequence, or the least and the greatest.
        n_labels: The number of labels.
        n_features: The number of features of a token.
        regularity: The chance that label k is followed by k + 1 (cyclically) and not by a
            random label.
        noise: The standard deviation around each label's mean, which is a unit vector.
        random_state: The seed.

    Returns:
        A (length, features) array for each sequence, and the labels of each.
    """
    check_sizes(n_chains=n_chains, n_labels=n_labels, n_features=n_features)
    check_fractions(regularity=regularity)
    check_noise(noise)
    rng = make_rng(random_state)
    means = rng.normal(size=(n_labels, n_features))
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    ends = draw_sizes("length", length, n_chains, rng).cumsum()
    regular = rng.random(ends[-1]) < regularity
    regular[0] = regular[ends[:-1]] = False
    labels = np.where(regular, 1, rng.integers(n_labels, size=ends[-1])).cumsum() % n_labels
    tokens = means[labels] + rng.normal(0, noise, (ends[-1], n_features))
    return np.split(tokens, ends[:-1]), np.split(labels, ends[:-1])


def make_grids(
    n_grids: int = 20,
    shape: tuple[int, int] = (12, 12),
    n_labels: int = 3,
    *,
    noise: float = 0.8,
    random_state: Seed = None,
) -> tuple[list[tuple[Floats, Ints]], list[Ints]]:
    """Generate noisy images of smooth regions, to be segmented.

    Args:
        n_grids: The number of images.
        shape: The rows and columns of an image.
        n_labels: The number of kinds of region.
        noise: The standard deviation of the noise on a pixel's one-hot label.
        random_state: The seed.

    Returns:
        For each image, its (pixels, labels) features with the edges between neighbouring
        pixels; and its labels. Pixels go row by row, so `y[i].reshape(shape)` is the picture.
    """
    if np.shape(shape) != (2,):
        raise ValueError(f"shape must be (rows, columns), got {shape!r}")
    check_sizes(n_grids=n_grids, rows=shape[0], columns=shape[1], n_labels=n_labels)
    check_noise(noise)
    rng = make_rng(random_state)
    fields = gaussian_filter(rng.normal(size=(n_grids, *shape, n_labels)), sigma=(0, 2.5, 2.5, 0))
    labels = fields.argmax(axis=-1).reshape(n_grids, -1)
    features = np.eye(n_labels)[labels] + rng.normal(0, noise, (*labels.shape, n_labels))
    edges = grid_edges(shape)
    return [(pixels, edges) for pixels in features], list(labels)


def make_multilabel(
    n_samples: int = 300,
    n_features: int = 10,
    n_labels: int = 6,
    *,
    noise: float = 0.7,
    random_state: Seed = None,
) -> tuple[Floats, Ints]:
    """Generate label sets in which labels 0 and 1, 2 and 3, and so on tend to come together.

    A label is on when a linear score plus noise passes a threshold, about a third of the time.
    The labels of a pair share their noise and half of their score.

    Args:
        n_samples: The number of examples.
        n_features: The number of features. The last is always 1, and serves as a bias.
        n_labels: The number of labels.
        noise: The standard deviation of the noise on the score, whose own is 1.
        random_state: The seed.

    Returns:
        The (samples, features) inputs, and the (samples, labels) matrix of 0 and 1.
    """
    check_sizes(n_samples=n_samples, n_labels=n_labels)
    check_integer("n_features", n_features, low=2)
    check_noise(noise)
    rng = make_rng(random_state)
    pair = np.arange(n_labels) // 2
    shared, own = rng.normal(size=(2, n_features - 1, n_labels))
    weights = shared[:, pair] + own
    X = rng.normal(size=(n_samples, n_features - 1))
    scores = X @ (weights / np.linalg.norm(weights, axis=0))
    scores += rng.normal(0, noise, scores.shape)[:, pair]
    labels = scores > 0.43 * np.hypot(1, noise)
    return np.column_stack([X, np.ones(n_samples)]), labels.astype(np.int64)
