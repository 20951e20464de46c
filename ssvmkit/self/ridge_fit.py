"""One fit: which form of ridge regression to use, tuning it on a sample, and solving it."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from tqdm import tqdm

from ssvmkit._utils.kernels import Basis, Kernel, threads_for
from ssvmkit._utils.threads import blas_threads, map_ahead, thread_count
from ssvmkit._utils.validation import (
    Floats,
    Ints,
    check_same_count,
    check_sample_weight,
    make_rng,
    require_memory,
)
from ssvmkit.losses.base import Loss
from ssvmkit.losses.decoder import Decoder
from ssvmkit.losses.outputs import Outputs
from ssvmkit.losses.over_parts import bind_loss
from ssvmkit.self.dual import DualRidge
from ssvmkit.self.grids import gamma_range, ridge_grid, search_gammas
from ssvmkit.self.inputs import check_inputs
from ssvmkit.self.leave_one_out import Spectrum
from ssvmkit.self.primal import Features, PrimalRidge, sum_blocks
from ssvmkit.self.selection import Selection, Trial

# With features, tuning costs little per example, and takes up to this many times more of them.
FEATURE_SAMPLE_FACTOR = 12
SCORED_FACTOR = 3
# With `n_components` and more examples than this, numbers are rounded to so many values.
UNROUNDED_EXAMPLES = 20_480
ROUNDED_VALUES = 2048
# A Gaussian kernel on so few features usually has low numerical rank.
LOW_RANK_FEATURES = 3
# Smaller kernels take no time, and several larger ones at once take much memory.
SAMPLES_WORTH_A_THREAD = range(200, 2000)


class RidgeFit:
    """The checked data and options of a fit.

    Attributes:
        all_weights: Each example's weight in the regression.
        rows: The rows of X whose weight is above zero. The next three cover only these.
        weights: Their weights in the regression.
        sample_weight: Their weights in the score, which differ only if the loss changed the others.
        decoder: The loss, bound to their outputs.
        n_features: The number of explicit features, or None to work with the kernel matrix.
        landmarks: The rows of X that give Nystroem's features, or None.
    """

    def __init__(self, model: Any, X: Any, y: Any, sample_weight: Any) -> None:
        self.kernel, loss = (
            Kernel(model.kernel, model.kernel_params),
            bind_loss(model.loss, model.structure),
        )
        self.n_components, self.intercept = model.n_components, bool(model.fit_intercept)
        self.rng, self.n_threads = make_rng(model.random_state), thread_count(model.n_jobs)
        self.verbose = model.verbose
        if y is None:
            raise ValueError("SELF requires y to be passed, but the target y is None")
        self.X, Y = check_inputs(model, self.kernel, X, fitting=True), loss.check_outputs(y)
        sample_weight = check_sample_weight(sample_weight, check_same_count(self.X, Y))
        self.all_weights = loss.example_weights(Y, sample_weight)
        self.rows = np.flatnonzero(self.all_weights)
        self.weights, self.sample_weight = self.all_weights[self.rows], sample_weight[self.rows]
        self.total_weight = float(self.weights.sum())

        self.n_features, self.landmarks = self._choose_form()
        if self.n_features is None:
            require_memory(
                8 * len(self.rows) ** 2 * (1 if self.kernel.function == "rbf" else 3),
                f"the kernel matrix of {len(self.rows):,} examples",
                "set n_components (to 1000, say) for the Nystroem approximation",
            )
        Y = self._outputs_to_bind(loss, Y if len(self.rows) == Y.shape[0] else Y[self.rows])
        with threads_for(100 * len(self.rows) ** 2, self.n_threads):
            self.decoder = Decoder(loss, Y, model.candidates, self.n_threads)
        if self.n_features is not None:
            require_memory(
                8 * self.n_features * (6 * self.n_features + 4 * self.decoder.n_targets),
                f"fitting {self.n_features:,} features to {self.decoder.n_targets:,} targets",
                "set a smaller n_components",
            )
        # A Python kernel is slow, so each pair is evaluated once, for tuning and solving alike.
        self.gram: Floats | None = None
        if self.n_features is None and callable(self.kernel.function):
            self.gram = Basis(self.kernel, None, self.X, self.rows).gram(self.X)

    def _choose_form(self) -> tuple[int | None, Ints | None]:
        n_basis = min(self.n_components or len(self.rows), len(self.rows))
        if self.kernel.function == "linear" and self.X.shape[1] <= n_basis:
            return self.X.shape[1], None
        if n_basis < len(self.rows):
            return n_basis, np.sort(self.rng.choice(self.rows, n_basis, replace=False))
        return None, None

    def _outputs_to_bind(self, loss: Loss, Y: Outputs) -> Outputs:
        if self.n_components and len(self.rows) > UNROUNDED_EXAMPLES:
            return loss.coarsen(Y, ROUNDED_VALUES)
        return Y

    def _blas(self, n_rows: int, cost: float) -> AbstractContextManager[None]:
        return threads_for(cost * n_rows * (self.n_features or n_rows) ** 2, self.n_threads)

    def tune(
        self, gammas: list[Any] | None, lams: list[float] | None, max_samples: int | None
    ) -> Selection:
        """Score the settings. None stands for a grid scaled to the data."""
        if len(self.rows) < 2:
            raise ValueError("gamma and lam cannot be chosen from 1 sample: give them as numbers")
        sample = self.rng.permutation(len(self.rows))[: self._sample_size(max_samples)]
        weights, total = self.weights[sample], self.total_weight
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
        # Eigendecompositions gain little from BLAS threads, so given gammas get a thread each.
        apart = len(gammas or ()) > 1 and len(sample) in SAMPLES_WORTH_A_THREAD
        ahead = self.n_threads if apart and self.n_threads > 1 else 0
        with blas_threads(1) if ahead else self._blas(len(sample), cost=10):
            spectra = map_ahead(lambda gamma: (gamma, self._spectrum(gamma, sample)), tried, ahead)
            for gamma, spectrum in self._progress(spectra, "gamma"):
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
            factor = factor if self.decoder.n_targets <= max(size, ROUNDED_VALUES) else 1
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
        X, rows, weights, decoder = self.X, self.rows, self.weights, self.decoder
        with self._blas(len(rows), cost=0.3):
            if self.n_features is None:
                basis = Basis(self.kernel, gamma, X, rows)
                return DualRidge(
                    basis, X, self.gram, decoder.targets(), weights, lam, self.intercept
                )
            features = self._features(gamma, lam)
            sums = sum_blocks(features, X, rows, decoder.targets, weights, self._progress)
            return PrimalRidge(features, sums, lam, self.intercept, (X, rows, weights))

    def _progress(self, steps: Iterable[Any], unit: str = "block") -> Iterable[Any]:
        return tqdm(steps, desc="SELF", unit=unit) if self.verbose else steps
