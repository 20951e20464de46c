from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import Pipeline

from ssvmkit import datasets, plot
from ssvmkit.motifs import MotifFinder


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


def test_named_bases_are_drawn_by_name():
    counts = pd.DataFrame([[9, 0, 0, 0]], columns=list("UGCA"))
    ax = plot.motif_logo(counts, background=pd.Series([1, 2, 2, 3], list("UGCA")))
    as_dna = plot.motif_logo([[0, 0, 0, 9]], background=[3, 2, 2, 1])
    assert stack_heights(ax, 1) == pytest.approx([3])
    (u,), (t,) = ax.patches, as_dna.patches
    assert u.get_facecolor() == t.get_facecolor()
    assert len(u.get_path().vertices) > len(t.get_path().vertices)  # a U has a curve


def test_the_summary_shows_each_motifs_logo_figures_and_places():
    finder = MotifFinder().fit(datasets.make_motif(300, random_state=0)[0])
    (motif,) = finder.motifs_
    figure = plot.motif_summary(finder, [r"$\oops$"])
    figure.canvas.draw()
    logo, figures, places = figure.axes
    assert logo.get_title("left") == r"$\oops$"
    assert stack_heights(logo, motif.width).sum() == pytest.approx(motif.bits, rel=1e-3)
    assert f"{motif.n_sites} sites" in figures.texts[0].get_text()
    assert places.patches[0].get_data().values.sum() == pytest.approx(motif.n_sites)
    with pytest.raises(ValueError, match="expected 1 names"):
        plot.motif_summary(finder, [])
    assert "No motif" in plot.motif_summary(MotifFinder().fit(["ACGT"])).texts[0].get_text()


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
