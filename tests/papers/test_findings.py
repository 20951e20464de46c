import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy import stats

from paper_figures import tables
from paper_figures.findings import FAILS, HOLDS, UNCLEAR, Table, compare, mean_and_spread
from paper_figures.tuning import climb


def test_verdicts_follow_the_results():
    low, high = np.array([1.0, 2.1, 3.0, 4.2]), np.array([1.5, 2.5, 3.7, 4.5])
    claim = compare("", low, high)
    assert claim.verdict == HOLDS
    assert claim.evidence == f"2.58 against 3.05; p = {stats.ttest_rel(low, high).pvalue:.3f}"
    assert compare("", high, low).verdict == FAILS
    assert compare("", low, high, higher=True).verdict == FAILS
    assert compare("", low, high[::-1]).verdict == UNCLEAR
    assert compare("", low, low).verdict == UNCLEAR
    assert compare("", [1], [2]).verdict == UNCLEAR
    assert compare("", [1, 2], [2, 3]).verdict == HOLDS


def test_spreads():
    assert mean_and_spread([1, 3], 2) == "2.00 ± 1.41"
    assert mean_and_spread([1, 3], 2, of_mean=True) == "2.00 ± 1.00"
    assert mean_and_spread([1], 1) == "1.0"


def test_published_figures_have_their_own_columns():
    cells = pd.DataFrame({"a": ["1", "2"], "b": ["3", "4"]}, pd.Index(["x", "y"], name="method"))
    assert tables.grid(Table("", cells, "", {"y": ("9", ""), "not run": ("7", "7")})) == [
        ["method", "a", "a (published)", "b"],
        ["x", "1", "", "3"],
        ["y", "2", "9", "4"],
    ]


def test_text_stays_text():
    cells = pd.DataFrame({"a|b": ["*1* ± 5% & _x_\n<i>"]}, pd.Index(["$x$"], name="method"))
    table = Table("50% #1", cells, "n^2")
    html = MarkdownIt().enable("table").render(tables.markdown(table))
    assert "<th>a|b</th>" in html
    assert "<td>*1* ± 5% &amp; _x_ &lt;i&gt;</td>" in html
    latex = tables.latex(table)
    assert r"\caption{50\% \#1}" in latex
    assert r"\$x\$ & *1* $\pm$ 5\% \& \_x\_" in latex


def test_climbing_finds_the_best_setting_within_reach_and_tries_each_once():
    tried = []

    def loss(a, b):
        tried.append((a, b))
        return np.log(a / 9) ** 2 + np.log(b * 1e6) ** 2

    assert climb(loss, 3, a=1.0, b=1.0) == pytest.approx({"a": 9, "b": 1 / 27})
    assert len(tried) == len(set(tried))
    assert climb(lambda a: 0.5, 3, a=2.0) == {"a": 2.0}
