from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.pipeline import Pipeline

from ssvmkit import plot


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def stack_heights(ax, width):
    heights = np.zeros(width)
    for letter in ax.patches:
        box = letter.get_path().get_extents()
        heights[round((box.x0 + box.x1) / 2) - 1] += box.height
    return heights


def fitted(*objective):
    return SimpleNamespace(history_={"objective": objective, "time": np.arange(len(objective))})


def test_stacks_are_as_high_as_their_information():
    ax = plot.motif_logo([[8, 0, 0, 0], [0, 4, 4, 0], [2, 2, 2, 2], [0, 0, 0, 0], [4, 2, 1, 1]])
    assert stack_heights(ax, 5) == pytest.approx([2, 1, 0, 0, 0.25])
    assert ax.get_ylim() == (0, 2)


def test_a_rare_base_says_more():
    _, ax = plt.subplots()
    assert plot.motif_logo([[0, 1, 0, 0]], ax, background=[3, 1, 1, 3]) is ax
    assert stack_heights(ax, 1) == pytest.approx([3])
    assert ax.get_ylim() == (0, 3)


def test_bad_counts_open_no_figure():
    with pytest.raises(ValueError, match=r"\(width, 4\)"):
        plot.motif_logo(np.ones((4, 7)))
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    ("objective", "scale"), [((9, 5, 4), "linear"), ((900, 5, 4), "log"), ((9, 0, 0), "linear")]
)
def test_convergence_draws_the_history(objective, scale):
    search = SimpleNamespace(best_estimator_=Pipeline([("svm", fitted(*objective))]))
    ax = plot.convergence(search)
    np.testing.assert_array_equal(ax.lines[0].get_xydata().T, [[0, 1, 2], objective])
    assert ax.get_yscale() == scale


def test_labels_stay_text():
    ax = plot.convergence(fitted(3, 2))
    labels = [r"$\oops$", "_private"]
    for label in labels:
        plot.convergence(fitted(3, 1), ax, label=label)
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == labels


def test_an_unfitted_model_is_named():
    with pytest.raises(ValueError, match="object has no history_"):
        plot.convergence(object())
