"""Coreference files: CoNLL-2012 and its shorter layouts, and CorefUD's CoNLL-U."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ssvmkit._utils.files import FilePath
from ssvmkit._utils.validation import Ints, as_examples, check_same_count
from ssvmkit.io._brackets import format_brackets, parse_brackets
from ssvmkit.io._text import reading, writing
from ssvmkit.io.document import Document, check_document

_BEGIN = re.compile(r"#\s*begin document(.*?)(?:;(?:\s*+part\s*+(\S*+))?)?", re.IGNORECASE)
_END = re.compile(r"#\s*end document", re.IGNORECASE)
_NEWDOC = re.compile(r"#\s*newdoc\b(?:\s*id\s*=)?\s*(.*)", re.IGNORECASE)
_ENTITY = re.compile(r"(?:^|\|)Entity=([^|]*)", re.IGNORECASE)
_CONLLU_ID = re.compile(r"\d+([-.]\d+)?")
_NO_MENTION = frozenset(["-", "_", "*"])


def read_conll(path: FilePath) -> list[Document]:
    """Read the documents of a coreference file, which may be compressed.

    The layout is told from each document's first token line:

    - CoNLL-2012 and LitBank: document, part, word number, word, ..., brackets;
    - three columns: word number, word, brackets; or only the last two;
    - CoNLL-U: ten columns, with CorefUD's `Entity=` in the last. A discontinuous mention becomes
      the span from its first word to its last. An empty node is a token if it has brackets.

    Raises:
        ValueError: Names the line of an unbalanced bracket or a malformed row.
    """
    with reading(path) as stream:
        lines = stream.read().split("\n")
    try:
        documents = [_parse(block, Path(path).name.split(".")[0]) for block in _blocks(lines)]
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}, {error}") from None
    if not documents:
        raise ValueError(f"{os.fspath(path)} has no documents: expected a token on each line")
    return documents


def write_conll(path: FilePath, documents: Iterable[Document], clusters: Any = None) -> None:
    """Write documents in the layout of CoNLL-2012, with "-" in the columns that they lack.

    Args:
        path: The file. It is compressed if its name ends in .gz, .bz2 or .xz.
        documents: The documents.
        clusters: Cluster ids for each document, such as `model.predict(X)`, to write in place of
            its own. Ids that are not all whole numbers from 0 up are renumbered.
    """
    documents = list(as_examples("documents", documents))
    if clusters is not None:
        clusters = as_examples("clusters", clusters)
        check_same_count(documents, clusters, ("documents", "clusters"))
    with writing(path) as stream:
        for i, document in enumerate(documents):
            check_document(document, f"documents[{i}]")
            try:
                labelled = document if clusters is None else document.with_clusters(clusters[i])
                stream.write(_format(labelled, document.name or f"document_{i}"))
            except ValueError as error:
                raise ValueError(f"documents[{i}]: {error}") from None


@dataclass
class _Block:
    """One document's token lines."""

    name: str = ""
    part: str = ""
    begun_at: int = 0  # the line of its "#begin document", if it has one
    rows: list[str] = field(default_factory=list)
    line_numbers: list[int] = field(default_factory=list)
    breaks: list[int] = field(default_factory=lambda: [0])  # the rows that follow a blank line


def _blocks(lines: list[str]) -> Iterator[_Block]:
    block = _Block()
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line:
            block.breaks.append(len(block.rows))
        elif line[0] != "#":
            block.rows.append(line)
            block.line_numbers.append(number)
        elif _END.match(line):
            if block.rows or block.begun_at:
                yield block
            block = _Block()
        elif begin := _BEGIN.fullmatch(line):
            yield from _left_open(block)
            name = begin[1].strip()
            name = name[1:-1] if name[:1] + name[-1:] == "()" else name
            block = _Block(name, begin[2] or "", number)
        elif not block.begun_at and (newdoc := _NEWDOC.match(line)):
            yield from _left_open(block)
            block = _Block(newdoc[1])
    yield from _left_open(block)


def _left_open(block: _Block) -> list[_Block]:
    if block.begun_at:
        raise ValueError(
            f"line {block.begun_at}: this document has no '#end document': is the file cut off?"
        )
    return [block] if block.rows else []


def _parse(block: _Block, file_name: str) -> Document:
    first = block.rows[0].split("\t") if block.rows else []
    corefud = len(first) == 10 and not block.begun_at and bool(_CONLLU_ID.fullmatch(first[0]))
    tokens, cells, breaks = _conllu_rows(block) if corefud else _conll_rows(block)
    mentions, clusters = parse_brackets(cells, corefud)
    starts = sorted({start for start in breaks if start < len(tokens)})
    return Document(tokens, mentions, clusters, starts, block.name or file_name, block.part)


# The tokens; the (line, token, brackets) of those that have brackets; the sentence starts.
_Rows = tuple[list[str], list[tuple[int, int, str]], list[int]]


def _conll_rows(block: _Block) -> _Rows:
    tokens: list[str] = []
    cells = []
    column = None  # of the word
    for row, line in zip(block.rows, block.line_numbers, strict=True):
        fields = row.split()
        if "\t" in row and len(fields) != row.count("\t") + 1:
            # Only tabs allow a word with spaces in it. Runs of tabs or spaces just align columns.
            fields = [text for text in map(str.strip, row.split("\t")) if text]
        width = len(fields)
        if column is None:
            has_number = width != 2 or (fields[0].isdecimal() and fields[1] not in _NO_MENTION)
            column = 3 if width > 3 else int(has_number)
        fits = width > 3 if column == 3 else 2 <= width <= column + 2
        if not fits or (column and not fields[column - 1].isdecimal()):
            raise ValueError(
                f"line {line}: expected the columns 'document, part, word number, word, ..., "
                "brackets', 'word number, word, brackets' or 'word, brackets' all through a "
                f"document, or the ten tab-separated columns of CoNLL-U; got {row[:80]!r}"
            )
        if fields[-1] not in _NO_MENTION and width > column + 1:
            cells.append((line, len(tokens), fields[-1]))
        tokens.append(fields[column])
    return tokens, cells, block.breaks


def _conllu_rows(block: _Block) -> _Rows:
    tokens: list[str] = []
    cells, token_at_row = [], []
    for row, line in zip(block.rows, block.line_numbers, strict=True):
        fields = row.split("\t")
        if len(fields) != 10 or not (fields[0].isdecimal() or _CONLLU_ID.fullmatch(fields[0])):
            raise ValueError(
                f"line {line}: expected CoNLL-U's ten tab-separated columns, starting with a "
                f"word number; got {len(fields)} in {row[:80]!r}"
            )
        token_at_row.append(len(tokens))
        if entity := "=" in fields[9] and _ENTITY.search(fields[9]):
            if "-" in fields[0]:
                raise ValueError(
                    f"line {line}: Entity must be on a word, not the range {fields[0]}"
                )
            cells.append((line, len(tokens), entity[1]))
        if entity or fields[0].isdecimal():
            tokens.append(fields[1])
    token_at_row.append(len(tokens))
    return tokens, cells, [token_at_row[row] for row in block.breaks]


def _format(document: Document, name: str) -> str:
    spans = document.spans()
    ids: Ints = document.cluster_numbers()
    if all(isinstance(k, int | np.integer) and 0 <= k < 10**18 for k in document.clusters):
        ids = np.fromiter(document.clusters, dtype=np.int64)
    cells = format_brackets(spans, ids, len(document.tokens))
    # Readers split rows at white space, so none may be left inside a column.
    words = ["_".join(token.split()) or "_" for token in document.tokens]
    part = "".join(str(document.part).split())
    prefix = "_".join(name.split()).lstrip("#") or "_"
    prefix += f"\t{int(part) if part.isdecimal() else 0}"
    lines = [f"#begin document ({' '.join(name.split())});" + (f" part {part}" if part else "")]
    starts = sorted({0, len(words), *(s for s in document.sentence_starts if 0 < s < len(words))})
    for start, end in itertools.pairwise(starts):
        lines += [
            f"{prefix}\t{k - start}\t{words[k]}\t-\t-\t-\t-\t-\t-\t-\t{cells[k]}"
            for k in range(start, end)
        ]
        lines.append("")
    return "\n".join([*lines, "#end document\n"])
