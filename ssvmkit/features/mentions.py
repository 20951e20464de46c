"""Features on pairs of mentions, in the style of Ng and Cardie (2002)."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from ssvmkit._utils.validation import Ints, check_integer, require_memory
from ssvmkit.features._mention_traits import Traits, mention_traits
from ssvmkit.features._pair_traits import SIZES, relations
from ssvmkit.io.document import Document, check_document
from ssvmkit.problems.clustering.pairs import Pairs

# A template has a column for each combination of its relations, and a pair sets one of them.
TEMPLATES = (
    ("kind_i", "kind_j"),
    ("match", "form_i", "form_j"),
    ("match", "kind_j", "far"),
    ("agreement", "pronouns", "mention_gap"),
    ("agreement", "pronouns", "sentence_gap"),
    ("kind_j", "rivals", "pronouns"),
    ("role_i", "role_j", "near_pronoun"),
    ("nesting", "form_i", "form_j"),
    ("quotation", "person_i", "person_j"),
    ("speech", "person_i", "person_j"),
)
# Beyond the window, a mention may link to this many earlier ones that share each of these traits.
FAR_LINKS = {"text": 2, "head": 3, "first_name": 2}
PAIRS_AT_ONCE = 2**15


def mention_pairs(document: Document, *, window: int | None = None) -> Any:
    """Return one x for `SpanningForest` or `CorrelationClustering`: features on mention pairs.

    The features are indicators of string and head match, pronoun class, gender and number
    agreement, distance, nesting, grammatical role and quotation, and of their conjunctions. They
    come from the tokens, sentences and mention spans alone, never from the clusters, by rules for
    English. The columns are the same for every document, so there is nothing to fit.

    Args:
        document: The text and its mentions.
        window: None gives all pairs. A number gives candidate links only, so that time and memory
            grow linearly: from each mention to this many before it, and to the last few before
            it that have the same words, head or first name.

    Returns:
        A float32 CSR matrix with a row per pair, in the order of `scipy.spatial.distance.pdist`.
        With `window`, or for a document without mentions, a `problems.Pairs`.
    """
    check_document(document)
    spans = document.spans()
    m = len(spans)
    n_pairs = m * (m - 1) // 2
    if window is not None:
        window = min(check_integer("window", window), m)
        n_pairs = min(n_pairs, m * (window + sum(FAR_LINKS.values())))
    require_memory(
        n_pairs * (8 * len(TEMPLATES) + 48),
        f"Making features for {n_pairs:,} pairs of {m:,} mentions",
        "pass a small window, such as window=50, for candidate links only",
    )
    order = np.lexsort((-spans[:, 1], spans[:, 0]))
    mentions = mention_traits(document, spans[order])
    if window is None and m:
        first, second = (np.argsort(order)[side] for side in np.triu_indices(m, 1))
        return _features(mentions, np.minimum(first, second), np.maximum(first, second))
    i, j = _candidates(mentions, window or 0)
    return Pairs(m, np.sort(order[np.column_stack([i, j])]), _features(mentions, i, j))


def _candidates(mentions: Traits, window: int) -> tuple[Ints, Ints]:
    m = len(mentions.start)
    keys = [np.arange(m - gap) * (m + 1) + gap for gap in range(1, window + 1)]  # i * m + j
    far = []
    for name, count in FAR_LINKS.items():
        trait = getattr(mentions, name)
        alike = np.argsort(trait, kind="stable")
        for step in range(1, count + 1):
            i, j = alike[:-step], alike[step:]
            far.append((i * m + j)[(trait[i] == trait[j]) & (trait[i] >= 0) & (j - i > window)])
    return np.divmod(np.sort(np.concatenate([*keys, np.unique(np.concatenate(far))])), max(m, 1))


def _features(mentions: Traits, i: Ints, j: Ints) -> sparse.csr_array:
    offsets = np.cumsum([0, *(math.prod(SIZES[n] for n in names) for names in TEMPLATES)])
    index_type = np.int32 if len(i) * len(TEMPLATES) < 2**31 else np.int64
    columns = np.empty((len(i), len(TEMPLATES)), dtype=index_type)
    # Each block counts rivals over all the mentions, so it must not be much smaller than they are.
    step = max(PAIRS_AT_ONCE, len(mentions.start))
    for start in range(0, len(i), step):
        block = slice(start, start + step)
        values = relations(mentions, i[block], j[block])
        for k, template in enumerate(TEMPLATES):
            column = np.zeros(len(i[block]), dtype=np.int16)
            for name in template:
                column *= SIZES[name]
                column += values[name]
            columns[block, k] = column + int(offsets[k])
    starts = np.arange(len(i) + 1, dtype=index_type) * len(TEMPLATES)
    ones = np.ones(columns.size, dtype=np.float32)
    return sparse.csr_array((ones, columns.ravel(), starts), shape=(len(i), offsets[-1]))
