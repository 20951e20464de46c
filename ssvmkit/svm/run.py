"""The record of one descent: its best point, its history and its progress bar."""

import math
import time

import numpy as np
from tqdm import tqdm

from ssvmkit._validation import Floats
from ssvmkit.svm.solver import Progress


class Run:
    def __init__(self, w: Floats, began: float) -> None:
        self.w, self.objective, self.gap = w, math.inf, 1.0
        self.converged = False
        self.failed = False
        self._began = began
        self._history: list[tuple[float, float, float]] = []

    def watch(self, progress: Progress) -> None:
        """Keep the latest point, so that an interruption loses nothing."""
        self.w, self.objective, self.gap = progress.w, progress.objective, progress.gap

    def record(self, bar: tqdm | None) -> None:
        """Add the latest point to the history."""
        self._history.append((self.objective, self.gap, time.perf_counter() - self._began))
        if bar is not None:
            bar.set_postfix_str(f"objective={self.objective:.6g}, gap={self.gap:.2g}", False)
            bar.update()

    @property
    def history(self) -> dict[str, Floats]:
        columns = np.array(self._history).reshape(-1, 3).T.copy()
        return dict(zip(("objective", "gap", "time"), columns, strict=True))
