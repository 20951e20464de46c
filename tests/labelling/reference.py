"""Scores of chains and graphs, straight from their definitions."""

import numpy as np
from scipy import sparse


def every_labelling(n_states, n_nodes):
    return np.indices((n_states,) * n_nodes).reshape(n_nodes, n_states**n_nodes).T


def scores(problem, w, x, states):
    """Return the score of each row of `states`."""
    if not isinstance(x, tuple):
        x = x, [(t - 1, t) for t in range(1, x.shape[0])]
    nodes, edges, features = (*x, np.ones((len(x[1]), 1)))[:3]
    features = features.toarray() if sparse.issparse(features) else features
    own, pairs = nodes @ problem.node_weights(w).T, problem.pair_weights(w)
    pairs = pairs.reshape(-1, *pairs.shape[-2:])
    total = own[np.arange(len(own)), states].sum(axis=1)
    for (u, v), row in zip(edges, features, strict=True):
        total += row @ pairs[:, states[:, u], states[:, v]]
    return total


def random_forest(n_nodes, rng):
    """Return edges in random order and direction, some of them repeated or reversed."""
    edges = [(v, rng.integers(v)) for v in range(1, n_nodes) if rng.random() < 0.85]
    edges += [edge for edge in edges if rng.random() < 0.2]
    edges = rng.permutation(n_nodes)[np.array(edges, dtype=int).reshape(-1, 2)]
    return rng.permuted(rng.permutation(edges), axis=1)
