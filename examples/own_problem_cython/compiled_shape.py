"""The problem of ../own_problem.py, on a Cython oracle. From this folder:

python setup.py build_ext --inplace
PYTHONPATH=.. python compiled_shape.py
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from own_problem import train_and_report
from shape_oracle import ShapeOracle
from sklearn.utils import check_array

from ssvmkit import problems


class CompiledShape(problems.CompiledProblem):
    has_latents = True

    def __init__(self, n_shapes=3, width=12):
        self.n_shapes = n_shapes
        self.width = width

    # The oracle does not check its indices, so the next three methods must.

    def check_inputs(self, X):
        X = check_array(X, dtype=np.float64, order="C")
        if not 0 < self.width <= X.shape[1]:
            raise ValueError(f"width must be from 1 to {X.shape[1]}, got {self.width}")
        return X

    def check_outputs(self, X, y):
        y = np.asarray(y)
        if y.shape != (len(X),) or not np.isin(y, range(self.n_shapes)).all():
            raise ValueError(f"y must be {len(X)} shapes from 0 to {self.n_shapes - 1}, got {y}")
        return y

    def encode(self, x, y, h):
        if y not in range(self.n_shapes) or h not in range(len(x) - self.width + 1):
            raise ValueError(f"there is no shape {y} at {h}")
        return np.array([y, h], dtype=np.int32)

    def decode(self, x, code):
        return int(code[0]), int(code[1])

    def initialize(self, X, y):
        self.n_weights_ = self.n_shapes * self.width

    def oracle(self, X, y=None):
        true_codes = None if y is None else np.column_stack([y, np.zeros_like(y)])
        return ShapeOracle(X, self.n_shapes, self.width, true_codes)

    def loss(self, y_true, y, h):
        return float(y != y_true)

    def initial_latent(self, x, y, rng):
        return int(sliding_window_view(x**2, self.width).sum(axis=1).argmax())


if __name__ == "__main__":
    train_and_report(CompiledShape())
