"""The look of the figures. Lines differ in dash and marker too, so they read without colour."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

PAGE_WIDTH = 7.0  # inches
SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "figure.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
}
LINES: list[dict[str, Any]] = [
    {"color": "#003f7f", "linestyle": "-", "marker": "o"},
    {"color": "#D55E00", "linestyle": "--", "marker": "s"},
    {"color": "#009E73", "linestyle": "-.", "marker": "^"},
    {"color": "0.3", "linestyle": ":", "marker": "D"},
]


def page(height: float) -> Figure:
    return Figure(figsize=(PAGE_WIDTH, height), layout="constrained")


def panels(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, Any]:
    """Return a figure as wide as a page, and its axes."""
    figure = page(height)
    return figure, figure.subplots(rows, columns, **options)


def dot_plot(ax: Axes, samples: Mapping[str, ArrayLike], label: str) -> None:
    """Draw a row for each method: a circle for each run, and a bar at their mean."""
    for row, sample in enumerate(samples.values()):
        values = np.asarray(sample, dtype=float)
        ax.plot(values, np.full(values.size, row), "o", color="0.55", fillstyle="none")
        ax.plot(values.mean(), row, "|", color=LINES[0]["color"], markersize=13, mew=2.5)
    ax.set_yticks(range(len(samples)), list(samples))
    ax.set(xlabel=label, ylim=(len(samples) - 0.5, -0.5))
    ax.grid(axis="y", color="0.92")
