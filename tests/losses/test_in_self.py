"""The losses on subsets, strings, graphs and manifolds, from generated data to a tuned model."""

import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from ssvmkit import SELF, datasets, losses


def multilabel(form=np.asarray, n_labels=6):
    X, Y = datasets.make_multilabel(160, 4, n_labels, noise=0.3, random_state=0)
    return X, form(Y)


def by_size(build):
    X = np.random.default_rng(0).uniform(3, 8, (160, 1))
    return X, [build(int(size)) for size in X[:, 0]]


def words(form=str):
    X, Y = datasets.make_strings(160, 4, 6, random_state=0)
    return X, list(map(form, Y))


TASKS = {
    "dense": (losses.Hamming(), multilabel),
    "labels": (losses.Hamming(), lambda: multilabel(lambda Y: np.where(Y, "in", "out"))),
    "sparse": (losses.F1(), lambda: multilabel(sparse.csr_array)),
    "sets": (losses.F1(), lambda: multilabel(lambda Y: [set(y.nonzero()[0]) for y in Y])),
    "overlap": (losses.WeightedOverlap(), lambda: multilabel(n_labels=12)),
    "strings": (losses.EditDistance(), words),
    "tokens": (losses.WordErrorRate(), lambda: words(list)),
    "edits": (losses.GraphEditDistance(), lambda: by_size(nx.cycle_graph)),
    "subgraph": (losses.CommonSubgraph(), lambda: by_size(nx.star_graph)),
    "trees": (losses.TreeEditDistance(), lambda: by_size(lambda size: ("a", *"b" * size))),
    "sphere": (losses.Geodesic(), lambda: datasets.make_directions(160, random_state=0)),
    "walk": (losses.DiffusionDistance(), lambda: datasets.make_directions(160, random_state=0)),
}


@pytest.mark.parametrize("task", TASKS)
def test_a_tuned_model_beats_the_best_constant(task):
    loss, make = TASKS[task]
    X, Y = make()
    model = SELF(loss, lam=[1e-3, 1e-2, 1e6], gamma=0.3).fit(X[:120], Y[:120])
    constant = SELF(loss, lam=1e6, gamma=0.3).fit(X[:120], Y[:120])
    model = pickle.loads(pickle.dumps(model))
    assert 0 <= -model.score(X[120:], Y[120:]) < -0.6 * constant.score(X[120:], Y[120:])
    assert np.isfinite(model.predict_risk(X[120:], model.predict(X[120:]))).all()
