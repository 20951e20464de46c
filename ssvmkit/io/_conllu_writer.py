"""Writing CoNLL-U: the lines that were read, changed only where the document has changed."""

import itertools
import re
from collections.abc import Sequence

from ssvmkit.io._brackets import Labelled, Mention, format_brackets
from ssvmkit.io._conllu import (
    ENTITY,
    GLOBAL_ENTITY,
    ConlluSource,
    id_field,
    new_source,
    one_cell,
    read_conllu,
)
from ssvmkit.io.document import ANNOTATIONS, Document, source_of

# Links between entities, such as "Bridge=e1<e5:part,e2<e5". The antecedent comes first.
_LINK_KEYS = ("Bridge=", "SplitAnte=", "Split=")
_LINK = re.compile(r"([^<]+)<([^:]+)(.*)")


class ConlluWriter:
    """Formats the documents of one file, through which ids and `global.Entity` hold."""

    def __init__(self, documents: list[Document]) -> None:
        # Only a file's first document can go without "# newdoc", and only if no other one does.
        self.names_all = any(d.source is None or d.source.header is None for d in documents[1:])
        self.declared: Sequence[str] | None = None
        sources = [d.source for d in documents if isinstance(d.source, ConlluSource)]
        taken = {mention.entity for source in sources for mention in source.mentions}
        self.free_numbers = (k for k in itertools.count(1) if not taken & {f"{k}", f"e{k}"})

    def format(self, document: Document, name: str) -> list[str]:
        if not len(document.tokens):
            raise ValueError("CoNLL-U cannot hold a document without tokens")
        source = source_of(document)
        if not isinstance(source, ConlluSource):
            source = new_source(document, name)
        rows = [source.row(node) for node in range(len(source.ids))]
        _set_annotations(rows, source, document)
        mentions = source.mentions_of(document)
        entities = self._name_entities(mentions, document.cluster_numbers().tolist(), source)
        has_changed = mentions != list(source.mentions) or entities != [m.entity for m in mentions]
        if has_changed:
            _set_entities(rows, source, mentions, entities)
        lines = list(source.lines)
        for at, row in zip(source.node_lines, rows, strict=True):
            lines[at] = "\t".join(row)
        if has_changed and any(len(mention.pieces) > 1 for mention in mentions):
            _check_pieces(lines, source, mentions)
        self._add_headers(lines, source, name, source.is_declared or has_changed)
        while lines and not lines[-1].strip():
            lines.pop()
        return [*lines, ""]

    def _name_entities(
        self, mentions: list[Mention], clusters: list[int], source: ConlluSource
    ) -> list[str]:
        """Name each cluster as its first mention's entity was named, if that name is still free."""
        prefix = "e" if source.fields[id_field(source.fields)].lower() == "eid" else ""
        names: dict[int, str] = {}
        used = {""}
        for mention, cluster in zip(mentions, clusters, strict=True):
            if cluster not in names:
                is_free = mention.entity not in used
                names[cluster] = mention.entity if is_free else f"{prefix}{next(self.free_numbers)}"
                used.add(mention.entity)
        return [names[cluster] for cluster in clusters]

    def _add_headers(
        self, lines: list[str], source: ConlluSource, name: str, declare: bool
    ) -> None:
        newdoc, at = f"# newdoc id = {' '.join(name.split())}", source.header
        if at is not None and name != source.name:
            lines[at] = newdoc
        elif at is None and (name != source.name or self.names_all):
            lines.insert(at := 0, newdoc)
        if any(map(GLOBAL_ENTITY.match, lines)):
            self.declared = source.fields
        elif (declare or self.declared) and tuple(source.fields) != tuple(self.declared or ()):
            lines.insert(
                0 if at is None else at + 1, f"# global.Entity = {'-'.join(source.fields)}"
            )
            self.declared = source.fields


def _set_annotations(rows: list[list[str]], source: ConlluSource, document: Document) -> None:
    document.parents()  # checks the heads
    for column, key in enumerate(ANNOTATIONS, 2):
        values = document.annotation(key)
        texts = ["_"] * len(document.tokens) if values is None else map(str, values)
        for node, text in zip(source.token_nodes, texts, strict=True):
            if text == rows[node][column]:
                continue
            if key != "heads":
                rows[node][column] = one_cell(text)
            elif "." not in rows[node][0]:
                rows[node][column] = "_" if text == "-1" else text


def _set_entities(
    rows: list[list[str]], source: ConlluSource, mentions: list[Mention], entities: list[str]
) -> None:
    place, spans = id_field(source.fields), []
    renamed: dict[str, tuple[str, int]] = {}  # where each old entity's first mention goes, and is
    renamed_at: dict[tuple[str, int], str] = {}
    for (old, pieces, attributes), entity in zip(mentions, entities, strict=True):
        renamed.setdefault(old, (entity, pieces[0][0]))
        renamed_at.setdefault((old, pieces[0][0]), entity)
        for number, (start, end) in enumerate(pieces, 1):
            label = f"{entity}[{number}/{len(pieces)}]" if len(pieces) > 1 else entity
            opening = "-".join([*attributes[:place], label, *attributes[place + 1 :]])
            spans.append(Labelled(start, end, entity, opening, label))
    cells = format_brackets(spans, may_touch=True)
    for node, row in enumerate(rows):
        if node not in cells and "<" not in row[9] and not ENTITY.search(row[9]):
            continue
        new = "Entity=" + "".join(cells[node]) if node in cells else ""
        items = [] if row[9] == "_" else row[9].split("|")
        for k, item in enumerate(items):
            if ENTITY.match(item):
                items[k], new = new, ""
            elif item.startswith(_LINK_KEYS):
                items[k] = _relink(item, node, renamed, renamed_at)
        row[9] = "|".join(filter(None, [*items, new])) or "_"


def _relink(
    item: str,
    node: int,
    renamed: dict[str, tuple[str, int]],
    renamed_at: dict[tuple[str, int], str],
) -> str:
    """Point links at the new entities. Drop those whose ends are gone, or have become one."""
    key, _, text = item.partition("=")
    links = {}
    for link in filter(None, map(_LINK.fullmatch, text.split(","))):
        if link[1] not in renamed or link[2] not in renamed:
            continue
        antecedent, (anaphor, start) = renamed[link[1]][0], renamed[link[2]]
        anaphor = renamed_at.get((link[2], node), anaphor)
        if antecedent != anaphor and start <= node:
            links[antecedent, anaphor] = f"{antecedent}<{anaphor}{link[3]}"
    return f"{key}={','.join(links.values())}" if links else ""


def _check_pieces(lines: list[str], source: ConlluSource, mentions: list[Mention]) -> None:
    """Refuse pieces of mentions that a reader would join in another way."""
    read = read_conllu(lines, 1, None, "", source.fields).source
    assert isinstance(read, ConlluSource)
    if sorted(m.pieces for m in read.mentions) != sorted(m.pieces for m in mentions):
        raise ValueError(
            "two discontinuous mentions interleave and share a cluster, "
            "which brackets cannot express"
        )
