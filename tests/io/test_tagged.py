import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssvmkit.io import read_tagged

CLEAN = "#goats NNS B-NP\ngraze VBP O\n\n# # O\n1 CD B-NP\n"
SENTENCES = [[("#goats", "NNS"), ("graze", "VBP")], [("#", "#"), ("1", "CD")]]
TAGS = [["B-NP", "O"], ["O", "B-NP"]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tagged") / "sample.txt"

    def read(text, **options):
        path.write_bytes(text.encode())
        return read_tagged(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\t").replace("\n", "\t\n"),
        CLEAN.replace(" ", "   ").replace("\n", " \n"),
        "\ufeff\n\n" + CLEAN.replace("\n\n", "\n\n\n").replace("\n", "\r\n"),
        "-docstart- -X- O\n\n" + CLEAN.replace("\n\n", "\n-DOCSTART-\n"),
        f"# sent_id = 1\n# id 7\n# newpar\n{CLEAN}",
        f"#begin document (a)\n{CLEAN}#end document\n",
        "# newpar one two\n" + CLEAN.replace(" ", "\t"),
    ],
    ids=range(10),
)
def test_files_as_people_save_them(read, text):
    assert read(text) == (SENTENCES, TAGS)


def test_the_tags_may_be_in_any_column_or_none(read):
    assert read("a DT B\n", tag_column=1) == ([[("a", "B")]], [["DT"]])
    assert read("a\nb\n", tag_column=None) == ([[("a",), ("b",)]], [[]])
    with pytest.raises(ValueError, match="tag_column must be from -3 to 2"):
        read(CLEAN, tag_column=3)


def test_spaces_and_signs_within_cells(read):
    assert read("New York\tB\n#\tA=b\n") == ([[("New York",), ("#",)]], [["B", "A=b"]])
    assert read("1\u00a0000 B\n") == ([[("1\u00a0000",)]], [["B"]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-DOCSTART- O\n", "no sentences"),
        ("a,O\nb,O\n", "one column"),
        (f"{CLEAN}\n\na b\nc d e f\n", "line 8: expected 3 columns"),
        (f"{CLEAN}#tag O\n", "line 6: expected 3 columns"),
    ],
)
def test_faults(read, text, message):
    with pytest.raises(ValueError, match=f"sample.txt.*{message}"):
        read(text)


@given(st.data(), st.integers(2, 5), st.sampled_from(" \t"))
def test_any_table_reads_back(read, data, width, separator):
    rows = st.tuples(*[st.text('a#é-"', min_size=1, max_size=3)] * width)
    sentences = data.draw(st.lists(st.lists(rows, min_size=1, max_size=3), min_size=1, max_size=3))
    sentences[-1].append(("a",) * width)
    text = "\n\n".join("\n".join(map(separator.join, rows)) for rows in sentences)
    assert read(text, tag_column=None)[0] == sentences
