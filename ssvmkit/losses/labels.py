"""Losses on labels."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from ssvmkit._labels import as_labels, encode_labels, find_classes
from ssvmkit._params import tag_classifier
from ssvmkit._validation import Floats
from ssvmkit.losses.base import Loss
from ssvmkit.losses.outputs import Outputs, one_hot


class ZeroOne(Loss):
    """1 for a wrong label and 0 for the right one."""

    def check_outputs(self, Y: Any, name: str = "y") -> Outputs:
        return as_labels(Y, name)

    def initialize(self, Y: Outputs) -> None:
        self.classes_ = find_classes(Y)

    def paired(self, Y_true: Outputs, Y_pred: Outputs, n_threads: int = 1) -> Floats:
        return (Y_true != Y_pred).astype(np.float64)

    def embed(self, Y: Outputs) -> Any:
        return one_hot(encode_labels(Y, self.classes_), len(self.classes_))

    def decode_embedding(self, estimates: Floats, n_threads: int = 1) -> Outputs:
        return self.classes_[estimates.argmax(axis=1)]

    def update_tags(self, tags: Tags) -> None:
        tag_classifier(tags)
