"""Leave-one-out estimates for every ridge, from one eigendecomposition.

With the hat matrix H = K (K + ridge diag(1 / s))^-1, the model fitted without example i gives
its input the weights H[i, j] / (1 - H[i, i]) on the other examples j.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack
from sklearn.utils.extmath import safe_sparse_dot

from ssvmkit._utils.kernels import dense
from ssvmkit._utils.validation import Floats

RANK_TOLERANCE = 1e-14
ROUNDING = 1e-13


@dataclass
class Spectrum:
    """The eigenvalues of D K D, for D = diag(sqrt(s)), and vectors that give its hat matrix.

    If `complete`, the vectors are all the eigenvectors U, and I - H = U diag(ridge / (values +
    ridge)) U', which stays accurate as H nears I. Otherwise they are features F along their
    principal axes, and H = F diag(1 / (values + ridge)) F'.
    """

    values: Floats
    vectors: Floats
    complete: bool

    @classmethod
    def of_kernel(cls, gram: Floats, weights: Floats, try_low_rank: bool = False) -> "Spectrum":
        """Decompose a kernel matrix given by its lower triangle, which is overwritten."""
        if try_low_rank:
            factor, pivots, rank, _ = lapack.dpstrf(gram.T, tol=RANK_TOLERANCE)
            if rank < 0.7 * len(gram):
                return cls.of_features(np.triu(factor[:rank]).T[np.argsort(pivots)], weights)
        if (weights != 1).any():
            gram *= np.outer(np.sqrt(weights), np.sqrt(weights))
        values, vectors = np.linalg.eigh(gram)
        return cls(values, vectors, complete=True)

    @classmethod
    def of_features(cls, features: Any, weights: Floats) -> "Spectrum":
        features = dense(features) * np.sqrt(weights)[:, None]
        products = features.T @ features
        if not np.isfinite(products).all():
            raise ValueError("products of the features overflow: scale the data")
        values, axes = np.linalg.eigh(products)
        return cls(values.clip(min=0), features @ axes, complete=False)


class LeaveOneOut:
    """What each example's estimate would be, had it been left out of the fit."""

    def __init__(self, spectrum: Spectrum, targets: Any, weights: Floats, intercept: bool) -> None:
        self.spectrum, self.targets, self.weights = spectrum, targets, weights
        self.intercept = intercept
        self.target_sums = weights @ targets
        scaled = spectrum.vectors * np.sqrt(weights)[:, None]
        self.projected_targets = safe_sparse_dot(scaled.T, targets, dense_output=True)
        self.projected_ones = scaled.sum(axis=0)

    def estimates(self, rows: slice, ridge: float) -> tuple[Floats, Floats]:
        """Return the estimates for these examples, and their squared errors as regressions."""
        spectrum, weights = self.spectrum, self.weights[rows]
        vectors, own = spectrum.vectors[rows], dense(self.targets[rows])
        # Off its diagonal, vectors diag(gains) vectors' is the hat matrix.
        gains = (-ridge if spectrum.complete else 1) / (spectrum.values + ridge)
        scaled = vectors * gains
        diagonal = np.einsum("ij,ij->i", scaled, vectors)
        slack = (not spectrum.complete) - diagonal
        scale, own_share = 1 / (np.sqrt(weights) * slack), diagonal / slack

        estimates = scaled @ self.projected_targets
        estimates *= scale[:, None]
        estimates -= own_share[:, None] * own
        if self.intercept:
            rest = 1 - (scaled @ self.projected_ones * scale - own_share)
        else:
            # A point out of every other's reach is left with rounding errors, which would give
            # its own output away. Like `predict`, fall back on the best constant.
            rest = abs(estimates).max(axis=1) <= ROUNDING * abs(own_share) * abs(own).max(axis=1)
        if rest.any():
            others = self.target_sums - weights[:, None] * own
            others *= (rest / (self.weights.sum() - weights))[:, None]
            estimates += others
        residuals = estimates - own
        return estimates, np.einsum("ij,ij->i", residuals, residuals)
