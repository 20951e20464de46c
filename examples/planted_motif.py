"""Find two motifs that were planted in random DNA, and write a figure, the motifs and their sites.

Usage: python examples/planted_motif.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

from ssvmkit import datasets, io, motifs, plot

# Each motif, and the number of sequences that hold it.
PLANTED = {"CCACTAGGTGGC": 400, "TGACTCATC": 150}

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "output/demo")
folder.mkdir(parents=True, exist_ok=True)

peaks = datasets.make_motif(450, positive_fraction=0, random_state=0)[0]
for word, n in PLANTED.items():
    peaks += datasets.make_motif(n, motif=word, positive_fraction=1, random_state=n)[0]

finder = motifs.MotifFinder().fit(peaks)
print("planted, on either strand:", *PLANTED)
print(finder)

plt.switch_backend("Agg")
plot.motif_summary(finder).savefig(folder / "motifs.png", dpi=150)
io.write_meme(folder / "motifs.meme", finder)
io.write_bed(folder / "sites.bed", finder.sites(peaks))
print(f"wrote motifs.png, motifs.meme and sites.bed in {folder}")
