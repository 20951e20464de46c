"""The entry point for a fit on a cluster."""

from collections.abc import Iterable
from typing import Any, TypeVar

from ssvmkit._utils.validation import check_integer
from ssvmkit.cluster.shards import Shards
from ssvmkit.cluster.svm import fit_svm
from ssvmkit.self.estimator import SELF
from ssvmkit.svm.base import BaseSSVM

Model = TypeVar("Model", bound=BaseSSVM | SELF)


def fit(model: Model, shards: Iterable[Any], client: Any, *, sample_size: int = 2000) -> Model:
    """Fit a model on data that stay on the workers of a Dask cluster.

    Args:
        model: An SVM, or a `SELF` with `n_components` or a linear kernel.
        shards: Dask futures or delayed values, each an `(X, y)` or an `(X, y, sample_weight)`.
            If a worker is lost, Dask computes its shards again and the fit goes on.
        client: The `distributed.Client`.
        sample_size: How many examples an SVM's driver fetches, to learn the labels and to choose
            the starts and `C="auto"`.

    Returns:
        The model, fitted.
    """
    check_integer("sample_size", sample_size)
    if isinstance(model, BaseSSVM):
        fit_svm(model, Shards(client, shards), sample_size)
    elif isinstance(model, SELF):
        from ssvmkit.cluster.nystroem import fit_nystroem

        fit_nystroem(model, Shards(client, shards))
    else:
        raise TypeError(f"model must be a StructuredSVM, a LatentSSVM or a SELF, got {model!r}")
    return model
