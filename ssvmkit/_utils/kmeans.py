"""The clusters that hidden states start from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import kmeans_plusplus

from ssvmkit._utils.sparse import short_indices

N_ROUNDS = 10


def kmeans(X: Any, n_clusters: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Return k-means clusters. scikit-learn's own iterations depend on its thread count."""
    seed = int(rng.integers(2**31))
    centres, _ = kmeans_plusplus(short_indices(X), n_clusters, random_state=seed)
    for _ in range(N_ROUNDS):
        nearest = np.argmax(X @ centres.T - 0.5 * np.sum(centres**2, axis=1), axis=1)
        members = (nearest[:, None] == np.arange(n_clusters)).astype(np.float64)
        sizes = members.sum(axis=0)
        centres[sizes > 0] = (X.T @ members).T[sizes > 0] / sizes[sizes > 0, None]
    return nearest
