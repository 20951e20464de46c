"""Which predicted mention stands for which true one, by the rules of the CorefUD shared tasks.

They are those of Zabokrtsky et al. (2023) for heads and partial spans, and of Novak et al. (2024)
for zeros, the mentions whose head is an empty node.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np

from ssvmkit._ext.measures.sparse_matching import best_matching
from ssvmkit.io._conllu import ConlluSource, new_source, starts_sentence
from ssvmkit.io.document import Document, source_of

# Where a node is, whatever empty nodes its file has: the words up to it; and for an empty node,
# its sentence and its number after the dot, both counted from 1.
Place = tuple[int, int, int]


@dataclasses.dataclass(frozen=True, slots=True)
class Mention:
    """Two are equal if they have the same nodes and, when heads are matched, the same head."""

    nodes: tuple[Place, ...]
    matched_head: Place | None
    head: Place = dataclasses.field(compare=False)
    dependencies: frozenset[tuple[str, str]] = dataclasses.field(compare=False)  # of a zero

    @property
    def is_zero(self) -> bool:
        return self.head[2] > 0


def describe_mentions(
    truth: Document, guess: Document, match: str
) -> tuple[Sequence[Hashable], Sequence[Hashable]]:
    """Return both documents' mentions: as `Mention`, or as spans where those say everything."""
    sources = [_conllu_source(truth), _conllu_source(guess)]
    if tuple(truth.tokens) == tuple(guess.tokens):  # then what one file says holds for both
        sources = [sources[0] or sources[1], sources[1] or sources[0]]
    pairs = list(zip((truth, guess), sources, strict=True))
    if match == "exact" and all(_is_plain(*pair) for pair in pairs):
        return spans_of(truth), spans_of(guess)
    return _describe(*pairs[0], match), _describe(*pairs[1], match)


def spans_of(document: Document) -> list[tuple[int, int]]:
    return list(map(tuple, document.spans().tolist()))


def _conllu_source(document: Document) -> ConlluSource | None:
    source = source_of(document)
    return source if isinstance(source, ConlluSource) else None


def _is_plain(document: Document, source: ConlluSource | None) -> bool:
    if source is None:
        return not len(document.empty_nodes)
    has_gaps = any(len(mention.pieces) > 1 for mention in source.mentions)
    return not has_gaps and "." not in "".join(source.ids)


def _describe(document: Document, source: ConlluSource | None, match: str) -> list[Mention]:
    source = source or new_source(document, "")
    places, mentions = _places(source.ids), []
    for _, pieces, attributes in source.mentions_of(document):
        nodes = [node for start, end in pieces for node in range(start, end)]
        stated = dict(zip(source.fields, attributes, strict=False)).get("head") or "1"
        if not stated.isdecimal() or not 0 < int(stated[:10]) <= len(nodes):
            if match != "exact":
                raise ValueError(
                    f"{document!r}: the mention at {source.row(nodes[0])[1]!r} has "
                    f"{len(nodes)} words, but its head is {stated[:20]!r}"
                )
            stated = "1"
        head = nodes[int(stated) - 1]
        edges = source.row(head)[8].split("|") if places[head][2] else []
        mentions.append(
            Mention(
                tuple(places[node] for node in nodes),
                places[head] if match == "head" else None,
                places[head],
                frozenset(edge.partition(":")[::2] for edge in edges if edge != "_"),
            )
        )
    return mentions


def _places(ids: Sequence[str]) -> list[Place]:
    places, n_words, sentence, previous = [], 0, 0, ""
    for node_id in ids:
        sentence += starts_sentence(node_id, previous)
        after_dot = node_id.partition(".")[2]
        n_words += not after_dot
        places.append((n_words, sentence, int(after_dot)) if after_dot else (n_words, 0, 0))
        previous = node_id
    return places


def match_mentions(
    key: Iterable[Mention], response: Iterable[Mention], match: str, zeros: str
) -> dict[Mention, Mention]:
    """Return the true mention that each predicted one stands for, if it stands for any."""
    true, predicted = (sorted(side, key=_text_order) for side in (key, response))
    matched: dict[Mention, Mention] = {}
    if zeros == "dependent":
        matched = _best_pairs(
            true, predicted, _sentence_of_zero, _sentence_of_zero, _dependency_score
        )
    free = {mention: mention for mention in true}
    for mention in matched.values():
        del free[mention]
    matched |= {m: free.pop(m) for m in predicted if m not in matched and m in free}
    true, predicted = list(free), [m for m in predicted if m not in matched]
    if match == "head":
        matched |= _best_pairs(true, predicted, _head, _head, _share_found)
    elif match == "partial":
        matched |= _best_pairs(true, predicted, _head, lambda m: m.nodes, _share_inside)
    return matched


def _text_order(mention: Mention) -> tuple[Place, Place, int]:
    return mention.nodes[0], mention.nodes[-1], len(mention.nodes)


def _head(mention: Mention) -> list[Place]:
    return [mention.head]


def _sentence_of_zero(mention: Mention) -> list[int]:
    return [mention.head[1]] if mention.is_zero else []


def _best_pairs(
    true: list[Mention],
    predicted: list[Mention],
    sought: Callable[[Mention], Iterable[Hashable]],
    offered: Callable[[Mention], Iterable[Hashable]],
    score: Callable[[Mention, Mention], float],
) -> dict[Mention, Mention]:
    """Match one to one for the best total, among the pairs in which one offers what one seeks."""
    offering: dict[Hashable, list[int]] = defaultdict(list)
    for column, mention in enumerate(predicted):
        for mark in offered(mention):
            offering[mark].append(column)
    starts, columns, weights = [0], [], []
    for mention in true:
        candidates = [column for mark in sought(mention) for column in offering.get(mark, ())]
        columns += candidates
        weights += [score(mention, predicted[column]) for column in candidates]
        starts.append(len(columns))
    table = np.array(starts, np.int32), np.array(columns, np.int32), np.array(weights, np.float64)
    chosen = best_matching(*table, len(predicted)).tolist()
    return {predicted[column]: true[row] for row, column in enumerate(chosen) if column >= 0}


def _dependency_score(true: Mention, predicted: Mention) -> float:
    """Parents with their relations decide, and parents alone break ties."""
    parents = ({parent for parent, _ in m.dependencies} for m in (true, predicted))
    return 10 * _f_score(set(true.dependencies), set(predicted.dependencies)) + _f_score(*parents)


def _f_score(first: set, second: set) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _share_found(true: Mention, predicted: Mention) -> float:
    return len(set(true.nodes) & set(predicted.nodes)) / len(true.nodes)


def _share_inside(true: Mention, predicted: Mention) -> float:
    return _share_found(true, predicted) if set(predicted.nodes) <= set(true.nodes) else 0.0
