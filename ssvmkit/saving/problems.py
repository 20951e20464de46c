"""A fitted problem in a file.

The file has what the problem learnt from its data. Whatever follows from that, such as the tables
that kernels index with, is derived again, and so cannot disagree with it.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ssvmkit import problems
from ssvmkit._ext.argmax.layout import Layout
from ssvmkit._ext.argmax.window_scan import MAX_WIDTH
from ssvmkit._utils.labels import weigh_classes
from ssvmkit._utils.validation import check_flag, check_integer, check_positive
from ssvmkit.problems.labelling.stacked_graphs import check_edges
from ssvmkit.saving.fields import Fields, read_component, write_component
from ssvmkit.saving.values import Part


class Schema(NamedTuple):
    """The attribute that each field is written from, and a function that reads them back.

    It takes the problem, the fields and the file's number of weights, which bounds its work.
    """

    attributes: dict[str, str]
    read: Callable[[Any, Fields, int], None]


def write_problem(problem: Any, fitted: bool) -> Part:
    part = write_component(problem, problems, SCHEMAS, "problem")
    if fitted:
        attributes = SCHEMAS[part["kind"]].attributes
        part.update({name: getattr(problem, source) for name, source in attributes.items()})
        part["feature_names"] = getattr(problem, "column_names_", None)
    return part


def read_problem(fields: Fields, n_weights: int | None = None) -> Any:
    """Return a problem, which is fitted if the number of its weights is given."""
    problem = read_component(fields, problems, SCHEMAS)
    if type(problem) is problems.Motif and "skip_unknown" not in fields.part("parameters"):
        problem.skip_unknown = False  # as in version 1
    if n_weights is not None:
        SCHEMAS[fields.value("kind")].read(problem, fields, n_weights)
        _require_weights(problem.n_weights_ == n_weights, n_weights)
        if fields.has("feature_names"):
            problem.column_names_ = fields.strings("feature_names")
    return problem


def _require_weights(fit: bool, n_weights: int) -> None:
    if not fit:
        raise ValueError(f"the {n_weights} weights are not as many as the problem needs")


def _read_classes(problem: Any, fields: Fields, at_least: int) -> None:
    problem.classes_ = classes = fields.labels("classes", at_least)
    weigh_classes(problem.class_weight, classes, np.ones(len(classes)))  # checks class_weight


def _read_motif(problem: Any, fields: Fields, n_weights: int) -> None:
    _read_classes(problem, fields, 2)
    # Of its data, a motif learns only the labels and how many starts they are worth.
    problem.initialize(["A" * MAX_WIDTH] * len(classes := problem.classes_), classes)
    problem.n_starts_ = fields.integer("n_starts")
    if "alphabet" in fields:  # version 1 knew only DNA
        problem.set_alphabet(fields.option("alphabet", ["dna", "rna"]))


def _read_features(problem: Any, fields: Fields, n_weights: int) -> None:
    problem.n_weights_ = problem.n_features_in_ = fields.integer("n_features")


def _read_clustering(problem: Any, fields: Fields, n_weights: int) -> None:
    check_positive("wrong_link_cost", problem.wrong_link_cost)
    _read_features(problem, fields, n_weights)


def _read_top_k(problem: Any, fields: Fields, n_weights: int) -> None:
    check_integer("k", problem.k, high=2**31 - 1)
    _read_features(problem, fields, n_weights)


def _read_multiclass(problem: Any, fields: Fields, n_weights: int) -> None:
    _read_classes(problem, fields, 2)
    problem.costs_ = None if problem.cost_matrix is None else problem._costs_of(problem.classes_)
    problem.n_features_in_ = fields.integer("n_features")
    problem.n_weights_ = len(problem.classes_) * problem._n_states() * problem.n_features_in_


def _read_multilabel(problem: Any, fields: Fields, n_weights: int) -> None:
    check_flag("fit_intercept", problem.fit_intercept)
    problem.n_features_in_ = fields.integer("n_features")
    problem.n_labels_ = n_labels = fields.integer("n_labels", high=n_weights)
    problem.label_dtype_ = dtype = fields.typed("label_type", str)
    fields.require(np.dtype(dtype).kind in "biuf", "label_type", "be a type of number", dtype)
    edges = fields.indices("edges", (None, 2), n_labels).astype(np.int64)
    check_edges(edges, n_labels, "edges")
    fields.require(len(np.unique(np.sort(edges), axis=0)) == len(edges), "edges", "be distinct")
    problem.edges_ = np.ascontiguousarray(edges, dtype=np.int32)
    problem.has_loops_ = Layout(np.array([0, n_labels]), problem.edges_).has_loops
    problem.constant_ = fields.positive("constant")
    per_label = problem.n_features_in_ + int(problem.fit_intercept)
    problem.n_weights_ = n_labels * per_label + 4 * len(edges)


def _read_nodes(problem: Any, fields: Fields, n_weights: int, n_tables: int, shape: Any) -> None:
    _read_classes(problem, fields, 1)
    n_classes = len(problem.classes_)
    problem.class_weight_ = fields.floats("class_weights", (n_classes,), low=0)
    counts = np.broadcast_to(problem._states_per_label(), n_classes)
    n_states = int(counts.sum())
    _require_weights(n_tables * n_states**2 <= 2 * n_weights, n_weights)
    problem.state_labels_ = np.repeat(np.arange(n_classes, dtype=np.int32), counts)
    problem.n_features_in_ = fields.integer("n_features")
    problem.predicts_table_ = fields.typed("predicts_table", bool)
    problem.n_weights_ = problem.n_features_in_ * n_states + problem._initialize_pairs(shape)


def _read_chain(problem: Any, fields: Fields, n_weights: int) -> None:
    _read_nodes(problem, fields, n_weights, 1, None)


def _read_graph(problem: Any, fields: Fields, n_weights: int) -> None:
    check_integer("max_sweeps", problem.max_sweeps, high=2**31)
    n_edge_features = fields.integer("n_edge_features", low=0)
    layout = SimpleNamespace(has_loops=fields.typed("has_loops", bool))
    graphs = SimpleNamespace(n_edge_features=n_edge_features, layout=layout)
    _read_nodes(problem, fields, n_weights, max(n_edge_features, 1), graphs)


_FEATURES = {"n_features": "n_features_in_"}
_CLASSES = {"classes": "classes_", **_FEATURES}
_NODES = {**_CLASSES, "class_weights": "class_weight_", "predicts_table": "predicts_table_"}
_GRAPHS = {**_NODES, "n_edge_features": "n_edge_features_", "has_loops": "has_loops_"}
_LABELS = {
    **_FEATURES,
    "n_labels": "n_labels_",
    "label_type": "label_dtype_",
    "edges": "edges_",
    "constant": "constant_",
}
SCHEMAS = {
    "Chain": Schema(_NODES, _read_chain),
    "CorrelationClustering": Schema(_FEATURES, _read_clustering),
    "Graph": Schema(_GRAPHS, _read_graph),
    "LatentChain": Schema(_NODES, _read_chain),
    "LatentGraph": Schema(_GRAPHS, _read_graph),
    "LatentMulticlass": Schema(_CLASSES, _read_multiclass),
    "Motif": Schema(
        {"classes": "classes_", "n_starts": "n_starts_", "alphabet": "alphabet_"}, _read_motif
    ),
    "Multiclass": Schema(_CLASSES, _read_multiclass),
    "Multilabel": Schema(_LABELS, _read_multilabel),
    "PairwiseRanking": Schema(_FEATURES, _read_features),
    "PrecisionAtK": Schema(_FEATURES, _read_top_k),
    "SpanningForest": Schema(_FEATURES, _read_clustering),
}
