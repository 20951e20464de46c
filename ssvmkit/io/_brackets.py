"""Mentions as brackets on tokens: "(7" opens one of cluster 7, and "7)" closes it."""

import re
from collections import defaultdict

import numpy as np

from ssvmkit._utils.validation import Ints

_BRACKET = re.compile(r"(\(?)([^()|]+)(\)?)\|?")
_CONLL_ID = re.compile(r"\w+")
# CorefUD: an id, then "[1/2]" for a piece of a discontinuous mention, then "-" and attributes.
_COREFUD_ID = re.compile(r"([^-\[]+)(?:\[(\d{1,9})/\d+\])?(?:-.*)?")


def parse_brackets(
    cells: list[tuple[int, int, str]], corefud: bool
) -> tuple[list[tuple[int, int]], Ints]:
    """Turn the (line, token, brackets) of a document into sorted spans and their clusters."""
    starts: list[int] = []
    ends: list[int] = []
    names: list[str] = []
    unclosed: dict[str, list[tuple[int, int]]] = defaultdict(list)  # (mention, line)
    first_pieces: dict[str, int] = {}
    parsed: dict[str, list[tuple[bool, str, int, bool]]] = {}
    for line, token, cell in cells:
        if cell not in parsed:
            parsed[cell] = _split(cell, line, corefud)
        for opens, name, piece, closes in parsed[cell]:
            if opens and piece > 1 and name in first_pieces:
                unclosed[name].append((first_pieces[name], line))
            elif opens:
                if piece:
                    first_pieces[name] = len(names)
                unclosed[name].append((len(names), line))
                starts.append(token)
                ends.append(token)
                names.append(name)
            if closes:
                if not unclosed[name]:
                    raise ValueError(
                        f"line {line}: unbalanced brackets: '{name[:40]})' closes no mention"
                    )
                ends[unclosed[name].pop()[0]] = token + 1
    if left := [(line, name) for name, mentions in unclosed.items() for _, line in mentions]:
        line, name = min(left)
        raise ValueError(f"line {line}: unbalanced brackets: '({name[:40]}' is never closed")

    order = np.lexsort(np.array([np.negative(ends), starts])).tolist()
    return [(starts[k], ends[k]) for k in order], _as_ids([names[k] for k in order])


def _split(cell: str, line: int, corefud: bool) -> list[tuple[bool, str, int, bool]]:
    """Return whether each bracket opens, its cluster, its piece (or 0) and whether it closes."""
    brackets, at = [], 0
    while at < len(cell):
        found = _BRACKET.match(cell, at)
        name = found and (_COREFUD_ID if corefud else _CONLL_ID).fullmatch(found[2])
        if not found or not name or not (found[1] or found[3]):
            raise ValueError(
                f"line {line}: expected coreference brackets such as '(1', '1)' or '(1)', "
                f"got {cell[:80]!r}"
            )
        cluster, piece = (name[1], int(name[2] or 0)) if corefud else (name[0], 0)
        brackets.append((bool(found[1]), cluster, piece, bool(found[3])))
        at = found.end()
    return brackets


def _as_ids(names: list[str]) -> Ints:
    """Keep the file's own numbers if it has numbers, or else number the clusters in order."""
    distinct = dict.fromkeys(names)
    if all(name.isdecimal() and len(name) < 19 for name in distinct):
        ids = {name: int(name) for name in distinct}
    else:
        ids = {name: number for number, name in enumerate(distinct)}
    return np.array([ids[name] for name in names], dtype=np.int64)


def format_brackets(spans: Ints, clusters: Ints, n_tokens: int) -> list[str]:
    """Return each token's cell. Crossing mentions of one cluster have no bracket form."""
    opening: dict[int, list[str]] = defaultdict(list)
    closing: dict[int, list[str]] = defaultdict(list)
    enclosing: dict[int, list[tuple[int, int]]] = defaultdict(list)
    order = np.lexsort((-spans[:, 1], spans[:, 0]))
    for (start, end), cluster in zip(spans[order].tolist(), clusters[order].tolist(), strict=True):
        around = enclosing[cluster]
        while around and around[-1][1] <= start:
            around.pop()
        if around and around[-1][1] < end:
            raise ValueError(
                f"the mentions {around[-1]} and {(start, end)} cross and share a cluster, "
                "which brackets cannot express"
            )
        around.append((start, end))
        opening[start].append(f"({cluster})" if end == start + 1 else f"({cluster}")
        if end > start + 1:
            closing[end - 1].append(f"{cluster})")
    cells = ["-"] * n_tokens
    for token in opening.keys() | closing.keys():
        cells[token] = "|".join(opening[token] + closing[token][::-1])
    return cells
