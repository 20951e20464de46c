"""Classification with several hidden states, or sub-classes, per class."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ssvmkit._utils.kmeans import kmeans
from ssvmkit._utils.validation import Codes, Floats, check_integer
from ssvmkit.losses.base import Loss
from ssvmkit.problems.classes.multiclass import Multiclass
from ssvmkit.problems.compiled import best_codes


class LatentMulticlass(Multiclass):
    """A piecewise linear classifier: class c scores `max_h w[c, h] . x + b[c, h]`.

    Here `w = coef_.reshape(n_classes, n_states, n_features)`, b is `intercept_` in the same
    order, and the latent value is the state h. CCCP starts from a k-means clustering of each class.

    Args:
        n_states: The number of hidden states of each class.
        cost_matrix: As for `Multiclass`.
        loss: As for `Multiclass`.
        labels: As for `Multiclass`.
        class_weight: As for `Multiclass`.
        fit_intercept: Whether each state has a bias, which is regularised like any weight.
    """

    has_latents = True

    def __init__(
        self,
        n_states: int = 2,
        *,
        cost_matrix: ArrayLike | None = None,
        loss: Loss | None = None,
        labels: ArrayLike | None = None,
        class_weight: Any = None,
        fit_intercept: bool = True,
    ) -> None:
        super().__init__(
            cost_matrix,
            loss=loss,
            labels=labels,
            class_weight=class_weight,
            fit_intercept=fit_intercept,
        )
        self.n_states = n_states

    def encode(self, x: Any, y: Any, h: Any) -> Codes:
        n_states = self._n_states()
        state = check_integer("the state h", h, low=0, high=n_states - 1)
        return super().encode(x, y, h) * n_states + state

    def decode(self, x: Any, code: Codes) -> tuple[Any, Any]:
        label, state = divmod(int(code[0]), self._n_states())
        return self.classes_[label], state

    def initial_latent(self, x: Any, y: Any, rng: np.random.Generator) -> int:
        return int(rng.integers(self._n_states()))

    def initial_codes(self, X: Any, y: Any, rng: np.random.Generator) -> Codes:
        classes, n_states = self._known_classes(y), self._n_states()
        codes = classes * n_states
        for label in np.unique(classes):
            members = np.flatnonzero(classes == label)
            codes[members] += kmeans(X[members], min(n_states, len(members)), rng)
        return codes

    def predict_latent(self, w: Floats, X: Any, y: Any, n_threads: int) -> NDArray[Any]:
        if y is None:
            return self._best_codes(w, X, n_threads) % self._n_states()
        return best_codes(self.oracle(X, y), w, n_threads) % self._n_states()

    def _n_states(self) -> int:
        return check_integer("n_states", self.n_states, high=2**31 // len(self.classes_) - 1)
