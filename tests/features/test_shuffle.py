import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from ssvmkit.features import dinucleotide_shuffle


def signature(sequence):
    return sequence[:1], sequence[-1:], Counter(itertools.pairwise(sequence))


@given(st.lists(st.text("ACGTNacgtnRYu", max_size=60), max_size=5), st.integers(1, 3))
def test_counts_and_ends_are_kept(sequences, n_copies):
    shuffled = dinucleotide_shuffle(sequences, n_copies, random_state=0)
    expected = [signature(s.upper()) for s in sequences for _ in range(n_copies)]
    assert list(map(signature, shuffled)) == expected


@pytest.mark.parametrize("sequence", ["AACACCGAGC", "ACAGGCAAGA", "ANNACNCAAN", "AAAACAACCG"])
@pytest.mark.parametrize(("n_sequences", "n_copies"), [(1, 20_000), (20_000, 1)])
def test_uniform_over_all_sequences_with_those_counts(sequence, n_sequences, n_copies):
    middles = itertools.product(set(sequence), repeat=len(sequence) - 2)
    candidates = (sequence[0] + "".join(middle) + sequence[-1] for middle in middles)
    possible = {s for s in candidates if signature(s) == signature(sequence)}
    drawn = Counter(dinucleotide_shuffle([sequence] * n_sequences, n_copies, random_state=0))
    assert set(drawn) == possible
    assert chisquare(list(drawn.values())).pvalue > 1e-3


def test_the_seed_alone_decides():
    sequences = ["ACGGTCATTGACCATGCAGT" * 3] * 300
    first = dinucleotide_shuffle(sequences, random_state=1, n_jobs=1)
    assert first == dinucleotide_shuffle(sequences, random_state=1, n_jobs=2)
    assert len({*first, *dinucleotide_shuffle(sequences, random_state=2)}) == 600


@pytest.mark.parametrize(
    "wrap",
    [
        np.array,
        iter,
        lambda strings: pd.Series(strings, index=[5, 3]),
        lambda strings: [Seq(s) for s in strings],
        lambda strings: [s.lower().encode() for s in strings],
    ],
)
def test_other_containers(wrap):
    sequences = ["ACGGTCATTGACC", "TTGACAGT"]
    assert dinucleotide_shuffle(wrap(sequences), 2, 0) == dinucleotide_shuffle(sequences, 2, 0)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("ACGT",), TypeError, "got one str"),
        ((["AC", None],), TypeError, "sequence 1 must be a DNA string"),
        ((["AC", "A C"],), ValueError, "sequence 1 .* ' ' at position 1"),
        ((["ACé"],), ValueError, "sequence 0 .* 'é' at position 2"),
        ((["AC"], 0), ValueError, "n_copies"),
        ((["AC"], 10**15), MemoryError, "lower n_copies"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        dinucleotide_shuffle(*arguments)


def test_biopython_records_read_as_their_text():
    text = "ACGTTGCAAGCT"
    records = [SeqRecord(Seq(text)), Seq(text), text.encode()]
    assert dinucleotide_shuffle(records, 1, 0) == dinucleotide_shuffle([text] * 3, 1, 0)
