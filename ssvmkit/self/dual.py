"""Exact kernel ridge regression, with one unknown per training example."""

from typing import Any

from ssvmkit._utils.kernels import Basis, dense
from ssvmkit._utils.validation import Floats
from ssvmkit.self.factorization import Factorization


class DualRidge:
    """alpha(x) = (K + lam sum(s) diag(1 / s))^-1 k(x), and the estimates alpha(x) @ targets.

    Few targets are solved for once, and then a prediction is one product with `coef`. With about
    as many targets as examples that would cost more than the fit, so the factor is kept instead.
    """

    def __init__(
        self,
        basis: Basis,
        X: Any,
        gram: Floats | None,
        targets: Any,
        weights: Floats,
        lam: float,
        intercept: bool,
    ) -> None:
        self.basis, self.intercept = basis, intercept
        self.ridge = lam * weights.sum() / weights
        self.mean = weights @ targets / weights.sum()
        solver = Factorization(lambda: basis.gram(X) if gram is None else gram.copy(), self.ridge)
        self.coef: Floats | None = None
        self.targets: Any = None
        if targets.shape[1] <= max(256, len(basis) // 4):
            self.coef = solver(dense(targets) - intercept * self.mean)
        else:
            self.targets = targets
        # A named kernel is quick to factor again for `weights`, and the model stays small.
        rebuilds = basis.points is not None and not callable(basis.kernel.function)
        self.solver = None if rebuilds and self.coef is not None else solver

    @property
    def width(self) -> int:
        """The number of values that one row takes on its way to an estimate."""
        return len(self.basis)

    def estimate(self, X: Any) -> Floats:
        if self.coef is not None:
            return self.basis(X) @ self.coef + self.intercept * self.mean
        alpha = self.alpha(X)
        estimates = alpha @ self.targets
        if self.intercept:
            estimates += (1 - alpha.sum(axis=1, keepdims=True)) * self.mean
        return estimates

    def alpha(self, X: Any) -> Floats:
        solver = self.solver or Factorization(lambda: self.basis.gram(None), self.ridge)
        return solver(self.basis(X).T).T
