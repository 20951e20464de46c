"""What an experiment reports: tables, verdicts on the paper's claims, and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy import stats

# The rows of each `lab.run`, by its label.
Results = Mapping[str, pd.DataFrame]
HOLDS, FAILS, UNCLEAR = "holds", "does not hold", "not confirmed"
SIGNIFICANCE = 0.05


@dataclass
class Table:
    """Our figures as text, and the paper's as {our row: a figure for each of our columns}."""

    title: str
    cells: pd.DataFrame
    protocol: str
    published: Mapping[str, Sequence[str]] = field(default_factory=dict)
    differences: Sequence[str] = ()


class Claim(NamedTuple):
    statement: str
    verdict: str
    evidence: str


class Picture(NamedTuple):
    title: str
    figure: Figure
    caption: str


class Report(NamedTuple):
    """The keys of `tables` and `pictures` name their files."""

    tables: dict[str, Table]
    claims: list[Claim]
    pictures: dict[str, Picture]


def mean_and_spread(values: ArrayLike, digits: int = 3, of_mean: bool = False) -> str:
    """Return the mean ± the standard deviation or, with `of_mean`, the standard error."""
    sample = np.asarray(values, dtype=float)
    mean = f"{sample.mean():.{digits}f}"
    if sample.size < 2:
        return mean
    return f"{mean} ± {stats.sem(sample) if of_mean else sample.std(ddof=1):.{digits}f}"


def check(statement: str, holds: bool, evidence: str) -> Claim:
    return Claim(statement, HOLDS if holds else FAILS, evidence)


def compare(statement: str, ours: ArrayLike, theirs: ArrayLike, higher: bool = False) -> Claim:
    """Judge the claim that `ours` is lower (or higher) than `theirs`, by a paired t-test."""
    a, b = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
    gains = a - b if higher else b - a
    evidence = f"{a.mean():#.3g} against {b.mean():#.3g}"
    if gains.size < 2:
        return Claim(statement, UNCLEAR, f"{evidence}, from one run")
    p = stats.ttest_1samp(gains, 0).pvalue if np.ptp(gains) else float(not gains.any())
    evidence += "; p < 0.001" if p < 0.001 else f"; p = {p:.3f}"
    if p >= SIGNIFICANCE:
        return Claim(statement, UNCLEAR, evidence)
    return check(statement, gains.mean() > 0, evidence)
