"""Generated examples and learners that several groups of cases share."""

import numpy as np

from ssvmkit import LatentSSVM, StructuredSVM
from ssvmkit.datasets import make_chains


def trees(n):
    rng = np.random.default_rng(1)
    X, y = [], []
    for _ in range(n):
        parents, labels = rng.integers(np.arange(1, 20)), rng.integers(5, size=20)
        for child in np.flatnonzero(rng.random(19) < 0.8) + 1:
            labels[child] = (labels[parents[child - 1]] + 1) % 5
        nodes = np.eye(5, 10)[labels] + rng.normal(0, 0.6, (20, 10))
        X.append((nodes, np.column_stack([parents, np.arange(1, 20)])))
        y.append(labels)
    return X, y


def phased_chains(n):
    X, y = make_chains(n, 12, 6, regularity=0.95, noise=0.7, random_state=1)
    return X, [labels // 3 for labels in y]


def learner(problem, **options):
    """The columns stay as they are, so that the objective is a peer's."""
    kind = LatentSSVM if problem.has_latents else StructuredSVM
    return kind(problem, scale=False, random_state=0, **options)


def predictor(model, X):
    def predict(n_threads):
        model.n_jobs = n_threads
        return model.predict(X)

    return predict
