import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssvmkit import io, metrics


def test_the_lines(tmp_path):
    names = [["a", "b", "c"], ["a"]]
    io.write_trec_run(tmp_path / "run", [[0.5, np.nan, 2], [-1e-9]], [7, "q2"], names, tag="mine")
    lines = ["7 Q0 c 1 2.0 mine", "7 Q0 a 2 0.5 mine", "q2 Q0 a 1 -1e-09 mine"]
    assert (tmp_path / "run").read_text().splitlines() == lines
    io.write_trec_qrels(tmp_path / "qrels", [[0, np.nan, 2], [1]], [7, "q2"], names)
    assert (tmp_path / "qrels").read_text() == "7 0 a 0\n7 0 c 2\nq2 0 a 1\n"


@given(st.integers(0, 10**6))
def test_trec_eval_gives_our_figures(tmp_path_factory, seed):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    folder, rng = tmp_path_factory.getbasetemp(), np.random.default_rng(seed)
    X = [rng.permutation(m)[:, None] / 7 for m in rng.integers(1, 12, 4)]
    io.write_letor(folder / "test", X, [rng.integers(3, size=len(x)) for x in X])
    X, y, qids = queries = io.read_letor(folder / "test")
    scores = [x[:, 0] for x in X]
    io.write_trec_run(folder / "run", scores, qids, queries.names)
    io.write_trec_qrels(folder / "qrels", y, qids, queries.names)
    with (folder / "run").open() as run, (folder / "qrels").open() as qrels:
        evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), {"map", "ndcg"})
        results = evaluator.evaluate(pytrec_eval.parse_run(run)).values()
    for name, measure in ("map", metrics.mean_average_precision), ("ndcg", metrics.ndcg_at_k):
        assert np.mean([result[name] for result in results]) == pytest.approx(measure(y, scores))


@pytest.mark.parametrize(
    ("values", "qids", "names", "message"),
    [
        ([[1, 2]], [1], [["a", "a"]], r"names\[0\] must all differ.*'a' comes 2"),
        ([[1, 2]], [1], [["a", "b c"]], "one word without spaces, got 'b c'"),
        ([[1, 2]], [1], [["a"]], r"names\[0\] has 1"),
        ([[1], [2]], [1, 1], [["a"], ["a"]], "qids must all differ"),
        ([[1], [2]], [1], [["a"], ["a"]], "qids has 1"),
        ([[0.5]], [1], [["a"]], "whole grades"),
    ],
)
def test_what_trec_eval_would_misread_is_refused(tmp_path, values, qids, names, message):
    with pytest.raises(ValueError, match=message):
        io.write_trec_qrels(tmp_path / "qrels", values, qids, names)
    assert not list(tmp_path.iterdir())
