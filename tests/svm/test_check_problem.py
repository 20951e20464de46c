import numpy as np
import pytest

from ssvmkit import check_problem
from tests.svm.toys import Bags, Classes, make_bags, make_classes


def altered(base, **methods):
    return type("Altered", (base,), methods)()


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_right_problems_pass(scale):
    X, y = make_classes()
    assert check_problem(Classes(), scale * X, y) is None
    assert check_problem(Bags(), *make_bags()) is None


FAULTS = {
    "wrong argmax": {"argmax": lambda s, w, x, t=None: Classes().argmax(-w, x, t)},
    "forgets the loss": {"argmax": lambda s, w, x, t=None: Classes().argmax(w, x)},
    "wrong loss-augmented": {"loss": lambda s, t, y, h: 5.0 * (y != t)},
    "zero at the truth": {"loss": lambda s, t, y, h: 1.0 + (y != t)},
    "at least 0": {"loss": lambda s, t, y, h: -float(y != t)},
    "has length 8": {"joint_feature": lambda s, x, y, h: np.tile(x, y + 1)},
    "1-D array": {"joint_feature": lambda s, x, y, h: np.outer(np.eye(3)[y], x)},
    "must return a pair": {"argmax": lambda s, w, x, t=None: 0},
}


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
@pytest.mark.parametrize("message", FAULTS)
def test_each_fault_is_named(message, scale):
    X, y = make_classes()
    with pytest.raises(ValueError, match=rf"example \d+: .*{message}"):
        check_problem(altered(Classes, **FAULTS[message]), scale * X, y)


def test_an_argmax_that_never_returns_one_label():
    def argmax(self, w, x, y_true=None):
        return min(Classes().argmax(w, x, y_true)[0], 1), None

    with pytest.raises(ValueError, match="wrong argmax"):
        check_problem(altered(Classes, argmax=argmax), *make_classes())


@pytest.mark.parametrize(
    "complete",
    [lambda s, w, x, y: Bags().complete(-w, x, y), lambda s, w, x, y: 0 if y else None],
)
def test_a_wrong_completion(complete):
    problem = altered(Bags, argmax=lambda s, *a: Bags().argmax(*a), complete=complete)
    with pytest.raises(ValueError, match="wrong complete"):
        check_problem(problem, *make_bags())


def test_an_approximate_argmax_may_lose_but_must_use_the_loss():
    X, y = make_classes()
    assert (
        check_problem(altered(Classes, exact_argmax=False, **FAULTS["wrong argmax"]), X, y) is None
    )
    with pytest.raises(ValueError, match="forgets the loss"):
        check_problem(altered(Classes, exact_argmax=False, **FAULTS["forgets the loss"]), X, y)
