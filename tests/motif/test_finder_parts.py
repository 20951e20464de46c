"""The finder's tests, controls and kernels, each against its definition."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.kernel_ridge import KernelRidge

from ssvmkit._ext.dna.background import background_logs
from ssvmkit._ext.dna.kmer_counts import count_words
from ssvmkit._ext.dna.mixture import Mixture
from ssvmkit._ext.dna.repeats import mask_repeats
from ssvmkit._ext.dna.sequences import Sequences
from ssvmkit.motifs import MotifMatrix, compare, controls, kmer_model
from ssvmkit.motifs.significance import contrast_test, refit_test, shuffle_test
from tests.motif.reference import consensus, plant, random_dna, reverse_complement

SEEDS = st.integers(0, 999)


@given(n=st.integers(1, 5), n_rows=st.integers(2, 4), top=st.sampled_from([1, 3, 15]), seed=SEEDS)
def test_the_shuffle_test_equals_enumeration(n, n_rows, top, seed):
    grades = np.random.default_rng(seed).integers(top + 1, size=(n_rows, n))
    sums = np.array([sum(each) for each in itertools.product(*grades.T)])
    assert np.exp(shuffle_test(grades)) == pytest.approx(np.mean(sums >= grades[0].sum()))


@pytest.mark.parametrize("n_hits", [400, 1500, 2000])
def test_the_shuffle_test_is_exact_far_in_the_tail(n_hits):
    grades = np.zeros((5, 2000), dtype=int)
    grades[0, :n_hits] = grades[1, n_hits:] = 7
    exact = np.logaddexp.reduce(stats.binom.logpmf(np.arange(n_hits, 2001), 2000, 0.2))
    assert shuffle_test(grades) == pytest.approx(exact, rel=1e-8)


def test_the_refit_test_keeps_its_level():
    rng = np.random.default_rng(0)
    gains = rng.gumbel(-9, 3, (300, 25))
    p_values = np.exp([refit_test(each[0], each[1:], rng) for each in gains])
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    assert refit_test(-3.0, np.full(24, -3.0), rng) > np.log(0.3)


def test_the_contrast_allows_for_chance_and_for_length():
    equal, none = np.array([[100, 100], [9000, 9000]]), np.zeros(2)
    assert np.exp(contrast_test(np.array([30, 10]), none, equal)) == pytest.approx(
        stats.binomtest(30, 40, alternative="greater").pvalue
    )
    assert contrast_test(np.array([30, 10]), np.array([25, 5]), equal) > np.log(0.3)
    assert contrast_test(np.array([30, 10]), none, equal * [[1, 1], [3, 1]]) > np.log(0.3)


@given(texts=st.lists(st.text("ACGTACGTN", max_size=280), min_size=1, max_size=3), seed=SEEDS)
def test_shuffles_keep_pairs_and_leave_unknown_bases_in_place(texts, seed):
    shuffled = controls.shuffles(Sequences(texts), 2, np.random.default_rng(seed), 1)
    for before, after in zip(texts * 2, shuffled.texts, strict=True):
        for a, b in zip(before.split("N"), after.split("N"), strict=True):
            assert (len(a), Counter(itertools.pairwise(a))) == (
                len(b),
                Counter(itertools.pairwise(b)),
            )


def test_shuffles_keep_the_local_composition():
    rng = np.random.default_rng(0)
    text = random_dna(rng, 1, 300, 0.9)[0] + random_dna(rng, 1, 300, 0.1)[0]
    (shuffled,) = controls.shuffles(Sequences([text]), 1, rng, 1).texts
    assert shuffled != text
    assert Counter(shuffled[:300]) == Counter(text[:300])


@given(shift=st.integers(0, 40), length=st.integers(30, 60), flip=st.booleans(), seed=SEEDS)
def test_long_copies_are_masked_on_either_strand(shift, length, flip, seed):
    (text,) = random_dna(np.random.default_rng(seed), 1, 100)
    copy = text[shift : shift + length]
    X = Sequences([text, "N" + (reverse_complement(copy) if flip else copy)])
    first, second = X.with_bases(mask_repeats(X, 40)).texts
    assert first == text
    assert second == ("N" * (length + 1) if length >= 40 else X[1])


@given(texts=st.lists(st.text("ACGTACGTN", max_size=30), max_size=4), gap=st.integers(0, 9))
def test_spaced_words_are_counted_once_a_sequence(texts, gap):
    words = ["".join(each) for each in itertools.product("ACGT", repeat=3)]
    windows = [[t[k : k + 3 + gap] for k in range(len(t) - 2 - gap)] for t in texts]
    present = [{w[:2] + w[-1] for w in each if "N" not in w} for each in windows]
    found = count_words(Sequences(texts), np.arange(64, dtype=np.int32), np.ones(len(texts)), gap)
    assert found.tolist() == [sum(word in each for each in present) for word in words]


def test_the_background_is_the_chain_bent_to_its_surroundings():
    rng = np.random.default_rng(0)
    X = Sequences(plant(rng, random_dna(rng, 1, 160, 0.7), "NN"))
    chain, overall = rng.dirichlet([3] * 4, (5, 5)), rng.dirichlet([9] * 4)
    bases, (first,) = X.encoded()
    found = background_logs(X, chain, overall, 1)
    for p in np.flatnonzero(bases < 4):
        near = (
            np.bincount(bases[max(p - 50, first) : p + 51], minlength=5)[:4] - np.eye(4)[bases[p]]
        )
        chances = chain[bases[p - 2], bases[p - 1]] * (near + 100 * overall) / overall
        assert found[p] == pytest.approx(np.log(chances[bases[p]] / chances.sum()), abs=1e-5)


@pytest.mark.usefixtures("instruction_set")
def test_a_word_grows_across_a_gap_to_the_whole_motif():
    rng = np.random.default_rng(0)
    X = random_dna(rng, 300, 80)
    for k, gap in enumerate(random_dna(rng, 120, 5)):
        site = f"TGCGACT{gap}CAAGT"
        X[k] = plant(rng, [X[k]], reverse_complement(site) if k % 2 else site)[0]
    X, uniform = Sequences(X), np.full(4, 0.25)
    logs = np.where(X.encoded()[0] < 4, np.log(0.25), 0).astype(np.float32)
    word = np.eye(4)[["ACGT".index(base) for base in "GCGACT"]] + 0.05
    ((counts, share, gain),) = Mixture(X, logs, uniform, 30, True, 1).refine(
        [(word, 0.1)], 20, 0.01
    )
    assert (consensus(counts)[:7], consensus(counts)[12:]) == ("TGCGACT", "CAAGT")
    assert share == pytest.approx(0.4, abs=0.01)
    by_hand = 120 * (12 * np.log(4) - np.log(2 * 64)) + 120 * np.log(0.4) + 180 * np.log(0.6)
    assert gain == pytest.approx(by_hand - 17 * (np.log(61) + 0.5), rel=0.02)


def test_the_kmer_model_is_kernel_ridge_regression(monkeypatch):
    monkeypatch.setattr(kmer_model, "TOLERANCE", 1e-6)
    rng = np.random.default_rng(0)
    X, y = random_dna(rng, 14, 20), np.arange(14) < 6

    def words(text):
        return np.array([list(text[k : k + 8]) for k in range(13)])

    def kernel(a, b):
        others = np.concatenate([words(b), words(reverse_complement(b))])
        return (0.2 ** (words(a)[:, None] != others).sum(axis=2)).sum() / 13

    centre = np.eye(14) - 1 / 14
    gram = centre @ [[kernel(a, b) for b in X] for a in X] @ centre
    expected = KernelRidge(alpha=2, kernel="precomputed").fit(gram, y - y.mean()).predict(gram)
    weights = kmer_model.fit_kmers(Sequences(X), y, True, 1)
    np.testing.assert_allclose(
        kmer_model.kmer_scores(Sequences(X), weights, 1), expected, atol=1e-4
    )


@given(widths=st.lists(st.integers(1, 9), min_size=2, max_size=5), seed=SEEDS)
def test_compare_equals_brute_force(widths, seed):
    rng = np.random.default_rng(seed)
    query, *database = (rng.dirichlet([0.4] * 4, width) for width in widths)

    def correlation(target, offset, strand):
        a, b = np.full((2, 30, 4), 0.25)
        a[10 + offset :][: len(query)] = query[::strand, ::strand]
        b[10:][: len(target)] = target
        return np.corrcoef(a.ravel(), b.ravel())[0, 1]

    found = compare(query, database, n_matches=9, min_similarity=0)
    assert found["similarity"].is_monotonic_decreasing
    for k, target in enumerate(database):
        offsets = range(1 - len(query), len(target))
        best = max(correlation(target, offset, strand) for offset in offsets for strand in (1, -1))
        rows = found[found["match"] == k]
        assert len(rows) == (best >= 0)
        for row in rows.itertuples():
            assert row.similarity == pytest.approx(best)
            assert correlation(target, row.offset, row.strand) == pytest.approx(best)


def test_compare_names_matches_and_leaves_out_poor_ones():
    known, other = np.random.default_rng(0).dirichlet([0.1] * 4, (2, 12))
    database = {"M1": MotifMatrix(other, "other"), "M2": MotifMatrix(known, "known")}
    found = compare({"mine": known[2:][::-1, ::-1]}, database)
    assert found.drop(columns="similarity").to_numpy().tolist() == [["mine", "M2", "known", 2, -1]]
    with pytest.raises(ValueError, match="database has no motifs"):
        compare(known, {})
