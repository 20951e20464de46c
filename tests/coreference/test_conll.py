import dataclasses
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssvmkit import io

WORDS = ["Her", "old", "dog", "#", "It", "ran"]
CELLS = ["(7|(3)", "-", "7)", "-", "(7)", "-"]


def table(row, cells=CELLS):
    rows = [row.format(k=k % 4, word=WORDS[k], cell=cell) for k, cell in enumerate(cells)]
    return "\n".join([*rows[:4], "", *rows[4:], "", ""])


def framed(text):
    return f"#begin document (nw/a.b); part 002\n{text}#end document\n"


def conllu(*rows):
    return "".join(
        "{}\t{}\t_\t_\t_\t_\t_\t_\t_\t{}\n".format(*row) if row else "\n" for row in rows
    )


FULL = framed(table("nw/a.b   2  {k}   {word}  NN  (NP*)  -  -  -  Speaker#1  (PER)  {cell}"))
LITBANK = framed(table("a\t0\t{k}\t{word}" + "\t_" * 8 + "\t{cell}").replace("\t-", "\t"))
THREE = table("{k}\t{word}\t{cell}", [cell.replace("|", "").replace("-", "_") for cell in CELLS])


def read(tmp_path, text):
    (tmp_path / "sample.conll").write_bytes(text if isinstance(text, bytes) else text.encode())
    return io.read_conll(tmp_path / "sample.conll")


@pytest.mark.parametrize(
    "text",
    [
        FULL,
        LITBANK,
        THREE,
        f"# begin document \n{THREE}# end document",
        THREE.replace("\t_", ""),
        LITBANK.replace("\t\n", "\n"),
        "\ufeff" + LITBANK.replace("\n", "\r\n"),
        FULL.replace("\n\n", "\n \n\n").replace("#begin document", "#Begin Document"),
        framed(table("nw/a.b\t{k}\t{word}\t{cell}")),
        framed(table("{k}\t{word}\t2\tNN\t2\t_\t_\t_\t_\t{cell}")),
        framed(table("{word}\tNN\t{cell}")),
        framed("# a note\n" + table("{word} {cell}")),
        framed(table("{word}\t{cell}").replace("\t-", "\t")),
        FULL.replace("(7)", "(7)|(1+2)"),
        FULL.replace("nw/a.b)", "caf\xe9)\n# \xe9").encode("cp1252"),
        gzip.compress(FULL.encode(), mtime=0),
    ],
    ids=range(16),
)
def test_every_layout_reads_the_same(tmp_path, text):
    (document,) = read(tmp_path, text)
    assert document.tokens == WORDS
    assert document.mentions == [(0, 3), (0, 1), (4, 5)]
    assert document.clusters.tolist() == [7, 3, 7]
    assert document.sentence_starts == [0, 4]
    assert document.mention_text(0) == "Her old dog"
    for clusters in [7, 3, 7], [1, 1, 2]:
        io.write_conll(tmp_path / "out.conll", [document], [clusters])
        (back,) = io.read_conll(tmp_path / "out.conll")
        assert (back.tokens, back.mentions) == (WORDS, document.mentions)
        assert back.clusters.tolist() == clusters


def test_words_may_begin_with_a_hash_or_be_left_out(tmp_path):
    (document,) = read(tmp_path, framed("#newdoc\t(0)\nlike\t-\n#goats\t(1)\n# a note\n"))
    assert (document.tokens, len(document.mentions)) == (["#newdoc", "like", "#goats"], 2)
    assert read(tmp_path, framed(table("{cell}")))[0].mentions == [(0, 3), (0, 1), (4, 5)]


def test_a_tokens_mentions_open_before_they_close_as_in_the_reference_scorer(tmp_path):
    assert read(tmp_path, "a (1\nb 1)|(1\nc 1)\n")[0].mentions == [(0, 3), (1, 2)]


@pytest.mark.parametrize(
    "header", [b"#begin document tale", b"# begin document ", b"#begin document (\xe9);  part 0 "]
)
def test_a_copy_has_the_same_bytes(tmp_path, header):
    text = header + b"\n# a note\n" + FULL.partition("\n")[2].encode()
    io.write_conll(tmp_path / "copy.conll", read(tmp_path, text))
    assert (tmp_path / "copy.conll").read_bytes() == text


def test_headers_name_documents_that_they_would_not_tell_apart(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(f"# begin document \n{THREE}# end document\n")
    documents = io.read_conll(tmp_path / "a") + io.read_conll(tmp_path / "b")
    documents.append(dataclasses.replace(read(tmp_path, FULL)[0], name="c"))
    io.write_conll(tmp_path / "all", documents)
    assert [document.name for document in io.read_conll(tmp_path / "all")] == ["a", "b", "c"]


def test_twelve_columns_on_request_or_after_an_edit(tmp_path):
    (document,) = read(tmp_path, THREE)
    edited = dataclasses.replace(document, tokens=[word.upper() for word in WORDS])
    for written, layout in (document, "conll2012"), (edited, "auto"):
        io.write_conll(tmp_path / "out", [written], layout=layout)
        row = (tmp_path / "out").read_text().splitlines()[1].split("\t")
        assert (len(row), row[3]) == (12, written.tokens[0])


def test_two_columns(tmp_path):
    (document,) = read(tmp_path, "1990 -\nthe (1\ndog 1)\n")
    assert (document.tokens, document.mentions) == (["1990", "the", "dog"], [(1, 3)])


def test_corefud(tmp_path):
    text = "# newdoc id = one\n# text = (x)\n" + conllu(
        ("1-2", "del", "_"),
        (1, "de", "Entity=(e5[1/2]-place-1(e2-person-1)|SpaceAfter=No"),
        (2, "el", "Bridge=e1<e5|Entity=e5[1/2])"),
        ("2.1", "_", "Entity=(e2-person-1)"),
        ("2.2", "gone", "_"),
        (3, "New York", "Entity=(e5[2/2]-place-1)"),
        (),
        (1, "1990", "_"),
    )
    one, two = read(tmp_path, text + "\n# newdoc\n" + conllu((1, "7", "Entity=(4-x)")))
    assert (one.name, one.tokens) == ("one", ["de", "el", "_", "New York", "1990"])
    assert (one.mentions, one.clusters.tolist()) == ([(0, 4), (0, 1), (2, 3)], [0, 1, 1])
    assert one.sentence_starts == [0, 4]
    assert (two.name, two.tokens, two.mentions) == ("sample", ["7"], [(0, 1)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FULL.replace(" 7)", " -"), r"line 2: unbalanced.*'\(7' is never closed"),
        (FULL.replace("(7)", "8)"), r"line 7: unbalanced.*'8\)' closes no"),
        (FULL.replace("(7)", "7"), "line 7: expected coreference brackets"),
        (FULL.replace("(7)", "(NP*)"), "line 7: expected coreference brackets"),
        (FULL.replace("#end document", ""), "line 1: .*cut off"),
        (THREE.replace("\t", ","), "line 1: expected the columns"),
        (LITBANK.replace("dog" + "\t_" * 8 + "\t7)", ""), "line 4: expected the columns"),
        (conllu((1, "a", "_")) + "2\tb\t_\n", "line 2: .*ten tab-separated"),
        (conllu((1, "a", "_"), (2, "1", "Entity=(1-x)")).replace("\t", " "), "line 1"),
        ("# nothing\n", "no documents"),
    ],
    ids=range(10),
)
def test_a_fault_names_the_file_and_line(tmp_path, text, message):
    with pytest.raises(ValueError, match=f"sample.conll.*{message}"):
        read(tmp_path, text)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 4), st.integers(0, 3)), max_size=7))
def test_what_is_written_reads_back_or_is_refused(tmp_path_factory, triples):
    path = tmp_path_factory.getbasetemp() / "written.conll"
    found = [((start, start + length), cluster) for start, length, cluster in triples]
    document = io.Document(list("abcdefghi"), [s for s, _ in found], [c for _, c in found], [0, 3])
    if any(c == d and s[0] < t[0] < s[1] < t[1] for s, c in found for t, d in found):
        with pytest.raises(ValueError, match=r"documents\[0\].*cross"):
            io.write_conll(path, [document])
        return
    io.write_conll(path, [document])
    (back,) = io.read_conll(path)
    assert sorted(zip(back.mentions, back.clusters, strict=True)) == sorted(found)
    assert (back.tokens, back.sentence_starts) == (document.tokens, [0, 3])


def test_writing_keeps_the_header_and_the_columns(tmp_path):
    odd = io.Document(["New\tYork", "", "(1)"], [(0, 1), (2, 3)], name="#my\nnotes")
    path = tmp_path / "out.conll"
    io.write_conll(path, [*read(tmp_path, FULL), odd], [[0, 0, 1], ["x", "x"]])
    lines = path.read_text().splitlines()
    assert lines[0] == FULL.splitlines()[0]
    assert {len(line.split()) for line in lines if line and line[0] != "#"} == {12}
    first, second = io.read_conll(path)
    assert first.clusters.tolist() == [0, 0, 1]
    assert (second.tokens, second.clusters.tolist()) == (["New_York", "_", "(1)"], [0, 0])
    with pytest.raises(ValueError, match="2 mentions, but 1 cluster ids"):
        io.write_conll(path, [odd], [[0]])
    assert path.read_text().splitlines() == lines


@pytest.mark.parametrize(
    ("name", "folder", "counts"),
    [
        ("litbank", "conll", [210532, 29103, 7927]),
        ("gum", "ontogum_conll", [63688, 7534, 1929]),
        ("gum", "gum_conllu", [63688, 18783, 10524]),
    ],
)
def test_real_corpora_have_their_published_counts(data_folder, name, folder, counts):
    documents = [d for path in (data_folder(name) / folder).iterdir() for d in io.read_conll(path)]
    sizes = [(len(d.tokens), len(d.mentions), len(set(d.clusters))) for d in documents]
    assert list(map(sum, zip(*sizes, strict=True))) == counts
