"""The forms in which an ordered tree may be given, and the one in which it is compared."""

import re
from typing import Any, NamedTuple

MAX_NODES = 2000
# A comparison takes the product of two trees' work in steps; at this limit, about half a second.
MAX_WORK = 12_000

_BRACKET_TOKEN = re.compile(r"\{((?:\\.|[^{}\\])*)|\}|(\S)", re.S)


class Postorder(NamedTuple):
    """The label of each node, and the index of its leftmost leaf."""

    labels: tuple[Any, ...]
    leftmost: tuple[int, ...]

    def key_roots(self) -> dict[int, int]:
        """Return the highest node above each leaf that has it as its leftmost."""
        return {leaf: node for node, leaf in enumerate(self.leftmost)}


def as_postorder(tree: Any, name: str) -> Postorder:
    """Check a tree against the limits, and flatten it. Neither reader recurses."""
    if isinstance(tree, str) and tree.lstrip().startswith("{"):
        flat = _read_brackets(tree, name)
    elif isinstance(tree, tuple):
        flat = _read_tuples(tree, name)
    else:
        raise TypeError(
            f"{name} must be a tree, as ('a', 'b', ('c', 'd')) or '{{a{{b}}{{c{{d}}}}}}', "
            f"got {tree!r}"
        )
    try:
        hash(flat)
    except TypeError as error:
        raise TypeError(f"{name} must have hashable labels: {error}") from None
    if len(flat.labels) > MAX_NODES:
        raise ValueError(f"{name} must have at most {MAX_NODES:,} nodes")
    work = sum(node - leaf + 1 for leaf, node in flat.key_roots().items())
    if work > MAX_WORK:
        raise ValueError(
            f"{name} branches too deeply to the right: the subtrees that are not a first child "
            f"have {work:,} nodes in all, and the limit is {MAX_WORK:,}. Mirror all the trees."
        )
    return flat


def _read_tuples(tree: tuple[Any, ...], name: str) -> Postorder:
    labels: list[Any] = []
    leftmost: list[int] = []
    # A subtree still to open, or the label and leftmost leaf of an open node.
    stack: list[tuple[Any, int | None]] = [(tree, None)]
    while stack and len(labels) <= MAX_NODES:
        node, leaf = stack.pop()
        if leaf is not None or not isinstance(node, tuple):
            leftmost.append(len(labels) if leaf is None else leaf)
            labels.append(node)
        elif not node:
            raise ValueError(f"{name} has an empty tuple, but a node must start with its label")
        else:
            children = node[1] if len(node) == 2 and isinstance(node[1], list) else node[1:]
            stack.append((node[0], len(labels)))
            stack += [(child, None) for child in reversed(children)]
        if len(stack) > MAX_NODES:
            raise ValueError(f"{name} must have at most {MAX_NODES:,} nodes")
    return Postorder(tuple(labels), tuple(leftmost))


def _read_brackets(text: str, name: str) -> Postorder:
    labels: list[str] = []
    leftmost: list[int] = []
    open_nodes: list[tuple[str, int]] = []
    for token in _BRACKET_TOKEN.finditer(text):
        label, stray = token.groups()
        if stray or (labels and not open_nodes):
            raise ValueError(f"{name} has a stray {token[0][0]!r} at position {token.start()}")
        if label is None:
            label, leaf = open_nodes.pop()
            labels.append(label)
            leftmost.append(leaf)
        else:
            label = label.strip()
            open_nodes.append(
                (re.sub(r"\\(.)", r"\1", label) if "\\" in label else label, len(labels))
            )
    if open_nodes:
        raise ValueError(f"{name} lacks {len(open_nodes)} closing '}}'")
    return Postorder(tuple(labels), tuple(leftmost))
