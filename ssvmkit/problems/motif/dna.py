"""Small facts about DNA that the motif problem and its starts share.

A site is coded as 2 * start, plus 1 on the reverse strand.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from ssvmkit._ext.dna.sequences import Sequences
from ssvmkit._utils.validation import Codes, Floats, Ints

UNKNOWN = 4
_COMPLEMENT = np.array([3, 2, 1, 0, UNKNOWN], dtype=np.uint8)


def kmer_bases(kmers: Ints | int, k: int) -> Ints:
    """Return the k base codes of each k-mer, along a new last axis."""
    return np.asarray(kmers)[..., None] >> np.arange(2 * k - 2, -1, -2) & 3


def reverse_complements(k: int) -> Codes:
    return ((3 - kmer_bases(np.arange(4**k), k)) @ 4 ** np.arange(k)).astype(np.int32)


@functools.cache
def kmer_orientation(k: int, both_strands: bool) -> tuple[Codes, Floats]:
    """Return each k-mer's reading on the other strand, and its excess of G and T over A and C."""
    kmers = np.arange(4**k, dtype=np.int32)
    skews = np.where(kmer_bases(kmers, k) >= 2, 1.0, -1.0).sum(axis=1)
    return reverse_complements(k) if both_strands else kmers, skews


@functools.cache
def kmer_classes(k: int, both_strands: bool) -> Codes:
    """Number the k-mers from 0. On both strands, one shares its number with its complement."""
    kmers = np.arange(4**k if k else 0)
    if both_strands and k:
        kmers = np.unique(np.minimum(kmers, reverse_complements(k)), return_inverse=True)[1]
    classes = kmers.astype(np.int32)
    classes.flags.writeable = False
    return classes


def site_positions(sites: Codes) -> NDArray[np.int64]:
    """Return each site's start and strand, +1 or -1; (-1, 0) where there is no window."""
    positions = np.column_stack([sites >> 1, 1 - 2 * (sites & 1)]).astype(np.int64)
    positions[sites < 0] = -1, 0
    return positions


def site_bases(
    sequences: Sequences, rows: Ints, sites: Ints, width: int, flank: int = 0
) -> NDArray[np.uint8]:
    """Return the bases of a site in each row, read along its strand, with flanks."""
    bases, firsts = sequences.encoded()
    positions = (sites >> 1)[:, None] + np.arange(-flank, width + flank)
    # The gap around each sequence reads as unknown.
    positions = np.minimum(np.maximum(positions, -1), sequences.lengths[rows, None])
    windows = bases[firsts[rows, None] + positions]
    reverse = (sites & 1).astype(bool)
    windows[reverse] = _COMPLEMENT[windows[reverse, ::-1]]
    return windows


def count_bases(windows: NDArray[np.uint8], weights: Floats | None = None) -> Floats:
    """Return the (columns, 4) counts of A, C, G and T."""
    n_columns = windows.shape[1]
    cells = (windows + 5 * np.arange(n_columns)).ravel()
    counts = np.bincount(
        cells, None if weights is None else weights.repeat(n_columns), 5 * n_columns
    )
    return counts.reshape(n_columns, 5)[:, :4].astype(np.float64)
