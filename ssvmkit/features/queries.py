"""From a flat table with a query id per row to the lists that the ranking problems take."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from ssvmkit._utils.labels import as_labels, encode_labels
from ssvmkit._utils.validation import count_examples, object_array


def split_queries(query_ids: Any, *tables: Any) -> Any:
    """Split tables by the query id of each row, as in `X, y = split_queries(ids, rows, grades)`.

    A query's rows need not lie together. Queries come in the order of their first rows, and each
    keeps the order of its own. To learn where they went, pass `range(len(ids))` as one more table.

    Args:
        query_ids: Any hashable id for each row.
        *tables: Arrays, lists, pandas tables or sparse matrices, with a row for each id.

    Returns:
        For each table, a list with each query's rows. For one table, just that list.
    """
    ids = as_labels(query_ids, "query_ids")
    queries = encode_labels(ids, object_array(dict.fromkeys(ids.tolist())))
    order, ends = np.argsort(queries, kind="stable"), np.bincount(queries).cumsum().tolist()
    lists = []
    for table in tables:
        table = table.tocsr() if sparse.issparse(table) else table
        table = table if hasattr(table, "shape") else np.asarray(table)
        if count_examples(table) != len(ids):
            raise ValueError(f"a table has {count_examples(table)} rows, for {len(ids)} query ids")
        rows = _safe_indexing(table, order)
        rows = getattr(rows, "iloc", rows)
        lists.append([rows[start:end] for start, end in zip([0, *ends], ends, strict=False)])
    return lists[0] if len(lists) == 1 else tuple(lists)
