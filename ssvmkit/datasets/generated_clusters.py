"""Generated coreference data."""

import numpy as np

from ssvmkit._utils.validation import Floats, Ints, Seed, check_integer, make_rng, require_memory
from ssvmkit.datasets._arguments import Size, check_noise, check_sizes, draw_sizes


def make_coreference(
    n_documents: int = 30,
    n_mentions: Size = (15, 30),
    n_entities: int = 5,
    n_features: int = 8,
    *,
    noise: float = 0.25,
    random_state: Seed = None,
) -> tuple[list[Floats], list[Ints]]:
    """Generate pair features for mentions that each resemble the last mention of their entity.

    A mention is a hidden point, one random step from the previous mention of its entity. So
    distant mentions of one entity look unrelated, and only a chain of links joins them.

    Args:
        n_documents: The number of documents.
        n_mentions: The number of mentions in every document, or the least and the greatest.
        n_entities: The most entities that a document can have.
        n_features: The number of features of a pair: the absolute differences of the two
            points, and then a constant 1.
        noise: The standard deviation of a step; that of an entity's first mention is 1.
        random_state: The seed.

    Returns:
        A (pairs, features) array for each document, with rows in `pdist` order, and the entity
        of each mention.
    """
    check_sizes(n_documents=n_documents, n_entities=n_entities)
    check_integer("n_features", n_features, low=2)
    check_noise(noise)
    rng = make_rng(random_state)
    sizes = draw_sizes("n_mentions", n_mentions, n_documents, rng).astype(float)
    require_memory(
        4 * n_features * (sizes @ sizes + 3 * sizes.max() ** 2),
        "making the pair features",
        "lower n_mentions",
    )
    X: list[Floats] = []
    y: list[Ints] = []
    for size in sizes.astype(int):
        _, entities = np.unique(rng.integers(n_entities, size=size), return_inverse=True)
        points = rng.normal(0, noise, (size, n_features - 1))
        for entity in range(entities.max() + 1):
            own = entities == entity
            points[own] = rng.normal(size=n_features - 1) + points[own].cumsum(axis=0)
        first, second = np.triu_indices(size, 1)
        X.append(np.column_stack([abs(points[first] - points[second]), np.ones(len(first))]))
        y.append(entities)
    return X, y
