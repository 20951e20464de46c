import pickle
from collections import Counter

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from scipy.spatial.distance import squareform
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score

from ssvmkit import datasets

GENERATORS = [name for name in datasets.__all__ if name.startswith("make_")]


@pytest.mark.parametrize("name", GENERATORS)
def test_the_seed_decides(name):
    first, again, other = (
        pickle.dumps(getattr(datasets, name)(7, random_state=seed)) for seed in (0, 0, 1)
    )
    assert first == again != other


@pytest.mark.parametrize("name", GENERATORS)
def test_no_examples_is_refused(name):
    with pytest.raises(ValueError, match=r"n_\w+ must be at least 1, got 0"):
        getattr(datasets, name)(0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"length": 5}, "length must be at least 12"),
        ({"length": (50, 40)}, "length must be at least 50"),
        ({"motif": "ACXT"}, "motif must be"),
        ({"gc_content": 1.5}, "gc_content must be from 0 to 1"),
        ({"length": 10**12}, "GB of memory"),
    ],
)
def test_bad_motif_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        datasets.make_motif(**arguments)


@pytest.mark.parametrize("strands", ["both", "forward"])
def test_only_positives_hold_the_motif(strands):
    motif = "AACCGTAGGCTTAC"
    sequences, labels = datasets.make_motif(
        200,
        (14, 20),
        motif,
        mutation_rate=0,
        positive_fraction=0.3,
        strands=strands,
        random_state=0,
    )
    forward = np.array([motif in s for s in sequences])
    reverse = np.array([reverse_complement(motif) in s for s in sequences])
    assert labels.sum() == 60
    np.testing.assert_array_equal(forward | reverse, labels)
    assert reverse.any() == (strands == "both")
    assert set(map(len, sequences)) == set(range(14, 21))


def test_motif_rates():
    sequences, _ = datasets.make_motif(positive_fraction=0, gc_content=0.3, random_state=0)
    counts = Counter("".join(sequences))
    assert [counts[b] / 40_000 for b in "ACGT"] == pytest.approx([0.35, 0.15, 0.15, 0.35], abs=0.01)
    sites, _ = datasets.make_motif(
        2000, 8, "A" * 8, mutation_rate=0.2, positive_fraction=1, strands="forward", random_state=0
    )
    assert "".join(sites).count("A") / 16_000 == pytest.approx(0.8, abs=0.01)


def test_a_mention_is_nearest_to_its_own_entity():
    for pairs, entities in zip(
        *datasets.make_coreference(5, noise=0.01, random_state=0), strict=True
    ):
        assert (pairs[:, -1] == 1).all()
        np.testing.assert_array_equal(
            squareform(pairs[:, :-1].sum(axis=1)) < 1, entities[:, None] == entities
        )


def test_grades_follow_one_linear_score():
    X, y = map(np.concatenate, datasets.make_queries(200, random_state=0))
    assert np.bincount(y) / len(y) == pytest.approx([0.7, 0.2, 0.1], abs=0.03)
    assert roc_auc_score(y > 0, LinearRegression().fit(X, y).predict(X)) > 0.85


def test_ratings_are_partial_and_personal():
    X, ratings = datasets.make_ratings(density=0.25, random_state=0)
    rated = ~np.isnan(ratings)
    assert set(ratings[rated]) == {1, 2, 3, 4, 5}
    assert set(rated.sum(axis=1)) == {10}
    X, ratings = datasets.make_ratings(density=1, random_state=0)
    assert LinearRegression().fit(X, ratings).score(X, ratings) > 0.4


def test_chains_follow_their_transitions():
    X, y = datasets.make_chains(500, regularity=0.5, noise=0, random_state=0)
    steps = np.concatenate([np.diff(labels) % 5 for labels in y])
    assert np.mean(steps == 1) == pytest.approx(0.6, abs=0.02)
    assert len(np.unique(np.c_[np.concatenate(X), np.concatenate(y)], axis=0)) == 5


def test_grid_neighbours_agree():
    X, y = datasets.make_grids(10, (9, 14), noise=0, random_state=0)
    features, edges = X[0]
    assert len(edges) == 8 * 14 + 9 * 13
    np.testing.assert_array_equal(features.argmax(axis=1), y[0])
    assert np.mean([labels[edges[:, 0]] == labels[edges[:, 1]] for labels in y]) > 0.8


def test_paired_labels_share_what_the_features_do_not_explain():
    X, Y = datasets.make_multilabel(3000, random_state=0)
    assert Y.mean() == pytest.approx(1 / 3, abs=0.02)
    correlation = np.corrcoef((Y - LinearRegression().fit(X, Y).predict(X)).T)
    assert correlation[0, 1] > 0.2 > abs(correlation[1, 2])


def test_robust_regression_has_the_published_noise():
    X, y = datasets.make_robust_regression(50_000, random_state=0)
    assert np.var(y - np.sin(6 * np.pi * X[:, 0])) == pytest.approx(0.1 + 0.1 * 3, rel=0.05)


def test_outputs_lie_in_their_spaces():
    assert datasets.make_histograms(random_state=0)[1].sum(axis=1) == pytest.approx(1)
    assert np.linalg.norm(datasets.make_directions(random_state=0)[1], axis=1) == pytest.approx(1)
    X, words = datasets.make_strings(error_rate=0, noise=0, random_state=0)
    assert len(set(zip(X.argmax(axis=1), words, strict=True))) == len(set(words)) == 8
    assert {9, 10, 11} < set(map(len, datasets.make_strings(random_state=0)[1]))


def test_a_story_calls_each_entity_by_one_noun_and_its_pronouns():
    agree = {"king": {"he", "him"}, "witch": {"she", "her"}, "guards": {"they", "them"}}
    checked = set()
    for document in datasets.make_documents(random_state=0):
        heads = np.array([document.tokens[end - 1] for _, end in document.mentions])
        for noun in agree.keys() & set(heads):
            (entity,) = set(document.clusters[heads == noun])
            others = set(heads[document.clusters == entity]) - {noun}
            assert others <= agree[noun]
            checked |= others
    assert checked == set.union(*agree.values())
