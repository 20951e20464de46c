"""One fit: which form of ridge regression to use, tuning it on a sample, and solving it."""

import functools
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from ssvmkit._gram import Basis, Kernel, take
from ssvmkit._validation import Floats, Ints, require_memory
from ssvmkit.losses.decoder import Decoder
from ssvmkit.self.dual import DualRidge
from ssvmkit.self.grids import gamma_range, ridge_grid, search_gammas
from ssvmkit.self.leave_one_out import Spectrum
from ssvmkit.self.primal import Features, NormalEquations, PrimalRidge
from ssvmkit.self.selection import Selection, Trial

# With features, tuning costs little per example, and takes up to this many times more of them.
FEATURE_SAMPLE_FACTOR = 12
SCORED_FACTOR = 3
BLOCK_ROWS = 2048
# A Gaussian kernel on so few features usually has low numerical rank.
LOW_RANK_FEATURES = 3


@dataclass
class Training:
    """The checked data and options of a fit.

    Attributes:
        rows: The rows of X whose weight is above zero. The next three cover only these.
        weights: The weights in the regression.
        sample_weight: The weights in the score, which are the same unless the loss changed them.
    """

    X: Any
    rows: Ints
    weights: Floats
    sample_weight: Floats
    decoder: Decoder
    kernel: Kernel
    n_components: int | None
    intercept: bool
    rng: np.random.Generator
    n_threads: int
    verbose: bool

    def __post_init__(self) -> None:
        n_rows = len(self.rows)
        n_basis = min(self.n_components or n_rows, n_rows)
        self.landmarks: Ints | None = None
        self.n_features: int | None = None
        if self.kernel.function == "linear" and self.X.shape[1] <= n_basis:
            self.n_features = self.X.shape[1]
        elif n_basis < n_rows:
            self.landmarks = np.sort(self.rng.choice(self.rows, n_basis, replace=False))
            self.n_features = n_basis
        if self.n_features is None:
            require_memory(
                8 * n_rows**2 * (1 if self.kernel.function == "rbf" else 3),
                f"the kernel matrix of {n_rows:,} examples",
                "set n_components (to 1000, say) for the Nystroem approximation",
            )
        else:
            require_memory(
                8 * self.n_features * (6 * self.n_features + 4 * self.decoder.n_targets),
                f"fitting {self.n_features:,} features to {self.decoder.n_targets:,} targets",
                "set a smaller n_components",
            )
        # A Python kernel is slow, so each pair is evaluated once, for tuning and solving alike.
        self.gram: Floats | None = None
        if self.n_features is None and callable(self.kernel.function):
            self.gram = Basis(self.kernel, None, self.X, self.rows).gram(self.X)

    def tune(
        self, gammas: list[Any] | None, lams: list[float] | None, max_samples: int | None
    ) -> Selection:
        """Score the settings. None stands for a grid scaled to the data."""
        if len(self.rows) < 2:
            raise ValueError("gamma and lam cannot be chosen from 1 sample: give them as numbers")
        sample = self.rng.permutation(len(self.rows))[: self._sample_size(max_samples)]
        weights, total = self.weights[sample], self.weights.sum()
        selection = Selection(
            self.decoder.subset(sample),
            weights,
            self.sample_weight[sample],
            self.intercept,
            n_scored=min(len(sample), SCORED_FACTOR * (max_samples or len(sample))),
            race=gammas is None or lams is None,
            n_threads=self.n_threads,
        )
        tried: Iterable[Any] = gammas or search_gammas(
            *gamma_range(self.kernel, self.X, self.rows[sample]),
            best=lambda: selection.best.gamma or 0,
        )
        for gamma in self._progress(tried, "gamma"):
            spectrum = self._spectrum(gamma, sample)
            # The best ridge, lam sum(s), changes little with the amount of data, so it is what
            # a sample hands on. A single given lam is a strength to keep, and is kept.
            if lams is None:
                ridges = ridge_grid(spectrum.values, weights.sum() / total).tolist()
                trials = [Trial(gamma, ridge / total, ridge) for ridge in ridges]
            else:
                scale = total if len(lams) > 1 else weights.sum()
                trials = [Trial(gamma, lam, lam * scale) for lam in lams]
            selection.run(spectrum, trials)
        return selection

    def _sample_size(self, max_samples: int | None) -> int:
        n_rows = len(self.rows)
        size = min(max_samples or n_rows, n_rows)
        if self.n_features is not None:
            # As many examples as cost about what an eigendecomposition of that size does.
            factor = min(FEATURE_SAMPLE_FACTOR, 2 * (size / self.n_features) ** 2)
            factor = factor if self.decoder.n_targets <= size else 1
            size = min(n_rows, max(size, int(factor * size), 2 * self.n_features))
        require_memory(
            40 * size * (self.n_features or size),
            f"tuning on {size:,} examples",
            "lower max_tuning_samples, or give gamma and lam",
        )
        return size

    def _spectrum(self, gamma: float | None, sample: Ints) -> Spectrum:
        rows, weights = self.rows[sample], self.weights[sample]
        if self.n_features is not None:
            return Spectrum.of_features(self._features(gamma)(self.X[rows]), weights)
        if self.gram is not None:
            return Spectrum.of_kernel(self.gram[np.ix_(sample, sample)], weights)
        low_rank = self.kernel.function == "rbf" and self.X.shape[1] <= LOW_RANK_FEATURES
        gram = Basis(self.kernel, gamma, self.X, rows).gram(self.X)
        return Spectrum.of_kernel(gram, weights, try_low_rank=low_rank)

    def _features(self, gamma: float | None, lam: float | None = None) -> Features:
        if self.landmarks is None:
            return Features(self.X)
        return Features(self.X, Basis(self.kernel, gamma, self.X, self.landmarks), lam)

    def solve(self, gamma: float | None, lam: float) -> DualRidge | PrimalRidge:
        """Fit the regression on all the examples."""
        X, rows, weights = self.X, self.rows, self.weights
        if self.n_features is None:
            basis = Basis(self.kernel, gamma, X, rows)
            targets = self.decoder.targets()
            return DualRidge(basis, X, self.gram, targets, weights, lam, self.intercept)
        features = self._features(gamma, lam)
        # Blocks should fit the cache, yet be long beside the sums that each is added to.
        step = max(BLOCK_ROWS, 2 * self.n_features)
        if not self.decoder.embedded:
            step = max(step, min(self.decoder.n_targets // 8, 2**24 // self.n_features))
        spans = [slice(start, start + step) for start in range(0, len(rows), step)]
        parts = (
            NormalEquations.of_block(
                features(take(X, rows[block])), self.decoder.targets(block), weights[block]
            )
            for block in self._progress(spans, "block")
        )
        sums = functools.reduce(operator.add, parts)
        return PrimalRidge(features, sums, lam, self.intercept, (X, rows, weights))

    def _progress(self, steps: Iterable[Any], unit: str) -> Iterable[Any]:
        return tqdm(steps, desc="SELF", unit=unit) if self.verbose else steps
