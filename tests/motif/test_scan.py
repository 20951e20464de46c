"""The window search equals brute force on every instruction set."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssvmkit._ext.dna.sequences import Sequences
from ssvmkit.problems import Motif
from tests.motif.reference import reverse_complement, window_scores

pytestmark = pytest.mark.usefixtures("instruction_set")


def ready(width, order, both, composition=False, skip_unknown=True):
    strands = "both" if both else "forward"
    problem = Motif(width, strands, order, composition=composition, skip_unknown=skip_unknown)
    problem.initialize(["A" * width] * 2, [0, 1])
    return problem


def random_dna(rng, length, letters="ACGT"):
    return "".join(rng.choice(list(letters), length))


def assert_best_windows(problem, w, sequences, n_threads=1):
    """With whole-number weights sums are exact, so the first of tied windows must win."""
    X = problem.check_inputs(sequences)
    found = problem.predict_latent(w, X, None, n_threads)
    leads = problem.decision_function(w, X, n_threads)
    both = problem.strands == "both"
    for sequence, site, lead in zip(sequences, found, leads, strict=True):
        scores = window_scores(
            sequence, w, problem.width, problem.background_order, both, problem.skip_unknown
        )
        if not scores:
            assert site.tolist() == [-1, 0]
            assert -np.inf < lead < 0
            continue
        best = max(scores, key=scores.get)
        assert lead == pytest.approx(scores[best] + problem.width * w[-1], rel=1e-12, abs=1e-12)
        if (w == w.round()).all():
            assert tuple(site) == best
        assert scores[tuple(site)] == pytest.approx(scores[best], rel=1e-12, abs=1e-12)


@given(
    sequences=st.lists(st.text("ACGTacgtuNnRY", max_size=90), min_size=1, max_size=4),
    width=st.integers(1, 23),
    order=st.sampled_from([None, 0, 1, 2, 3, 4]),
    both=st.booleans(),
    tied=st.booleans(),
    skip=st.booleans(),
    seed=st.integers(0, 999),
)
def test_best_window_equals_brute_force(sequences, width, order, both, tied, skip, seed):
    problem, rng = ready(width, order, both, skip_unknown=skip), np.random.default_rng(seed)
    w = rng.standard_normal(problem.n_weights_)
    assert_best_windows(problem, w.round() if tied else w, [*sequences, random_dna(rng, 70)])


@pytest.mark.parametrize("order", [None, 2, 3, 6])
def test_every_length_and_the_last_window(order):
    problem, rng = ready(5, order, True), np.random.default_rng(0)
    w = np.zeros(problem.n_weights_)
    w[20:-1] = rng.integers(-1, 2, problem.n_weights_ - 21)
    w[[2, 6, 10, 13, 18]] = 30  # GGGCG
    lengths = range(0, 140, 1 if order != 6 else 29)
    sequences = [random_dna(rng, n, "AT") + "GGGCG" for n in lengths]
    assert_best_windows(problem, w, sequences)
    starts = problem.predict_latent(w, problem.check_inputs(sequences), None, 1)[:, 0]
    assert starts.tolist() == list(lengths)


def test_sites_on_the_borders_of_chunks_and_pieces():
    problem, rng = ready(8, 2, True), np.random.default_rng(1)
    w = 0.05 * rng.standard_normal(problem.n_weights_)
    w[4 * np.arange(8) + [2, 2, 1, 2, 1, 1, 1, 2]] += 1
    filler = random_dna(rng, 40_000, "AT")
    starts = [border + shift for border in (2048, 16384, 32768) for shift in range(-9, 3)]
    sequences = [filler[:s] + "GGCGCCCG" + filler[s:] for s in starts]
    X = problem.check_inputs(sequences)
    assert problem.predict_latent(w, X, None, 2).tolist() == [[s, 1] for s in starts]
    expected = [
        window_scores(text[s - 9 : s + 17], w, 8, 2, True)[9, 1] + 8 * w[-1]
        for text, s in zip(sequences, starts, strict=True)
    ]
    np.testing.assert_allclose(problem.decision_function(w, X, 2), expected, rtol=1e-12)
    assert [problem.complete(w, text, 1) for text in sequences] == [(s, 1) for s in starts]


@pytest.mark.parametrize("scale", [0.0, 1e-300, 1e-9, 1e12])
def test_differences_far_below_the_rough_resolution(scale):
    problem, rng = ready(12, 2, True), np.random.default_rng(2)
    w = 1e-7 * rng.standard_normal(problem.n_weights_)
    w[:4] = 1
    sequence = random_dna(rng, 300)
    scores = window_scores(sequence, w, 12, 2, True)
    expected = max(scores, key=scores.get) if scale else (0, 1)
    assert problem.complete(scale * w, sequence, 1) == expected


def test_windows_with_an_unknown_base_never_hide_the_best_one():
    problem, rng = ready(8, 2, True), np.random.default_rng(5)
    w = 0.05 * rng.standard_normal(problem.n_weights_)
    w[4 * np.arange(8) + 2] += 1
    decoys = [("GGGGNGGG" + random_dna(rng, 9, "AT")) * n for n in (1, 150, 1000)]
    assert_best_windows(problem, w, [*decoys, "N" * 17_000 + "ACGTACGTA", "GGGGGGGN" * 2200])


def test_the_widest_motif():
    problem, rng = ready(1000, 1, True), np.random.default_rng(3)
    assert_best_windows(problem, np.abs(rng.normal(5, 1, problem.n_weights_)), ["ACGT" * 262])
    site = random_dna(rng, 1000)
    w = np.zeros(problem.n_weights_)
    w[4 * np.arange(1000) + ["ACGT".index(base) for base in site]] = 1
    assert problem.complete(w, random_dna(rng, 2047) + site + "ACGT", 1) == (2047, 1)


@given(
    sequence=st.text("ACGTN", max_size=30),
    order=st.sampled_from([None, 0, 2]),
    both=st.booleans(),
    truth=st.sampled_from([None, 0, 1]),
    scale=st.sampled_from([0.03, 0.3]),
    seed=st.integers(0, 999),
)
def test_argmaxes_equal_brute_force_over_joint_features(sequence, order, both, truth, scale, seed):
    problem = ready(4, order, both, composition=True)
    w = scale * np.random.default_rng(seed).standard_normal(problem.n_weights_)
    sites = list(window_scores(sequence, w, 4, None, both))

    def value(y, h):
        loss = 0 if truth is None else problem.loss(truth, y, h)
        return w @ problem.joint_feature(sequence, y, h) + loss

    best = max([value(0, None), *(value(1, site) for site in sites)])
    assert value(*problem.argmax(w, sequence, truth)) == pytest.approx(best)
    if sites:
        completed = value(1, problem.complete(w, sequence, 1))
        assert completed == pytest.approx(max(value(1, site) for site in sites))


def test_both_strands_score_a_sequence_as_its_reverse_complement():
    problem, rng = ready(9, 2, True, composition=True), np.random.default_rng(4)
    w = rng.standard_normal(problem.n_weights_)
    sequences = [random_dna(rng, n, "ACGTACGTN") for n in range(9, 80)]
    given_strand, other_strand = (
        problem.decision_function(w, problem.check_inputs(texts), 1)
        for texts in (sequences, map(reverse_complement, sequences))
    )
    np.testing.assert_allclose(given_strand, other_strand)


def test_an_instruction_set_that_is_not_here_is_refused(monkeypatch):
    monkeypatch.setenv("SSVMKIT_SIMD", "neon9")
    with pytest.raises(ValueError, match="SSVMKIT_SIMD"):
        ready(3, None, True).argmax(np.zeros(13), "ACGT")


@pytest.mark.parametrize("length", [1, 31, 32, 33, 100])
def test_every_ascii_letter_is_coded_or_refused(length):
    codes = {"A": 0, "C": 1, "G": 2, "T": 3, "U": 3} | dict.fromkeys("NRYSWKMBDHVX", 4)
    for letter in map(chr, range(128)):
        sequences = Sequences(["C" * (length - 1) + letter])
        if letter.upper() in codes:
            bases, (first,) = sequences.encoded()
            assert bases[first : first + length].tolist() == [1] * (length - 1) + [
                codes[letter.upper()]
            ]
        else:
            with pytest.raises(ValueError, match=f"at position {length - 1}"):
                sequences.encoded()
