import gzip
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from ssvmkit.io import read_letor, write_letor

CLEAN = "2 qid:7 1:0.5 2:0 3:1\n0 qid:9007199254740993 1:1 2:2 3:3\n1 qid:7 1:0 2:-1e-2 3:0\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="queries.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "  ").replace("\n", " \n\n"),
        CLEAN.upper().rstrip(),
        "\ufeff# titre é\n" + CLEAN.replace("\n", " #docid = 4:5 qid:1\n"),
        CLEAN.replace(" 2:0 ", " ").replace(" 1:0 ", " "),
        CLEAN.replace(" 2:0 ", " ").replace(" 3:0", "") + "\n",
    ],
)
def test_every_spelling_reads_the_same(saved, text):
    X, y, qids = read_letor(saved(text))
    assert [x.tolist() for x in X] == [[[0.5, 0, 1], [0, -0.01, 0]], [[1, 2, 3]]]
    assert [grades.tolist() for grades in y] == [[2, 1], [0]]
    assert qids == [7, 9007199254740993]


def test_files_share_their_columns(saved):
    train, test = saved("1 qid:1 1:1 2:2\n", "train"), saved("0 qid:1 3:5\n", "test")
    (X, _, _), (X_test, _, _) = read_letor(train, test)
    assert (X[0].tolist(), X_test[0].tolist()) == ([[1, 2, 0]], [[0, 0, 5]])
    assert read_letor(test, n_features=4)[0][0].tolist() == [[0, 0, 5, 0]]
    X, _, qids = read_letor([train, test])
    assert ([x.tolist() for x in X], qids) == ([[[1, 2, 0]], [[0, 0, 5]]], [1, 1])
    with pytest.raises(ValueError, match=r"line 1.*index 3 is beyond n_features=2"):
        read_letor(test, n_features=2)


def test_zero_based_and_wide_files(saved):
    X, _, _ = read_letor(saved("1 qid:1 0:4 2000000000:1\n0 qid:1\n"), zero_based=True)
    assert (X[0].shape, X[0].indices.tolist()) == ((2, 2000000001), [0, 2000000000])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 1:1 2:1 3:1", "'qid:' with an integer"),
        ("1 qid:a 1:1", "'qid:' with an integer"),
        ("high qid:1 1:1", "a grade must be a finite number"),
        ("1 qid:1 qid:2 1:1", "second qid"),
        ("1 qid:1 0:1 1:1 2:1", "zero_based=True"),
        ("1 qid:1 1:1 2:nan 3:1", "NaN or infinity"),
        ("1 qid:1 1:1 2:1e999 3:1", "NaN or infinity"),
        ("1 qid:1 1:1 1:1 3:1", "rising indices"),
        ("1 qid:1 1:1 2:0,5 3:1", "index:value"),
        ("1 qid:1 1:1:2 1 3:1", "index:value"),
        ("1 qid:1 1:1 2.5:1 3:1", "index:value"),
        ("1 qid:1 1:1 2:1 3:", "index:value"),
        ("1 qid:1 1:1 2:1 99999999999999999999:1", "too large"),
    ],
)
def test_a_bad_line_is_named(saved, line, message):
    with pytest.raises(ValueError, match=f"queries.txt, line 5: .*{message}"):
        read_letor(saved(f"{CLEAN}\n{line}\n{CLEAN}"))


def test_an_empty_file_is_refused(saved):
    with pytest.raises(ValueError, match="has no documents"):
        read_letor(saved("# nothing\n"))


@given(seed=st.integers(0, 10**6), as_sparse=st.booleans(), suffix=st.sampled_from(["txt", "gz"]))
def test_writing_then_reading_is_exact(tmp_path_factory, seed, as_sparse, suffix):
    rng = np.random.default_rng(seed)
    X = [rng.standard_cauchy((m, 4)) * (rng.random((m, 4)) < 0.3) for m in rng.integers(1, 4, 3)]
    y = [rng.choice([0, 1, 0.1, -3, np.nan], len(x)) for x in X]
    path = tmp_path_factory.getbasetemp() / f"queries.{suffix}"
    names = [[f"d{k}" for k in rng.integers(99, size=len(x))] for x in X]
    given = list(map(sparse.csr_array, X)) if as_sparse else X
    write_letor(path, given, y, [2**62, 0, 5], names=names)
    back = read_letor(path)
    np.testing.assert_equal(tuple(back), ([*X[1:], X[0]], [*y[1:], y[0]], [0, 5, 2**62]))
    assert back.names == [*names[1:], names[0]]


def test_numbers_are_rounded_as_python_rounds_them(tmp_path_factory):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=2000) * 10.0 ** rng.integers(-5, 18, 2000)
    words = [f"{number:.{rng.integers(18)}{rng.choice(['f', 'f', 'e'])}}" for number in numbers]
    words += ["+1", "-.5", "5.", "999999999999999", "0.000000000000001"]
    path = tmp_path_factory.getbasetemp() / "numbers.txt"
    path.write_text("".join(f"{word} qid:1 1:{word}\n" for word in words))
    (x,), (grades,), _ = read_letor(path)
    assert x.ravel().tolist() == grades.tolist() == list(map(float, words))


def test_a_long_file_keeps_its_queries_and_line_numbers(saved):
    text = "".join(f"1 qid:{k // 7} 1:{k} #d{k}\n" for k in range(21_000))
    X, _, qids = queries = read_letor(saved(text))
    assert (qids, np.vstack(X).ravel().tolist()) == (list(range(3000)), list(range(21_000)))
    assert queries.names[-1][-1] == "d20999"
    with pytest.raises(ValueError, match="line 21001"):
        read_letor(saved(f"{text}1 qid:1 x"))


def test_names_come_from_the_comments(tmp_path):
    (tmp_path / "a").write_bytes(
        b"1 qid:7 1:1 #docid = GX8-86 inc = 1\n0 qid:2 1:1 # 1A caf\xe9\n"
        b"0 qid:7 1:1\n0 qid:2 1:1 #\xe9"
    )
    queries = pickle.loads(pickle.dumps(read_letor(tmp_path / "a")))
    assert queries.names == [["GX8-86", "7-2"], ["1A", "\ufffd"]]
    assert read_letor(tmp_path / "a", encoding="cp1252").comments[1] == ["1A café", "é"]


GROUPED = "2 1:0.5 2:1\n0 1:0.1\n\n1 2:3\n"


@pytest.mark.parametrize(
    ("name", "group_name", "sizes"),
    [
        ("rank.train", "rank.train.query", "2\n1\n"),
        ("rank.train", "rank.train.group", "2\r\n0\r\n1.0e+00"),
        ("rank.train.gz", "rank.train.query", "\ufeff2 1"),
    ],
)
def test_group_files(saved, tmp_path, name, group_name, sizes):
    (tmp_path / name).write_bytes((gzip.compress if "gz" in name else bytes)(GROUPED.encode()))
    saved(sizes, group_name)
    X, y, qids = read_letor(tmp_path / name)
    assert [x.tolist() for x in X] == [[[0.5, 1], [0.1, 0]], [[0, 3]]]
    assert ([grades.tolist() for grades in y], qids[0]) == ([[2, 0], [1]], 1)


def test_qids_count_before_a_group_file(saved):
    saved("3\n", "queries.txt.query")
    assert read_letor(saved(CLEAN))[2] == [7, 9007199254740993]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, r"line 1: .*'\.query' or '\.group'"),
        ({"a.query": "2\n2\n"}, r"3 documents, but .*a\.query add up to 4"),
        ({"a.query": "2\n1.5\n"}, r"a\.query, line 2: expected the number"),
        ({"a.query": "4\n-1\n"}, r"a\.query, line 2"),
        ({"a.query": "2\n1\n", "a.group": "3\n"}, "different queries"),
        ({"a.query": "4\n", "a": f"{GROUPED}1 qid:1 1:1\n"}, "line 5: .*no qid on any"),
    ],
)
def test_bad_group_files(saved, tmp_path, files, message):
    for name, text in ({"a": GROUPED} | files).items():
        saved(text, name)
    with pytest.raises(ValueError, match=message):
        read_letor(tmp_path / "a")


def test_a_refused_write_keeps_the_old_file(saved):
    path = saved(CLEAN)
    with pytest.raises(ValueError, match="2 different qids"):
        write_letor(path, [np.eye(2)] * 2, [[0, 1]] * 2, [1, 1])
    with pytest.raises(ValueError, match="a qid must be from 0"):  # as SVM-rank requires
        write_letor(path, [np.eye(2)], [[0, 1]], [-1])
    with pytest.raises(ValueError, match=r"names\[0\]: expected one word"):
        write_letor(path, [np.eye(2)], [[0, 1]], names=[["a", "b\n1 qid:2"]])
    assert path.read_text() == CLEAN


def test_real_data_equals_scikit_learn(data_folder):
    path = data_folder("letor4_mq2008") / "S1.txt"
    X, y, qids = read_letor(path)
    features, grades, row_qids = load_svmlight_file(path, query_id=True)
    np.testing.assert_array_equal(np.vstack(X), features.toarray())
    np.testing.assert_array_equal(np.concatenate(y), grades)
    np.testing.assert_array_equal(np.repeat(qids, list(map(len, y))), row_qids)
