"""Learn a motif that was planted in random DNA, and draw its logo and the convergence curve.

Usage: python examples/planted_motif.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

from ssvmkit import LatentSSVM, datasets, features, io, plot, problems

PLANTED = "CCACTAGGTGGC"

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "output/demo")
folder.mkdir(parents=True, exist_ok=True)

sequences, labels = datasets.make_motif(1000, 100, PLANTED, mutation_rate=0.1, random_state=0)
model = LatentSSVM(problems.Motif(width=12), random_state=0).fit(sequences, labels)

positives = [sequence for sequence, label in zip(sequences, labels, strict=True) if label]
counts = features.position_frequencies(model, positives)
held_out = datasets.make_motif(1000, 100, PLANTED, mutation_rate=0.1, random_state=1)
print("planted:", PLANTED, "(on either strand)")
print("learnt: ", "".join("ACGT"[base] for base in counts.argmax(axis=1)))
print(f"held-out error: {-model.score(*held_out):.1%}")

plt.switch_backend("Agg")
plot.motif_logo(counts)
plt.savefig(folder / "logo.png", dpi=150)
plot.convergence(model)
plt.savefig(folder / "convergence.png", dpi=150)
io.write_meme(folder / "motif.meme", counts)
print(f"wrote logo.png, convergence.png and motif.meme in {folder}")
