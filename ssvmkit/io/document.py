"""A text with mentions, and the clusters of mentions that refer to one entity."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from ssvmkit._utils.partitions import as_clusters
from ssvmkit._utils.validation import Codes, Ints


@dataclasses.dataclass(eq=False, repr=False)
class Document:
    """A tokenised text and its mentions.

    Attributes:
        tokens: The words.
        mentions: A span (start, end) for each mention, whose words are `tokens[start:end]`.
            `read_conll` sorts them by start, the longer first.
        clusters: A cluster id for each mention, or None if they are not known.
        sentence_starts: The first token of each sentence; empty if they are not marked.
        name: The document's name.
        part: Its part number in a CoNLL-2012 file, as it is written there.
    """

    tokens: Sequence[str]
    mentions: Sequence[tuple[int, int]]
    clusters: Any = None
    sentence_starts: Sequence[int] = ()
    name: str = ""
    part: str = ""

    def with_clusters(self, clusters: Any) -> "Document":
        """Return a copy that has these clusters, such as predicted ones."""
        document = dataclasses.replace(self, clusters=clusters)
        document.cluster_numbers()
        return document

    def mention_text(self, mention: int) -> str:
        """Return the words of one mention."""
        start, end = self.mentions[mention]
        return " ".join(self.tokens[start:end])

    def spans(self) -> Ints:
        """Check the tokens and mentions, and return the mentions as an array of shape (m, 2)."""
        if isinstance(self.tokens, str) or not all(
            issubclass(kind, str) for kind in set(map(type, self.tokens))
        ):
            raise TypeError(f"{self._label}: tokens must be a list of strings")
        spans = np.asarray(self.mentions) if len(self.mentions) else np.empty((0, 2), np.intp)
        if spans.dtype.kind not in "iu" or spans.shape[1:] != (2,):
            raise TypeError(
                f"{self._label}: mentions must be (start, end) pairs of integers, "
                f"got shape {spans.shape} and dtype {spans.dtype}"
            )
        starts, ends = spans.T
        if (
            bad := np.flatnonzero((starts < 0) | (starts >= ends) | (ends > len(self.tokens)))
        ).size:
            raise ValueError(
                f"{self._label}: mention {bad[0]} is {tuple(spans[bad[0]].tolist())}, "
                f"but a span must have 0 <= start < end <= {len(self.tokens)}"
            )
        return spans.astype(np.intp)

    def cluster_numbers(self) -> Codes:
        """Check the clusters, and return them numbered from 0 in order of appearance."""
        numbers = as_clusters(self.clusters, f"{self._label}: clusters")
        if len(numbers) != len(self.mentions):
            raise ValueError(
                f"{self._label} has {len(self.mentions)} mentions, but {len(numbers)} cluster ids"
            )
        return numbers

    @property
    def _label(self) -> str:
        return f"document {self.name!r}" if self.name else "the document"

    def __repr__(self) -> str:
        return f"<Document {self.name!r}: {len(self.tokens)} tokens, {len(self.mentions)} mentions>"


def check_document(document: Any, name: str = "document") -> None:
    if not isinstance(document, Document):
        raise TypeError(f"{name} must be one io.Document, got {type(document).__name__}")
