"""Two classes of bags, where one row of a bag can make it positive."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from ssvmkit._ext.argmax.search import ClassSearch
from ssvmkit._ext.scorers.part_rows import RowScorer
from ssvmkit._ext.scorers.parts import Costs, Truth
from ssvmkit._utils.labels import UNKNOWN, as_labels, encode_labels, find_classes, weigh_classes
from ssvmkit._utils.params import tag_classifier
from ssvmkit._utils.validation import Codes, Floats, check_integer, check_same_count
from ssvmkit.problems.columns import ColumnProblem
from ssvmkit.problems.compiled import best_codes
from ssvmkit.problems.inputs.rows import total_variance
from ssvmkit.problems.inputs.stacked import Stacked, stack_examples
from ssvmkit.problems.label_costs import LabelCosts


class MultipleInstance(ColumnProblem):
    """The multiple-instance SVM (Andrews, Tsochantaridis and Hofmann, 2002), for `LatentSSVM`.

    One x is a bag of rows, dense or sparse, and y is one of two labels. A bag is positive if its
    best row has `w . row + intercept_` above 0, and the latent value is that row's index.

    Args:
        pos_label: The label that one row is enough for. By default, the greater of two numbers
            or booleans.
        class_weight: None, `"balanced"` or `{label: weight}`. It multiplies the sample weights.
        fit_intercept: Whether to learn the bias, which is regularised like any weight.

    Attributes:
        classes_: The two labels.
    """

    has_latents = True

    def __init__(
        self, *, pos_label: Any = None, class_weight: Any = None, fit_intercept: bool = True
    ) -> None:
        self.pos_label = pos_label
        self.class_weight = class_weight
        self.fit_intercept = fit_intercept

    def update_tags(self, tags: Tags) -> None:
        tag_classifier(tags, multi_class=False)

    def check_inputs(self, X: Any) -> Stacked:
        X = stack_examples(X, getattr(self, "n_features_in_", None))
        if not X.sizes.all():
            raise ValueError(f"example {X.sizes.argmin()}: a bag must have at least one row")
        return X

    def check_outputs(self, X: Stacked, y: Any) -> NDArray[Any]:
        check_same_count(X, y := as_labels(y))
        return y

    def initialize(self, X: Any, y: Any) -> None:
        self.forget()
        classes = find_classes(as_labels(y))
        if len(classes) != 2:
            raise ValueError(f"y must have two classes, got {len(classes)}: {classes[:5].tolist()}")
        is_plain = self.pos_label is None and all(isinstance(c, Real) for c in classes.tolist())
        if not (is_plain or self.pos_label in classes.tolist()):
            raise ValueError(f"pos_label must be one of {classes.tolist()}, got {self.pos_label!r}")
        self.classes_ = classes
        self.n_weights_ = self.n_features_in_ = self.check_inputs(X).n_features

    def example_weights(self, y: Any, sample_weight: Floats) -> Floats:
        return weigh_classes(self.class_weight, y, sample_weight)

    def auto_C(self, X: Stacked, y: Any, sample_weight: Floats) -> float:
        """Return 2 over the total variance of the rows."""
        return 2 / (total_variance(*self._feature_rows(X, sample_weight / X.sizes)) or 1.0)

    def initial_weights(
        self, X: Stacked, y: Any, sample_weight: Floats, rng: np.random.Generator
    ) -> Iterator[Floats]:
        """Start along the difference of the classes' mean rows."""
        is_positive = self._are_positive(y)
        totals = np.bincount(is_positive, sample_weight, 2)[is_positive]
        shares = (2 * is_positive - 1) * sample_weight / np.where(totals > 0, totals, 1) / X.sizes
        direction = shares.repeat(X.sizes) @ X.matrix
        w = np.zeros(self.n_weights_)
        w[: len(direction)] = direction / (direction @ direction or 1)
        yield w

    def initial_latent(self, x: Any, y: Any, rng: np.random.Generator) -> int | None:
        return int(rng.integers(x.shape[0])) if self._are_positive([y])[0] else None

    def oracle(self, X: Stacked, y: Any = None) -> RowScorer:
        """A bag's parts are its rows, and then one without features, for "negative"."""
        search, truth = ClassSearch(X.sizes + 1), None
        if y is not None:
            says_positive = np.insert(np.ones(X.starts[-1], dtype=np.int32), X.starts[1:], 0)
            is_wrong = says_positive ^ self._are_positive(y).repeat(X.sizes + 1)
            costs, preferences = np.array([[[0.0], [1]], [[0], [-np.inf]]])
            truth = Truth(None, Costs(costs, is_wrong), Costs(preferences, is_wrong))
        return RowScorer(search, truth, self._bias, X.rows, X.starts)

    def encode(self, x: Any, y: Any, h: Any) -> Codes:
        n_rows = x.shape[0]
        row = check_integer("the row h", h, 0, n_rows - 1) if self._are_positive([y])[0] else n_rows
        return np.array([row], dtype=np.int32)

    def decode(self, x: Any, code: Codes) -> tuple[Any, int | None]:
        is_positive = int(code[0]) < x.shape[0]
        return self.classes_[int(is_positive == self._positive)], int(
            code[0]
        ) if is_positive else None

    def loss(self, y_true: Any, y: Any, h: Any = None) -> float:
        return float(y_true != y)

    def decision_function(self, w: Floats, X: Stacked, n_threads: int) -> Floats:
        """Return each bag's best score, with the sign that is positive for `classes_[1]`."""
        scores = self.oracle(X).scores(w)
        scores[X.starts[1:] + np.arange(len(X))] = -np.inf
        best = np.maximum.reduceat(scores, X.starts[:-1] + np.arange(len(X)))
        return best if self._positive else -best

    def predict(self, w: Floats, X: Stacked, n_threads: int) -> NDArray[Any]:
        is_positive = best_codes(self.oracle(X), w, n_threads) < X.sizes
        return self.classes_[(is_positive == self._positive).astype(int)]

    def score(self, w: Floats, X: Any, y: Any, sample_weight: Floats, n_threads: int) -> float:
        losses = LabelCosts(None).paired(y, self.predict(w, X, n_threads))
        return -float(np.average(losses, weights=sample_weight))

    def constant_score(self, X: Any, y: Any, sample_weight: Floats, n_threads: int) -> float:
        return LabelCosts(None).constant_score(y, sample_weight, self.classes_)

    def is_trivial(self, w: Floats, X: Any, y: Any, n_threads: int) -> bool:
        return len(find_classes(self.predict(w, X, n_threads))) == 1

    @property
    def _positive(self) -> int:
        """The index of the positive label in `classes_`."""
        return 1 if self.pos_label is None else self.classes_.tolist().index(self.pos_label)

    def _are_positive(self, y: Any) -> Codes:
        codes = encode_labels(y := as_labels(y), self.classes_)
        if (unknown := np.flatnonzero(codes == UNKNOWN)).size:
            raise ValueError(
                f"example {unknown[0]}: the label must be one of {self.classes_.tolist()}, "
                f"got {y[unknown[:1]].item()!r}"
            )
        return (codes == self._positive).astype(np.int32)
