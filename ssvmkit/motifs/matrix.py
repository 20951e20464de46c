"""A motif as the user sees it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from ssvmkit._utils.counts import (
    alphabet_of,
    base_frequencies,
    check_counts,
    count_sites,
    strands_of,
)
from ssvmkit._utils.validation import Floats

# IUPAC's letter for each set of bases, with A, C, G and T as the bits 1, 2, 4 and 8.
_IUPAC = "-ACMGRSVTWYHKDBN"
_MEMBERS = np.arange(1, 16)[:, None] >> np.arange(4) & 1
_PROFILES = _MEMBERS / _MEMBERS.sum(axis=1, keepdims=True)


@dataclass(eq=False, repr=False)
class MotifMatrix:
    """A named count matrix.

    Attributes:
        counts: (width, 4) counts of A, C, G and T (or U).
        name: What people call it, such as "SP1".
    """

    counts: Floats
    name: str

    def __post_init__(self) -> None:
        self.counts = check_counts(self.counts)

    @property
    def width(self) -> int:
        """The number of bases."""
        return len(self.counts)

    @property
    def n_sites(self) -> int:
        """The number of sites that were counted."""
        return count_sites(self.counts)

    @property
    def alphabet(self) -> str:
        """Either "dna" or "rna"."""
        return alphabet_of(self.counts)

    @property
    def strands(self) -> str:
        """Either "both" or "forward"."""
        return strands_of(self.counts)

    @property
    def bits(self) -> float:
        """The information content against a uniform background: the logo's total height."""
        return float(rel_entr(base_frequencies(self.counts), 0.25).sum() / np.log(2))

    @property
    def consensus(self) -> str:
        """For each position, the IUPAC letter whose bases are nearest to the frequencies."""
        distances = ((base_frequencies(self.counts)[:, None] - _PROFILES) ** 2).sum(axis=2)
        letters = "".join(_IUPAC[1 + nearest] for nearest in distances.argmin(axis=1))
        return letters.replace("T", "U") if self.alphabet == "rna" else letters

    def __repr__(self) -> str:
        return f"MotifMatrix({self.name!r}, {self.consensus}, {self.n_sites:,} sites)"


@dataclass(eq=False, repr=False)
class FoundMotif(MotifMatrix):
    """A motif that `MotifFinder` found. Its `counts` are those of its sites in the positives.

    Attributes:
        p_value: The chance that the search would find as good a motif where there is none.
        fdr: The estimated share of its sites in the positives that are there by chance.
        share: The share of the positives that have a site.
        in_repeat: Whether the sites also share their flanks, as copies of a long repeat do.
        positions: The number of sites in each twentieth of their sequence's length.
        scoring_counts: The matrix that scores its sites: counts in which weak sites have a part.
        cutoffs: Rows of a site's p-value and the false discovery rate of the sites up to it.
        max_site_p_value: The p-value up to which a window is a site.
    """

    p_value: float
    fdr: float
    share: float
    in_repeat: bool
    positions: Floats
    scoring_counts: Floats
    cutoffs: Floats
    max_site_p_value: float

    def __repr__(self) -> str:
        note = ", in a repeat" if self.in_repeat else ""
        return (
            f"FoundMotif({self.consensus}, p={self.p_value:.2g}, {self.n_sites:,} sites in "
            f"{self.share:.0%} of the positives, FDR {self.fdr:.0%}{note})"
        )
