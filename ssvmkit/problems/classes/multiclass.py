"""Classification into several classes."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags

from ssvmkit._ext.rows import Matrix
from ssvmkit._ext.scorers.multiclass import MulticlassOracle
from ssvmkit._ext.solvers.passes import Passes
from ssvmkit._utils.labels import UNKNOWN, as_labels, encode_labels, find_classes, weigh_classes
from ssvmkit._utils.params import tag_classifier
from ssvmkit._utils.validation import (
    Codes,
    Floats,
    as_examples,
    as_floats,
    check_same_count,
    object_array,
    require_memory,
)
from ssvmkit.problems.compiled import CompiledProblem
from ssvmkit.problems.inputs.rows import as_row, check_rows, total_variance


class Multiclass(CompiledProblem):
    """The multiclass SVM of Crammer and Singer (2001), with optional costs.

    An example is a row of a dense or sparse X, and any hashable label. Class c scores
    `w[c] . x`, where `w = coef_.reshape(n_classes, n_features)`. No bias is added.

    Args:
        cost_matrix: The loss, as `cost_matrix[true, predicted]`: square, not negative and 0 on
            the diagonal. By default every mistake costs 1.
        labels: The labels of the rows and columns of `cost_matrix`. By default they are the
            sorted training labels; name them if a training fold may lack one.
        class_weight: None, `"balanced"` or `{label: weight}`. It multiplies the sample weights.

    Attributes:
        classes_: The training labels.
        costs_: The costs in the order of `classes_`, or None for the 0/1 loss.
    """

    def __init__(
        self,
        cost_matrix: ArrayLike | None = None,
        *,
        labels: ArrayLike | None = None,
        class_weight: Any = None,
    ) -> None:
        self.cost_matrix = cost_matrix
        self.labels = labels
        self.class_weight = class_weight

    def update_tags(self, tags: Tags) -> None:
        tag_classifier(tags)
        tags.input_tags.sparse = True

    def check_inputs(self, X: Any) -> Any:
        return check_rows(X, getattr(self, "n_features_in_", None), type(self).__name__)

    def check_outputs(self, X: Any, y: Any) -> NDArray[Any]:
        y = as_examples("y", y)
        if isinstance(y, list) and y and all(isinstance(label, list) for label in y):
            y = np.array(y)
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
            y = y[:, 0]
        y = as_labels(y)
        check_same_count(X, y)
        return y

    def as_batch(self, x: Any) -> Any:
        return as_row(x)

    def initialize(self, X: Any, y: Any) -> None:
        X = check_rows(X)
        y = self.check_outputs(X, y)
        classes = find_classes(y)
        if len(classes) < 2:
            raise ValueError(f"y must have at least two classes, got 1 class: {classes.tolist()}")
        if y.dtype.kind == "f" and len(classes) > max(10, len(y) / 2) and (classes % 1).any():
            raise ValueError(
                f"y must hold class labels, but it looks continuous: {len(y)} examples "
                f"have {len(classes)} different values"
            )
        if self.labels is not None:
            as_labels(self.labels, "labels")
        self.classes_ = classes
        self.costs_ = None if self.cost_matrix is None else self._costs_of(classes)
        self.n_features_in_: int = X.shape[1]
        self.n_weights_ = len(classes) * self._n_states() * X.shape[1]
        require_memory(8 * self.n_weights_, "A weight per class and feature", "use fewer features")

    def example_weights(self, y: Any, sample_weight: Floats) -> Floats:
        return weigh_classes(self.class_weight, y, sample_weight)

    def auto_C(self, X: Any, y: Any, sample_weight: Floats) -> float:
        """Return the mean cost of a mistake over the total variance of the features.

        The predictions then do not depend on the units of either.
        """
        n_mistakes = len(self.classes_) * (len(self.classes_) - 1)
        cost = 1.0 if self.costs_ is None else float(self.costs_.sum()) / n_mistakes
        return cost / (total_variance(X, sample_weight) or 1.0)

    def oracle(self, X: Any, y: Any = None) -> MulticlassOracle:
        n_states = self._n_states()
        truth = None if y is None else self._known_classes(y) * n_states
        return MulticlassOracle(Matrix(X), len(self.classes_), n_states, self.costs_, truth)

    def encode(self, x: Any, y: Any, h: Any) -> Codes:
        return self._known_classes(as_labels([y]))

    def decode(self, x: Any, code: Codes) -> tuple[Any, Any]:
        return self.classes_[code[0]], None

    def initial_codes(self, X: Any, y: Any, rng: np.random.Generator) -> Codes:
        return self._known_classes(y)

    def loss(self, y_true: Any, y: Any, h: Any = None) -> float:
        if self.cost_matrix is None:
            return 0.0 if y_true == y else 1.0
        return float(self._losses(as_labels([y_true]), self._known_classes(as_labels([y])))[0])

    def predict(self, w: Floats, X: Any, n_threads: int) -> NDArray[Any]:
        return self.classes_[self._best_codes(w, X, n_threads) // self._n_states()]

    def predict_latent(self, w: Floats, X: Any, y: Any, n_threads: int) -> NDArray[Any]:
        return object_array([None] * X.shape[0])

    def decision_function(self, w: Floats, X: Any, n_threads: int) -> Floats:
        """Return each class's score, or for two classes the second's lead over the first."""
        scores = self.oracle(X).scores(w)
        if self._n_states() > 1:
            scores = scores.reshape(X.shape[0], len(self.classes_), -1).max(axis=2)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def score(self, w: Floats, X: Any, y: Any, sample_weight: Floats, n_threads: int) -> float:
        losses = self._losses(y, self._best_codes(w, X, n_threads) // self._n_states())
        return -float(np.average(losses, weights=sample_weight))

    def is_trivial(self, w: Floats, X: Any, y: Any, n_threads: int) -> bool:
        predicted = self._best_codes(w, X, n_threads) // self._n_states()
        return bool((predicted == predicted[0]).all())

    def _n_states(self) -> int:
        return 1

    def _best_codes(self, w: Floats, X: Any, n_threads: int) -> Codes:
        oracle = self.oracle(X)
        if sparse.issparse(X) and oracle.is_worth_transposing():
            return oracle.scores(w).argmax(axis=1).astype(np.int32)
        return Passes(oracle, n_threads).argmax(w)

    def _known_classes(self, y: NDArray[Any]) -> Codes:
        codes = encode_labels(y, self.classes_)
        if (unknown := np.flatnonzero(codes == UNKNOWN)).size:
            raise ValueError(
                f"example {unknown[0]}: the label must be one of those seen in training, "
                f"got {y[unknown[:1]].item()!r}"
            )
        return codes

    def _losses(self, y: NDArray[Any], predicted: Codes) -> Floats:
        """Return the loss of each predicted class. A label with no costs gets the highest."""
        if self.cost_matrix is None:
            return (encode_labels(y, self.classes_) != predicted).astype(np.float64)
        costs, labels = self._labelled_costs(self.classes_)
        truth = encode_labels(y, labels)
        losses = costs[truth, encode_labels(self.classes_, labels)[predicted]]
        return np.where(truth == UNKNOWN, costs.max(), losses)

    def _costs_of(self, classes: NDArray[Any]) -> Floats:
        costs, labels = self._labelled_costs(classes)
        rows = encode_labels(classes, labels)
        if (rows == UNKNOWN).any():
            raise ValueError(f"y has labels that `labels` lacks: {classes[rows < 0].tolist()}")
        costs = np.ascontiguousarray(costs[np.ix_(rows, rows)])
        if not costs.any():
            raise ValueError("cost_matrix must give some mistake a cost, but all of them are 0")
        return costs

    def _labelled_costs(self, classes: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
        labels = classes if self.labels is None else as_labels(self.labels, "labels")
        if len(find_classes(labels)) != len(labels):
            raise ValueError(f"labels must be distinct, got {labels.tolist()}")
        costs = as_floats("cost_matrix", self.cost_matrix)
        if costs.shape != (len(labels), len(labels)):
            raise ValueError(
                f"cost_matrix must have a row and a column for each of {len(labels)} labels, got "
                f"shape {costs.shape}. If y lacks some of its labels, name them all in `labels`"
            )
        if not np.isfinite(costs).all() or (costs < 0).any() or costs.diagonal().any():
            raise ValueError(
                f"cost_matrix must be finite, not negative and 0 on the diagonal, got\n{costs}"
            )
        return costs, labels
