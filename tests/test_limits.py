"""The small sizes in docs/limits.md are the real ones: each is accepted, and one more is not."""

import re
from pathlib import Path

import pytest

from ssvmkit import losses, problems

PAGE = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")
DNA = ["ACGT" * 300, "AACC" * 300], [1, 0]


def path_graph(n):
    return pytest.importorskip("networkx").path_graph(n)


USES = {
    "`Motif`: `width`": lambda n: problems.Motif(width=n).initialize(*DNA),
    "`Motif`: `background_order`": lambda n: problems.Motif(background_order=n).initialize(*DNA),
    "`GraphEditDistance`: nodes": lambda n: losses.GraphEditDistance()(
        path_graph(n), path_graph(2)
    ),
    "`CommonSubgraph`: nodes": lambda n: losses.CommonSubgraph()(path_graph(n), path_graph(2)),
    "`TreeEditDistance`: nodes": lambda n: losses.TreeEditDistance()(tuple(range(n)), (0,)),
}


@pytest.mark.parametrize("what", USES)
def test_stated_size(what):
    stated = re.search(rf"\| {re.escape(what)} \| ([\d,]+) \|", PAGE)[1]
    limit = int(stated.replace(",", ""))
    USES[what](limit)
    with pytest.raises(ValueError, match=f"{stated}|{limit}"):
        USES[what](limit + 1)
