"""The finder's defaults on public data."""

import re

import numpy as np
import pytest

from benchmarks.known_motifs import read_peaks, similarity
from ssvmkit import datasets, io
from ssvmkit.motifs import MotifFinder
from tests.motif.reference import consensus, reverse_complement


def readings(motif):
    return f"{consensus(motif.counts)} {reverse_complement(consensus(motif.counts))}"


def test_sp1_peaks_give_nfy_sp1_and_ets(data_folder):
    finder = MotifFinder().fit(read_peaks(data_folder("chip_sp1"))[0][:2000])
    for core in "CCAAT", "GGGCGGG", "GGAAGT":
        assert sum(core in readings(motif) for motif in finder.motifs_) == 1


@pytest.mark.parametrize(("name", "site"), [("crp0", "TGTGA.{6}TCAC"), ("lex0", "CTG.{10}CAG")])
def test_whole_sites_are_found_in_a_few_sequences(data_folder, name, site):
    X = datasets.fetch_meme_example(name, data_home=data_folder("meme_examples").parent).X
    motif = MotifFinder().fit(X).motifs_[0]
    assert re.search(site, readings(motif))
    assert motif.width <= 24
    assert motif.share > 0.8


def test_pum2(data_folder):
    headers, X = io.read_fasta(data_folder("clip_pum2") / "test.fa.gz", descriptions=True)
    finder = MotifFinder(1, alphabet="rna").fit(X, [header.endswith("1") for header in headers])
    assert re.search("UGUA[HMW]AU[AW]", finder.motifs_[0].consensus)


@pytest.mark.parametrize("factor", ["ctcf", "rest", "usf1", "foxa1"])
def test_chip_gives_jaspars_motif_first(data_folder, factor):
    home = data_folder(f"chip_{factor}").parent
    X, y = datasets.fetch_chip(factor, data_home=home).train
    finder = MotifFinder(1).fit(np.array(X)[y == 1][:2000])
    known = datasets.fetch_jaspar(factor, data_home=home).counts
    assert similarity(finder.motifs_[0].counts, known) > 0.9
