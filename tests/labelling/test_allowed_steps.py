"""A chain never predicts a step that its tags' scheme, or its user, rules out."""

import itertools

import numpy as np
import pytest

from ssvmkit import LatentSSVM, StructuredSVM, problems

# Two touching chunks of one type, then one of another type.
SCHEMES = {
    "IOB2": ("B-X I-X B-X O B-Y I-Y O", ["O I-X", "B-X I-Y", "start I-X"], ["B-Y B-X"]),
    "IOB1": ("I-X I-X B-X O I-Y I-Y O", ["O B-X", "I-Y B-X", "start B-X"], ["I-X I-Y"]),
    "IOE2": ("I-X E-X E-X O I-Y E-Y O", ["I-X O", "I-X E-Y", "I-X end"], ["E-Y I-X"]),
    "IOE1": ("I-X E-X I-X O I-Y I-Y O", ["E-X O", "E-X I-Y", "E-X end"], ["I-X I-Y"]),
    "IOBES": ("B-X E-X S-X O B-Y I-Y E-Y", ["B-X O", "S-X E-X", "B-Y end"], ["E-Y B-X"]),
    "BILOU": ("B-X L-X U-X O B-Y I-Y L-Y", ["B-X O", "U-X L-X", "B-Y end"], ["L-Y B-X"]),
}


def fit(tags, problem=None):
    problem = problem or problems.Chain()
    names = sorted(set(tags))
    x = np.eye(len(names))[[names.index(tag) for tag in tags]]
    kind = LatentSSVM if problem.has_latents else StructuredSVM
    return kind(problem, random_state=0).fit([x] * 20, [tags] * 20)


def is_allowed(model, step):
    names = model.classes_.tolist()
    previous, following = (names.index(tag) if tag in names else -1 for tag in step.split())
    return model.problem_.allowed_[previous, following]


@pytest.mark.parametrize(("tags", "forbidden", "unseen"), SCHEMES.values(), ids=SCHEMES)
def test_the_scheme_is_read_from_the_training_tags(tags, forbidden, unseen):
    model = fit(tags.split())
    assert not any(is_allowed(model, step) for step in forbidden)
    assert all(is_allowed(model, step) for step in unseen)


def test_a_step_of_the_training_data_is_never_forbidden():
    model = fit(["B-X", "I-X", "O", "B-Y", "O", "B-X", "O", "I-Y"])
    assert is_allowed(model, "O I-Y")
    assert not is_allowed(model, "O I-X")


@pytest.mark.parametrize("tags", ["B I E S", "NN VB DT", "B-X O PER"])
def test_other_labels_are_free(tags):
    assert fit(tags.split()).problem_.allowed_ is None


@pytest.mark.parametrize("problem", [problems.Chain(), problems.LatentChain(2)], ids=repr)
def test_no_chunk_begins_with_I(problem):
    inside, outside = np.eye(3)[1:]
    guess = fit(["O", "B-X", "I-X"], problem).predict([[outside, outside, inside], [inside]])
    for tags in guess:
        assert ("O", "I-X") not in itertools.pairwise(["O", *tags])


@pytest.mark.parametrize("seed", range(5))
def test_predictions_and_k_best_are_the_best_allowed_paths(seed):
    steps = [(None, "a"), (None, "b"), ("a", "b"), ("b", "b"), ("b", "c"), ("c", "a")]
    steps += [("b", None), ("c", None)]
    model = fit(["a", "b", "c"], problems.Chain(allowed_steps=steps))
    x = np.random.default_rng(seed).normal(size=(5, 3))
    bias, start, end = model.intercept_
    nodes = x @ model.problem_.node_weights(model.coef_).T + bias
    pairs, scores = model.problem_.pair_weights(model.coef_), {}
    for path in itertools.product("abc", repeat=5):
        if set(itertools.pairwise([None, *path, None])) <= set(steps):
            k = ["abc".index(label) for label in path]
            ends = start[k[0]] + end[k[-1]]
            scores[path] = nodes[range(5), k].sum() + pairs[k[:-1], k[1:]].sum() + ends
    ranked = sorted(scores, key=scores.get, reverse=True)
    paths, found = model.problem_.k_best(model.coef_, x, 100)
    assert tuple(model.predict([x])[0]) == ranked[0]
    assert list(map(tuple, paths)) == ranked
    assert found == pytest.approx([scores[path] for path in ranked])


def test_a_length_that_no_allowed_path_has_is_refused():
    model = fit(["a", "b"], problems.Chain(allowed_steps=[("a", "b")]))
    with pytest.raises(ValueError, match=r"example 1: .* no way to label 3 tokens"):
        model.predict([np.eye(2), np.ones((3, 2))])


@pytest.mark.parametrize("steps", ["BIO", [("a",)], 3, [("x", "y")]])
def test_bad_steps_are_refused(steps):
    with pytest.raises(ValueError, match="allowed_steps"):
        fit(["a", "b"], problems.Chain(allowed_steps=steps))
