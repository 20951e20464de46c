"""Reading, shuffling and writing DNA, and listing the sites of a motif."""

import functools
import itertools
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from Bio import SeqIO

from benchmarks.harness import Match, case
from ssvmkit import LatentSSVM
from ssvmkit.datasets import make_motif
from ssvmkit.features import dinucleotide_shuffle, motif_sites, position_frequencies
from ssvmkit.io import read_fasta, write_meme
from ssvmkit.problems import Motif

SCRATCH = tempfile.TemporaryDirectory()


@case("read_fasta (sequences of 200 bp)", [20, 10_000, 100_000])
def fasta(n_sequences):
    path = Path(SCRATCH.name, "sequences.fa")
    sequences, _ = make_motif(n_sequences, 200, random_state=0)
    with path.open("w") as stream:
        for number, sequence in enumerate(sequences):
            lines = (sequence[start : start + 60] for start in range(0, 200, 60))
            print(f">peak{number} chr1", *lines, sep="\n", file=stream)

    def biopython(_):
        records = [(record.id, str(record.seq)) for record in SeqIO.parse(path, "fasta")]
        return tuple(zip(*records, strict=True))

    return Match(
        lambda _: read_fasta(path),
        {"Bio.SeqIO.parse": biopython},
        lambda result: np.mean(np.equal(result[1], sequences)),
        "share read right",
    )


def shuffle_in_python(sequence, rng):
    """Draw last exits until they all lead to the final letter, then shuffle the other exits."""
    exits = defaultdict(list)
    for letter, following in itertools.pairwise(sequence):
        exits[letter].append(following)
    while True:
        last = {letter: rng.choice(exits[letter]) for letter in exits if letter != sequence[-1]}
        reached = list(last)
        for _ in last:
            reached = [last[letter] for letter in reached if last[letter] in last]
        if not reached:
            break
    for letter, following in exits.items():
        rng.shuffle(following)
        if letter in last:
            chosen = [at for at, each in enumerate(following) if each == last[letter]]
            following.insert(0, following.pop(rng.choice(chosen)))
    path = [sequence[0]]
    for _ in sequence[1:]:
        path.append(exits[path[-1]].pop())
    return "".join(path)


@case("dinucleotide_shuffle (sequences of 200 bp)", [10, 2_000, 20_000])
def shuffle(n_sequences):
    sequences, _ = make_motif(n_sequences, 200, random_state=0)
    rng = random.Random(0)
    return Match(
        lambda n_threads: dinucleotide_shuffle(sequences, random_state=0, n_jobs=n_threads),
        {"plain Python": lambda _: [shuffle_in_python(each, rng) for each in sequences]},
        lambda result: np.mean(
            [a.count("CG") == b.count("CG") for a, b in zip(result, sequences, strict=True)]
        ),
        "share with their CpG count",
    )


@functools.cache
def motif_model():
    return LatentSSVM(Motif(), random_state=0).fit(*make_motif(random_state=1))


def site_report(report, n_sequences):
    """The scan that takes the time is set against its peers among the cases of Motif."""
    model, sequences = motif_model(), make_motif(n_sequences, 200, random_state=0)[0]
    return Match(lambda n_threads: report(model.set_params(n_jobs=n_threads), sequences))


for report in motif_sites, position_frequencies:
    case(f"{report.__name__} (sequences of 200 bp)", [20, 2_000, 20_000])(
        functools.partial(site_report, report)
    )


@case("write_meme (motifs of width 15)", [1, 100, 1_000])
def meme(n_motifs):
    counts = np.random.default_rng(0).multinomial(500, [0.25] * 4, (n_motifs, 15))
    path = Path(SCRATCH.name, "motifs.meme")

    def savetxt(_):
        with path.open("w") as stream:
            stream.write("MEME version 4\n\nALPHABET= ACGT\n\nBackground letter frequencies\n")
            stream.write("A 0.25 C 0.25 G 0.25 T 0.25\n")
            for number, matrix in enumerate(counts):
                stream.write(f"\nMOTIF m{number}\n")
                stream.write(f"letter-probability matrix: w= 15 nsites= {matrix[0].sum()}\n")
                np.savetxt(stream, matrix / matrix.sum(axis=1, keepdims=True), "%.6f")

    return Match(lambda _: write_meme(path, counts), {"numpy.savetxt": savetxt})
