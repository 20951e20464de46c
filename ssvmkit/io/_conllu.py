"""Reading CoNLL-U, with the coreference of CorefUD and GUM in its last column.

A node is a word or an empty node. A document's tokens are the words, and those empty nodes on
which a mention starts or ends.
"""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvmkit.io._brackets import Bracket, Mention, cluster_ids, pair_brackets, split_cell
from ssvmkit.io._text import STRAY_BYTE, LineError, check_decoded
from ssvmkit.io.document import ANNOTATIONS, Document, Source

# What stands between a bracket's hyphens, unless a "# global.Entity" line says otherwise.
COREFUD_FIELDS = ("eid", "etype", "head", "other")
_EARLY_GUM_FIELDS = ("entity", "GRP")

GLOBAL_ENTITY = re.compile(r"\s*#\s*global\.Entity\s*=(.*)", re.IGNORECASE)
ENTITY = re.compile(r"(?:^|\|)Entity=([^|]*)", re.IGNORECASE)
_ID = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")
_PIECE = re.compile(r"([^\[\]]+)\[([1-9][0-9]{0,8})/([0-9]{1,9})\]")
_TYPE_AND_NUMBER = re.compile(r"[^\W\d]+-\d+(-.*)?")


@dataclasses.dataclass(eq=False, repr=False, kw_only=True)
class ConlluSource(Source):
    node_lines: Sequence[int]
    ids: Sequence[str]  # of the nodes
    token_nodes: Sequence[int]
    mentions: Sequence[Mention] = ()  # whose pieces count nodes
    spans: Sequence[tuple[int, int]] = ()  # the same mentions as spans of tokens
    fields: Sequence[str] = COREFUD_FIELDS
    is_declared: bool = True  # whether the file had named the fields

    def mentions_of(self, document: Document) -> list[Mention]:
        """Return the document's mentions as they were read. One that is new has no entity."""
        unused: dict[tuple[int, int], list[Mention]] = defaultdict(list)
        for span, mention in zip(self.spans[::-1], self.mentions[::-1], strict=True):
            unused[span].append(mention)
        mentions, heads = [], None
        for k, (start, end) in enumerate(document.spans().tolist()):
            if unused[start, end]:
                mentions.append(unused[start, end].pop())
                continue
            first, last = self.token_nodes[start], self.token_nodes[end - 1]
            attributes = [""] * (id_field(self.fields) + 1)
            if "head" in self.fields:
                heads = heads or document.mention_heads()
                attributes += [""] * (self.fields.index("head") + 1 - len(attributes))
                attributes[self.fields.index("head")] = str(self.token_nodes[heads[k]] - first + 1)
            mentions.append(Mention("", [(first, last + 1)], attributes))
        return mentions

    def row(self, node: int) -> list[str]:
        return self.lines[self.node_lines[node]].strip().split("\t")


def new_source(document: Document, name: str) -> ConlluSource:
    """Return lines for a document that was not read from CoNLL-U, with only its words so far."""
    document.spans()  # checks the tokens
    forms = [one_cell(token) for token in document.tokens]
    empty = set(document.empty_nodes)
    lines, node_lines, ids = [], [], []
    for number, (start, end) in enumerate(document.sentence_spans(), 1):
        lines.append(
            f"# sent_id = {'_'.join([*name.split(), *str(document.part).split()])}-{number}"
        )
        lines.append(f"# text = {' '.join(forms[k] for k in range(start, end) if k not in empty)}")
        n_words = n_empty = 0
        for k in range(start, end):
            n_words, n_empty = (n_words, n_empty + 1) if k in empty else (n_words + 1, 0)
            ids.append(f"{n_words}.{n_empty}" if n_empty else str(n_words))
            node_lines.append(len(lines))
            lines.append(f"{ids[-1]}\t{forms[k]}" + "\t_" * 8)
        lines.append("")
    return ConlluSource(lines=lines, node_lines=node_lines, ids=ids, token_nodes=range(len(ids)))


def one_cell(value: object) -> str:
    return " ".join(str(value).split()) or "_"


def starts_sentence(node_id: str, previous_id: str) -> bool:
    return not previous_id or (node_id in ("1", "0.1") and not previous_id.startswith("0."))


def id_field(fields: Sequence[str]) -> int:
    return next(k for k, field in enumerate(fields) if field.lower() in ("eid", "grp"))


def is_conllu(line: str) -> bool:
    """Whether a document's first token line is one of CoNLL-U, or would be with tabs."""
    row = line.strip().split("\t") if "\t" in line else line.split()
    return len(row) == 10 and bool(_ID.fullmatch(row[0])) and row[9][0] not in "(-"


def read_conllu(
    lines: list[str], first_number: int, header: int | None, name: str, fields: Sequence[str] | None
) -> Document:
    """Parse one document's lines. `fields` are those that the file has declared above them."""
    rows, node_lines, starts, declared = _read_nodes(lines, first_number)
    numbers = [first_number + at for at in node_lines]
    ids, forms, *columns, _, misc = zip(*rows, strict=True)
    if not (words := "".join(forms + columns[0])).isascii() and STRAY_BYTE.search(words):
        for number, form, lemma in zip(numbers, forms, columns[0], strict=True):
            check_decoded(f"{form} {lemma}", number)

    cells = _entity_cells(misc, numbers)
    is_declared = bool(declared or fields)
    fields = declared or fields or _undeclared_fields(cells)
    place = id_field(fields)
    mentions = pair_brackets(
        (numbers[node], node, _brackets(cell, place, numbers[node])) for node, cell in cells.items()
    )
    is_word = np.array(["." not in node_id for node_id in ids])
    is_token = is_word.copy()
    is_token[list(cells)] = True
    token_nodes = np.flatnonzero(is_token).tolist()
    before = np.append(0, is_token.cumsum()).tolist()  # how many tokens precede each node

    def of_tokens(values: Sequence[Any]) -> list[Any]:
        return list(values) if len(token_nodes) == len(rows) else [values[k] for k in token_nodes]

    document = Document(
        of_tokens(forms),
        [(before[m.pieces[0][0]], before[m.pieces[-1][1]]) for m in mentions],
        cluster_ids(mentions),
        sorted({before[start] for start in starts} - {len(token_nodes)}),
        name,
        empty_nodes=np.flatnonzero(~is_word[is_token]).tolist(),
    )
    for key, column in zip(ANNOTATIONS, columns, strict=True):
        if any(value != "_" for value in column):
            values = _heads(column, is_word, starts, numbers) if key == "heads" else column
            setattr(document, key, of_tokens(values))
    document.source = ConlluSource(
        lines=lines,
        header=header,
        name=name,
        tokens=tuple(document.tokens),
        sentence_starts=tuple(document.sentence_starts),
        node_lines=node_lines,
        ids=ids,
        token_nodes=token_nodes,
        mentions=mentions,
        spans=list(document.mentions),
        fields=fields,
        is_declared=is_declared,
    )
    return document


def _read_nodes(
    lines: list[str], first_number: int
) -> tuple[list[list[str]], list[int], list[int], list[str] | None]:
    """Return each node's columns and line, the sentences' first nodes, and any declared fields."""
    rows: list[list[str]] = []
    node_lines, starts = [], []
    fields, n_words = None, 0
    for at, line in enumerate(map(str.strip, lines)):
        if not line:
            continue
        if line[0] == "#":
            if declared := GLOBAL_ENTITY.match(line):
                fields = _declared_fields(declared[1], first_number + at)
            continue
        row = line.split("\t")
        if len(row) == 10 and n_words and row[0] == str(n_words + 1):
            n_words += 1
        else:  # a sentence's first word, an empty node, a range of words, or a fault
            _check_row(row, n_words, first_number + at)
            if "-" in row[0]:
                continue
            if starts_sentence(row[0], rows[-1][0] if rows else ""):
                starts.append(len(rows))
                n_words = 0
            n_words += row[0] == "1"
        rows.append(row)
        node_lines.append(at)
    if not rows:
        raise LineError(first_number + at, "expected words after a range of word numbers")
    return rows, node_lines, starts, fields


def _declared_fields(text: str, number: int) -> list[str]:
    fields = text.strip().split("-")
    if not {"eid", "grp"} & set(map(str.lower, fields)):
        raise LineError(number, "global.Entity must name the field 'eid' or 'GRP'", text.strip())
    return fields


def _undeclared_fields(cells: dict[int, str]) -> Sequence[str]:
    """Before it declared its fields, GUM wrote "(person-1"."""
    texts = [text for cell in cells.values() for left, text, _ in split_cell(cell) if left]
    is_early_gum = texts and all(map(_TYPE_AND_NUMBER.fullmatch, texts))
    return _EARLY_GUM_FIELDS if is_early_gum else COREFUD_FIELDS


def _check_row(row: list[str], n_words: int, number: int) -> None:
    if len(row) != 10 or not _ID.fullmatch(row[0]):
        problem = "expected CoNLL-U's ten tab-separated columns, starting with a word number"
        raise LineError(number, problem, "\t".join(row))
    if "-" in row[0] and ENTITY.search(row[9]):
        raise LineError(number, f"Entity must be on a word, not the range {row[0]}")
    if row[0].isdecimal() and row[0] != "1":
        expected = f"{n_words + 1} or 1" if n_words else "1"
        raise LineError(number, f"expected the word number {expected}", row[0])


def _entity_cells(misc: Sequence[str], numbers: list[int]) -> dict[int, str]:
    cells = {}
    for node, text in enumerate(misc):
        if text == "_":
            continue
        if entity := ENTITY.search(text):
            cells[node] = entity[1]
        elif text.startswith("(") and "=" not in text:
            problem = "expected 'Entity=' before brackets in CoNLL-U, or '#begin document' above"
            raise LineError(numbers[node], problem, text)
        elif "ClusterId" in text and "MentionSpan" in text:
            raise LineError(
                numbers[node],
                "ClusterId and MentionSpan are the format of CorefUD 0.x: use release 1.0 or "
                "later, or convert the file with udapi's read.OldCorefUD",
            )
    return cells


def _brackets(cell: str, place: int, number: int) -> list[Bracket]:
    brackets = []
    for left, text, right in split_cell(cell):
        attributes = text.split("-")
        # A closing bracket has only the id or, in GUM before 2.9, all the opening one's fields.
        at = place if left or len(attributes) > 1 else 0
        entity, piece, n_pieces = attributes[at] if at < len(attributes) else "", 1, 1
        if "[" in entity and (found := _PIECE.fullmatch(entity)):
            entity, piece, n_pieces = found[1], int(found[2]), int(found[3])
        if not entity or "[" in entity:
            problem = f"expected an entity's id in field {at + 1} of each bracket"
            raise LineError(number, problem, cell)
        brackets.append(Bracket(bool(left), bool(right), entity, piece, n_pieces, attributes))
    if not brackets:
        problem = "expected coreference brackets such as '(e1-person-1', 'e1)' or '(e1-person-1)'"
        raise LineError(number, problem, cell)
    return brackets


def _heads(
    column: Sequence[str], is_word: NDArray[np.bool_], starts: list[int], numbers: list[int]
) -> list[int]:
    meanings = {text: int(text) for text in set(column) if text.isdecimal() and len(text) < 10}
    meanings["_"] = -1
    heads = np.array([meanings.get(text, len(column) + 1) for text in column])
    heads[~is_word] = -1
    n_words = np.repeat(np.add.reduceat(is_word, starts), np.diff([*starts, len(column)]))
    if (bad := np.flatnonzero(heads > n_words)).size:
        problem = f"expected '_' or a head from 0 to {n_words[bad[0]]} in column 7"
        raise LineError(numbers[bad[0]], problem, column[bad[0]])
    return heads.tolist()
