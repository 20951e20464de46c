"""Known motifs, the peaks that hold them, and how near a learnt motif comes."""

from pathlib import Path

import numpy as np
import pandas as pd


def similarity(counts: np.ndarray, known: np.ndarray, min_overlap: float = 0.75) -> float:
    """Return the best correlation of two motifs' frequencies, over both strands and all shifts
    at which they share `min_overlap` of the shorter one."""
    ours, theirs = (each / each.sum(axis=1, keepdims=True) for each in (counts, known))
    need = int(np.ceil(min_overlap * min(len(ours), len(theirs))))
    best = -1.0
    for strand in ours, ours[::-1, ::-1]:
        for shift in range(need - len(strand), len(theirs) - need + 1):
            a, b = strand[max(0, -shift) :], theirs[max(0, shift) :]
            n = min(len(a), len(b))
            best = max(best, np.corrcoef(a[:n].ravel(), b[:n].ravel())[0, 1])
    return best


def best_log_odds(sequences: list[str], counts: np.ndarray) -> np.ndarray:
    """Return the best site's log-odds in each of equally long ACGT sequences, on both strands."""
    frequencies = (counts + 0.25) / (counts.sum(axis=1, keepdims=True) + 1)
    letters = np.frombuffer("".join(sequences).encode(), np.uint8).reshape(len(sequences), -1)
    bases = np.searchsorted(np.frombuffer(b"ACGT", np.uint8), letters)
    n = bases.shape[1] - len(counts) + 1
    scores = [
        sum(column[bases[:, j : j + n]] for j, column in enumerate(odds)).max(axis=1)
        for odds in (np.log(4 * frequencies), np.log(4 * frequencies)[::-1, ::-1])
    ]
    return np.maximum(*scores)


def read_peaks(folder: Path) -> tuple[list[str], list[str], np.ndarray]:
    """Return a DeepBind set's training peaks, and its test sequences with their labels."""
    train, test = (pd.read_csv(path, sep="\t") for path in sorted(folder.glob("*.seq.gz")))
    return train["seq"].tolist(), test["seq"].tolist(), test["Bound"].to_numpy()
