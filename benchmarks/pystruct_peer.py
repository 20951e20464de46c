"""Runs pystruct in its own interpreter (Python 3.6), so that no start-up or copying is timed.

Imported, this file is the client. Run as a script, it is the server.
"""

import pickle
import subprocess
import sys
import weakref

import numpy as np


class Pystruct:
    """One pystruct model and its data, held by a server until this object is dropped."""

    def __init__(self, python, model, options, X, y):
        pipe = subprocess.PIPE
        self.server = subprocess.Popen([python, __file__], stdin=pipe, stdout=pipe)
        weakref.finalize(self, self.server.communicate)
        self._ask("load", model, options, _packed(X), _packed(y))

    def fit(self, learner, n_examples=None, **options):
        """Train. Return a function that gives the mean number of wrong training labels."""
        self._ask("fit", learner, n_examples, options)
        return lambda: self._ask("loss")

    def predict(self, n_examples=None):
        self._ask("predict", n_examples)

    def _ask(self, *request):
        pickle.dump(request, self.server.stdin, protocol=3)
        self.server.stdin.flush()
        return pickle.load(self.server.stdout)


class _Array:
    """Pickles an array in a form that any version of NumPy reads."""

    def __init__(self, array):
        self.array = array

    def __reduce__(self):
        array = self.array
        return np.ndarray, (array.shape, array.dtype.str, bytearray(array.tobytes()))


def _packed(value):
    return _Array(value) if isinstance(value, np.ndarray) else type(value)(map(_packed, value))


class _Server:
    def load(self, model, options, X, y):
        from pystruct import models

        if "edges" in options:
            options["edges"] = np.array(options["edges"])
        self.model, self.X, self.y = getattr(models, model)(**options), X, y

    def fit(self, learner, n_examples, options):
        from pystruct import learners

        self.learner = getattr(learners, learner)(self.model, **options)
        if hasattr(self.model, "init_latent"):
            self.learner = learners.LatentSSVM(self.learner)
        self.learner.fit(self.X[:n_examples], self.y[:n_examples])

    def predict(self, n_examples):
        self.learner.predict(self.X[:n_examples])

    def loss(self):
        predicted = self.learner.predict(self.X)
        return float(np.mean([np.sum(predicted[i] != self.y[i]) for i in range(len(self.y))]))


if __name__ == "__main__":
    server, answers, sys.stdout = _Server(), sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek():
        name, *arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(getattr(server, name)(*arguments), answers)
        answers.flush()
