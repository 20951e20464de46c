import itertools
import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import rand_score

from ssvmkit import io
from ssvmkit._ext.measures.sparse_matching import best_matching
from ssvmkit.metrics import coreference_scores, pair_loss

sides = st.dictionaries(st.integers(0, 9), st.integers(0, 3))


def entities(side, singletons):
    found = [{m for m in side if side[m] == cluster} for cluster in set(side.values())]
    return [entity for entity in found if singletons or len(entity) > 1]


def links(entity):
    return set(itertools.combinations(sorted(entity), 2)) or {tuple(entity)}


def recall_counts(keys, responses):
    """The five definitions, on sets, as (numerator, denominator)."""
    found = set().union(*responses)
    pieces = [sum(bool(k & r) for r in responses) + len(k - found) for k in keys]
    padded = responses + [set()] * (len(keys) - len(responses))
    matchings = [list(zip(keys, p, strict=False)) for p in itertools.permutations(padded)]
    n = sum(map(len, keys))
    resolved = [len(links(k) & set().union(*map(links, responses))) / len(links(k)) for k in keys]
    return [
        (n - sum(pieces), n - len(keys)),
        (sum(len(k & r) ** 2 / len(k) for k in keys for r in responses), n),
        (max(sum(len(k & r) for k, r in pairs) for pairs in matchings), n),
        (max(sum(2 * len(k & r) / (len(k) + len(r)) for k, r in p) for p in matchings), len(keys)),
        (sum(len(k) * share for k, share in zip(keys, resolved, strict=True)), n),
    ]


@given(st.lists(st.tuples(sides, sides), min_size=1, max_size=3), st.booleans())
def test_scores_equal_their_definitions(documents, singletons):
    scores = coreference_scores(*zip(*documents, strict=True), singletons=singletons)
    documents = [[entities(side, singletons) for side in pair] for pair in documents]
    for side, order in enumerate([1, -1]):
        counts = np.sum([recall_counts(*d[::order]) for d in documents], axis=0)
        found = [scores[name][side] for name in ("muc", "b_cubed", "ceaf_m", "ceaf_e", "lea")]
        assert_allclose(found, counts[:, 0] / np.maximum(counts[:, 1], 1))


def test_the_worked_example_of_pradhan_et_al():
    key = dict(zip("abcdefg", [1, 1, 1, 2, 2, 2, 2], strict=True))
    response = dict(zip("abcdfghi", [1, 1, 2, 2, 3, 3, 3, 3], strict=True))
    scores = coreference_scores([key], [response])
    assert_allclose(scores["muc"], [0.4, 0.4, 0.4])
    assert_allclose(scores["b_cubed"], [5 / 12, 1 / 2, 5 / 11])
    assert_allclose(scores["ceaf_m"], [4 / 7, 1 / 2, 8 / 15])
    assert_allclose(scores["ceaf_e"], [0.65, 1.3 / 3, 0.52])
    assert_allclose(scores["conll"], (0.4 + 5 / 11 + 0.52) / 3)


def test_all_cases_of_the_reference_scorer(data_folder):
    folder = data_folder("conll_scorer_cases")
    cases = json.loads((folder / "expected.json").read_text())["cases"]
    assert len(cases) == 36
    names = {"muc": "muc", "bcub": "b_cubed", "ceafm": "ceaf_m", "ceafe": "ceaf_e"}
    for label, case in cases.items():
        scores = coreference_scores(*(io.read_conll(folder / case[s]) for s in ("key", "response")))
        for name in names.keys() & case.keys():
            assert_allclose(scores[names[name]], case[name], atol=1e-4, err_msg=f"{label} {name}")


def test_ids_dicts_and_documents_agree_and_a_repeated_span_counts_once():
    spans, truth, guess = [(0, 1), (1, 2), (2, 3), (3, 4)], [5, 5, 5, 2], list("xxyy")
    document = io.Document(list("abcd"), spans, truth)
    repeated = io.Document(list("abcd"), [*spans, (0, 1)], [*guess, "z"])
    expected = coreference_scores([truth], [guess])
    for other in guess, dict(zip(spans, guess, strict=True)), repeated:
        for name, values in coreference_scores([document], [other]).items():
            assert_allclose(values, expected[name])
        assert pair_loss([document], [other]) == 0.5


def test_plain_ids_drop_their_singletons_too():
    truth, guess = [0, 0, 1, 2, 2, 3], [0, 1, 1, 2, 2, 3]
    as_dicts = ([dict(enumerate(ids))] for ids in (truth, guess))
    expected = coreference_scores(*as_dicts, singletons=False)
    assert coreference_scores([truth], [guess], singletons=False) == expected
    assert expected["b_cubed"][0] == 2.5 / 4


def test_a_true_mention_in_two_clusters_counts_as_in_the_reference_scorer():
    spans = [(0, 1), (1, 2), (1, 2), (2, 3)]
    truth = io.Document(list("abc"), spans, [0, 0, 1, 1])
    scores = coreference_scores([truth], [[0, 0, 0, 1]])
    assert_allclose(scores["muc"][:2], [0, 0])
    assert_allclose(scores["b_cubed"][:2], [2 / 4, 2.5 / 3])
    assert_allclose(scores["ceaf_m"][:2], [3 / 4, 1])


@given(st.integers(0, 10**6), st.sampled_from([2, 3, 1000]))
def test_the_sparse_matching_is_as_good_as_scipys(seed, n_values):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 60, 2)
    weights = rng.integers(n_values, size=shape) / 7 * (rng.random(shape) < rng.random() / 3)
    table = sparse.csr_array(weights)
    chosen = best_matching(table.indptr, table.indices, table.data, shape[1])
    rows = np.flatnonzero(chosen >= 0)
    assert len(set(chosen[rows])) == len(rows)
    best = weights[linear_sum_assignment(weights, maximize=True)].sum()
    assert weights[rows, chosen[rows]].sum() == pytest.approx(best)


def test_memory_grows_linearly():
    n = 100_000
    tracemalloc.start()
    try:  # each cluster overlaps two, so that all are one group
        scores = coreference_scores([np.arange(n) // 2], [(np.arange(n) + 1) // 2])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert scores["ceaf_m"][0] == 0.5
    assert peak < 300 * n


def tale(name, words="xyz", part=""):
    first = int(name == "b")
    return io.Document(list(words), [(first, first + 1), (2, 3)], [0, 0], name=name, part=part)


def test_documents_are_paired_by_name_and_part():
    key = [tale("a"), tale("b", part="000"), tale("b", "wxyz", part="001")]
    response = [tale("b", "wxyz", part="1"), tale("b", part="0"), tale("a")]
    assert coreference_scores(key, response)["conll"] == 1
    assert pair_loss(key, response) == 0
    assert coreference_scores([tale("key"), tale("b")], [tale("b"), tale("output")])["conll"] == 1
    with pytest.raises(ValueError, match="y_pred has none like <Document 'a'"):
        coreference_scores(key, response[:2])
    with pytest.raises(ValueError, match="y_true has none like <Document 'a'"):
        coreference_scores(key[1:], response)
    with pytest.raises(ValueError, match="same texts"):
        coreference_scores([tale("a")], [tale("c", "pqr")])


def test_pair_loss_is_the_mean_of_one_minus_the_rand_index():
    rng = np.random.default_rng(0)
    y, guess = ([rng.integers(4, size=m) for m in (2, 9, 30)] for _ in range(2))
    assert_allclose(
        pair_loss([*y, [1]], [*guess, [1]]), 1 - np.mean(list(map(rand_score, y, guess)))
    )
    assert pair_loss([{"a": 0, "b": 0}], [{"b": 0, "c": 0}]) == pytest.approx(2 / 3)


@pytest.mark.parametrize("metric", [coreference_scores, pair_loss])
@pytest.mark.parametrize(
    ("y_true", "y_pred", "message"),
    [
        ([[0, 1]], [[0, 1, 1]], r"y_true\[0\] has 2 mentions"),
        ([[0, 1]], [[0, 1]] * 2, "inconsistent"),
        ([0, 1], [0, 1], "one cluster id per item"),
        ([[0, 1]], [[0, np.nan]], r"y_pred\[0\]\[1\]"),
        ([], [], "empty"),
        ([io.Document(["a"], [], [])], [io.Document(["a", "b"], [], [])], "same texts"),
    ],
)
def test_bad_input(metric, y_true, y_pred, message):
    with pytest.raises((ValueError, TypeError), match=message):
        metric(y_true, y_pred)
