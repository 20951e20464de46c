"""What a fitted motif model found: its sites, and their position frequency matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from ssvmkit._utils.threads import thread_count
from ssvmkit._utils.validation import Floats
from ssvmkit.problems.fitting import checked_data
from ssvmkit.problems.motif.dna import count_bases, site_bases, site_positions
from ssvmkit.problems.motif.problem import Motif


def motif_sites(model: Any, sequences: Any, min_score: float = 0.0) -> NDArray[np.void]:
    """Return the best site of each sequence that is predicted to hold the motif.

    Args:
        model: A fitted `LatentSSVM(Motif())`.
        sequences: DNA strings.
        min_score: Keep sites that score above this. `-np.inf` keeps one for every sequence that
            is as long as the motif.

    Returns:
        A structured array, which `pandas.DataFrame` takes. `sequence` is the index in
        `sequences`. `start` and `end` count from 0 along the given strand, as in BED. `strand` is
        +1 or -1. `score` is the model's margin for "holds the motif". `site` is the bases, read
        along the motif's strand.
    """
    rows, sites, scores, windows = _found(model, sequences, min_score)
    width = windows.shape[1]
    starts, strands = site_positions(sites).T
    letters = np.frombuffer(b"ACGTN", dtype="S1")[windows].view(f"S{width}")[:, 0]
    columns = {"sequence": rows, "start": starts, "end": starts + width, "strand": strands}
    columns |= {"score": scores, "site": letters.astype(f"U{width}")}
    table = np.empty(len(rows), dtype=[(name, each.dtype) for name, each in columns.items()])
    for name, each in columns.items():
        table[name] = each
    return table


def position_frequencies(model: Any, sequences: Any, min_score: float = 0.0) -> Floats:
    """Return the (width, 4) counts of A, C, G and T over the sites of `motif_sites`.

    Pass the positives only, or the counts include the negatives' chance matches.
    """
    windows = _found(model, sequences, min_score)[3]
    if not len(windows):
        raise ValueError(f"no sequence has a site that scores above min_score={min_score}")
    return count_bases(windows)


def _found(model: Any, sequences: Any, min_score: float) -> tuple[NDArray[Any], ...]:
    if not isinstance(getattr(model, "problem", None), Motif):
        raise TypeError(f"model must be a LatentSSVM(Motif()), got {model!r}")
    check_is_fitted(model)
    motif = model.problem_
    X, _ = checked_data(motif, sequences, None)
    sites, scores = motif.best_sites(model.coef_, X, thread_count(model.n_jobs))
    rows = np.flatnonzero((scores > min_score) & (sites >= 0))
    return rows, sites[rows], scores[rows], site_bases(X, rows, sites[rows], motif.width)
