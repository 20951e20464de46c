"""The contract between a problem and the SVMs."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ssvmkit._utils.labels import as_labels, encode_labels, find_classes
from ssvmkit._utils.params import Component
from ssvmkit._utils.sparse import as_csr
from ssvmkit._utils.validation import (
    Floats,
    as_examples,
    check_same_count,
    count_examples,
    object_array,
    unmasked,
)


class Problem(Component):
    """A structured prediction problem, in plain Python.

    Write `joint_feature`, `loss` and `argmax`. A latent problem also needs `complete`, and
    either `initial_latent` or `initial_weights`. Every other method has a default.
    `check_problem` tests what you wrote.

    Attributes:
        exact_argmax: Set it to False if `argmax` or `complete` can miss the best output.
        outputs_depend_on_truth: True if training searches other outputs than prediction does,
            as in a Ranking SVM. `check_problem` then does not compare the two.
        allows_nan: Set it to True if inputs may hold NaN or infinity, or an output may be one.
        default_solver: What `solver="auto"` stands for. "auto" goes by the problem's shape.
        n_weights_: The length of a joint feature, known after `initialize`.
    """

    exact_argmax: bool = True
    outputs_depend_on_truth: bool = False
    allows_nan: bool = False
    default_solver: str = "auto"
    best_score: float = 0.0  # what `score` gives if every prediction is right
    n_weights_: int

    def joint_feature(self, x: Any, y: Any, h: Any) -> Any:
        """Return Psi(x, y, h), a 1-D array or a sparse row. Without latents, h is None."""
        raise NotImplementedError(f"{type(self).__name__} must define joint_feature(x, y, h)")

    def loss(self, y_true: Any, y: Any, h: Any) -> float:
        """Return Delta(y_true, y, h), which is never negative and is 0 at the truth."""
        raise NotImplementedError(f"{type(self).__name__} must define loss(y_true, y, h)")

    def argmax(self, w: Floats, x: Any, y_true: Any = None) -> tuple[Any, Any]:
        """Return the (y, h) that maximises w . Psi(x, y, h), plus the loss if y_true is given."""
        raise NotImplementedError(f"{type(self).__name__} must define argmax(w, x, y_true=None)")

    def complete(self, w: Floats, x: Any, y: Any) -> Any:
        """Return the h that maximises w . Psi(x, y, h)."""
        return None

    def initial_latent(self, x: Any, y: Any, rng: np.random.Generator) -> Any:
        """Return a latent value that fits y, for CCCP to start from."""
        if self.has_latents:
            raise NotImplementedError(
                f"{type(self).__name__} must define initial_latent(x, y, rng) or initial_weights"
            )
        return None

    def initial_weights(
        self, X: Any, y: Any, sample_weight: Floats, rng: np.random.Generator
    ) -> Iterator[Floats]:
        """Yield weights to start from, best first. With none, `initial_latent` is used."""
        return iter(())

    def initialize(self, X: Any, y: Any) -> None:
        """Learn what is needed from the training data, such as its labels and `n_weights_`.

        The SVMs call it on their copy of the problem. If it leaves `n_weights_` unset, they
        take the length of the first joint feature.
        """

    def forget(self) -> None:
        """Drop what an earlier `initialize` learnt. The SVMs call it on their copy."""

    @property
    def has_latents(self) -> bool:
        """Whether the problem defines `complete`."""
        return type(self).complete is not Problem.complete

    def check_inputs(self, X: Any) -> Any:
        """Validate X, and return it in a form whose `[i]` is example i."""
        X = as_examples("X", X)
        # An argmax over NaN still returns something, so nothing later would notice.
        if not self.allows_nan:
            _require_finite(X)
        return X

    def check_outputs(self, X: Any, y: Any) -> Any:
        """Validate y against checked inputs, and return it likewise."""
        y = as_examples("y", y)
        check_same_count(X, y)
        if not self.allows_nan:
            for i in range(count_examples(y)):
                if isinstance(y[i], float | np.floating) and not math.isfinite(y[i]):
                    raise ValueError(f"example {i}: y is {y[i]}")
        return y

    def example_weights(self, y: Any, sample_weight: Floats) -> Floats:
        """Return the weight s_i of each example, for problems that weight their classes."""
        return sample_weight

    def auto_C(self, X: Any, y: Any, sample_weight: Floats) -> float | None:
        """Return the value of `C="auto"`, or None to take it from a sample of joint features."""
        return None

    def auto_n_init(self) -> int:
        """Return the value of `n_init="auto"`."""
        return 1

    def is_trivial(self, w: Floats, X: Any, y: Any, n_threads: int) -> bool:
        """Whether w gives all the training data one label although they have several."""
        if not all(np.isscalar(y[i]) for i in range(count_examples(y))) or len(set(y)) < 2:
            return False
        first = self.argmax(w, X[0])[0]
        return all(self.argmax(w, X[i])[0] == first for i in range(1, count_examples(X)))

    def predict(self, w: Floats, X: Any, n_threads: int) -> NDArray[Any]:
        """Return the best y for each of the checked inputs."""
        return gather([self.argmax(w, X[i])[0] for i in range(count_examples(X))])

    def predict_latent(self, w: Floats, X: Any, y: Any, n_threads: int) -> NDArray[Any]:
        """Return the h of each prediction, or the completion of each y if y is not None."""
        examples = range(count_examples(X))
        if y is None:
            return gather([self.argmax(w, X[i])[1] for i in examples])
        return gather([self.complete(w, X[i], y[i]) for i in examples])

    def score(self, w: Floats, X: Any, y: Any, sample_weight: Floats, n_threads: int) -> float:
        """Return minus the weighted mean loss of the predictions."""
        losses = [self.loss(y[i], *self.argmax(w, X[i])) for i in range(count_examples(X))]
        return -float(np.average(losses, weights=sample_weight))

    def constant_score(self, X: Any, y: Any, sample_weight: Floats, n_threads: int) -> float:
        """Return the `score` of the best output that ignores X, or of w = 0 if that is unknown."""
        score = self.score(np.zeros(self.n_weights_), X, y, sample_weight, n_threads)
        if self.has_latents or not all(np.isscalar(y[i]) for i in range(count_examples(y))):
            return score
        labels = as_labels([y[i] for i in range(count_examples(y))])
        classes = find_classes(labels)
        totals = np.bincount(encode_labels(labels, classes), sample_weight)
        losses = [self.loss(label, classes[totals.argmax()], None) for label in classes]
        return max(score, -float(np.average(losses, weights=totals)))


def gather(outputs: list[Any]) -> NDArray[Any]:
    """Return outputs as one array: plain if they are scalars or equal arrays, else of objects."""
    if all(np.isscalar(output) for output in outputs):
        return as_labels(outputs, "the outputs")
    if all(isinstance(out, np.ndarray) and out.shape == outputs[0].shape for out in outputs):
        return np.stack(outputs)
    return object_array(outputs)


def _require_finite(X: Any) -> None:
    is_table = sparse.issparse(X) or (isinstance(X, np.ndarray) and X.dtype != object)
    if not (is_table and _is_finite(X, "X")):
        for i in range(count_examples(X)):
            if not _is_finite(X[i], f"example {i}"):
                raise ValueError(f"example {i} contains NaN or infinity")


def _is_finite(x: Any, name: str) -> bool:
    """Whether x, and all in its lists and tuples, is free of NaN and infinity, if that shows."""
    if isinstance(x, tuple | list):
        return all(_is_finite(part, name) for part in x)
    if isinstance(x, np.ndarray | np.floating):
        return x.dtype.kind != "f" or bool(np.isfinite(unmasked(name, x)).all())
    if isinstance(x, int | str):
        return True
    if isinstance(x, float):
        return math.isfinite(x)
    return not sparse.issparse(x) or _is_finite(as_csr(name, x).data, name)
