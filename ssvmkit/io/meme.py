"""MEME's minimal motif format, which Tomtom, FIMO and Biopython read."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ssvmkit._utils.counts import BASES, check_background, check_counts
from ssvmkit._utils.files import FilePath
from ssvmkit._utils.validation import Floats, check_option
from ssvmkit.io._text import writing

# What the format assumes of a motif whose number of sites is not known.
_DEFAULT_SITES = 20


def write_meme(
    path: FilePath,
    counts: Any,
    name: str | Sequence[str] = "motif",
    *,
    background: ArrayLike | None = None,
    strands: str = "both",
) -> None:
    """Write one motif or several in MEME's minimal format.

    Args:
        path: The file. A failure leaves an older file as it was.
        counts: A (width, 4) array of base counts in ACGT order, a list of such arrays, or a
            dict of them by name. Rows that sum to 1 are probabilities, and are written as
            20 sites.
        name: One word, or a list with one for each motif. Several motifs with one name are
            numbered: `motif_1`, `motif_2`.
        background: The frequencies of A, C, G and T outside the motif; uniform by default.
        strands: "both", or "forward" for motifs that were found on one strand.
    """
    check_option("strands", strands, ["both", "forward"])
    frequencies = zip(BASES, check_background(background), strict=True)
    blocks = [
        "MEME version 4",
        f"ALPHABET= {BASES}",
        "strands: + -" if strands == "both" else "strands: +",
        "Background letter frequencies\n" + " ".join(f"{b} {f:.6g}" for b, f in frequencies),
        *(_motif_block(*motif) for motif in _name_motifs(counts, name).items()),
    ]
    with writing(path) as stream:
        stream.write("\n\n".join(blocks) + "\n")


def _name_motifs(counts: Any, name: str | Sequence[str]) -> dict[str, Floats]:
    if isinstance(counts, Mapping) and counts:
        name, counts = list(counts), list(counts.values())
    listed = isinstance(counts, list | tuple) or np.ndim(counts) == 3
    matrices = list(counts) if listed and any(np.ndim(m) == 2 for m in counts) else [counts]
    if not isinstance(name, str):
        names = list(name)
    elif len(matrices) == 1:
        names = [name]
    else:
        names = [f"{name}_{number}" for number in range(1, len(matrices) + 1)]
    for word in names:
        if not isinstance(word, str) or word.split() != [word]:
            raise ValueError(f"a motif's name must be one word without spaces, got {word!r}")
    if not len(matrices) == len(names) == len(set(names)):
        raise ValueError(f"expected {len(matrices)} distinct names, one per motif, got {names}")
    return {
        word: check_counts(matrix, f"the counts of {word}")
        for word, matrix in zip(names, matrices, strict=True)
    }


def _motif_block(name: str, counts: Floats) -> str:
    totals = counts.sum(axis=1, keepdims=True)
    # Sites with an N leave some rows short; the fullest row counts every site.
    n_sites = round(max(row_totals := totals.ravel().tolist()))
    if n_sites <= 1 and (counts % 1).any():
        n_sites = _DEFAULT_SITES
    if not all(row_totals):  # a row without counts is uniform
        counts, totals = counts + 0.25 * (totals == 0), totals + (totals == 0)
    probabilities = counts / totals
    # Readers multiply by the number of sites and round, which must give the counts back.
    decimals = max(6, len(str(n_sites)) + 1)
    row = f"\n %.{decimals}f" + f" %.{decimals}f" * 3
    return (
        f"MOTIF {name}\n"
        f"letter-probability matrix: alength= 4 w= {len(counts)} nsites= {n_sites} E= 0"
    ) + row * len(counts) % tuple(probabilities.ravel().tolist())
