import itertools

import networkx as nx
import numpy as np
import pytest
from apted import APTED
from apted.helpers import Tree
from hypothesis import given, settings
from hypothesis import strategies as st

from ssvmkit.losses import CommonSubgraph, GraphEditDistance, TreeEditDistance
from tests.decoding import assert_no_worse_than_training_outputs, assert_values_agree, costs

TREES = st.recursive(
    st.sampled_from("abc").map(lambda label: (label,)),
    lambda trees: st.builds(
        lambda a, b: (a, *b), st.sampled_from("abc"), st.lists(trees, max_size=4)
    ),
    max_leaves=12,
)


def random_graph(rng, max_nodes, n_labels, directed, loops=False):
    size, density = rng.integers(max_nodes + 1), rng.choice([0.1, 0.3, 0.5, 0.9])
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.add_nodes_from((u, {"label": rng.integers(n_labels)}) for u in range(size))
    for u, v in itertools.product(range(size), repeat=2):
        if (u < v or (u > v and directed) or (u == v and loops)) and rng.random() < density:
            graph.add_edge(u, v, label=rng.integers(n_labels))
    return graph


def all_mappings(a, b):
    """Return, for every one-to-one map, which nodes and which edges it leaves different."""
    size = max(len(a), len(b))
    labels, tables = np.full((2, size), -1), np.full((2, size, size), -1)
    for side, graph in enumerate((a, b)):
        labels[side, : len(graph)] = [label for _, label in graph.nodes(data="label")]
        for u, v, label in graph.to_directed().edges(data="label"):
            tables[side, u, v] = label
    maps = np.array(list(itertools.permutations(range(size))), dtype=int)
    return labels[0] != labels[1][maps], tables[0] != tables[1][maps[:, :, None], maps[:, None]]


def brute_edit_distance(a, b):
    nodes, edges = all_mappings(a, b)
    return (
        nodes.sum(axis=1) + (edges if a.is_directed() else np.triu(edges)).sum(axis=(1, 2))
    ).min()


def brute_subgraph_distance(a, b):
    size = max(len(a), len(b))
    nodes, edges = all_mappings(a, b)
    for k in range(min(len(a), len(b)), 0, -1):
        for kept in map(list, itertools.combinations(range(len(a)), k)):
            if not (nodes[:, kept].any(axis=1) | edges[:, kept][:, :, kept].any(axis=(1, 2))).all():
                return 1 - k / size
    return float(size > 0)


def brackets(tree):
    return "{" + tree[0] + "".join(map(brackets, tree[1:])) + "}"


@pytest.mark.parametrize(
    ("loss", "reference"),
    [(GraphEditDistance(), brute_edit_distance), (CommonSubgraph(), brute_subgraph_distance)],
)
@settings(max_examples=40)
@given(
    seed=st.integers(0, 999),
    n_labels=st.integers(1, 2),
    directed=st.booleans(),
    loops=st.booleans(),
)
def test_graph_values_match_brute_force(loss, reference, seed, n_labels, directed, loops):
    rng = np.random.default_rng(seed)
    graphs = [random_graph(rng, 6, n_labels, directed, loops) for _ in range(6)]
    assert_values_agree(loss, graphs[:4], graphs[2:], reference)
    assert_no_worse_than_training_outputs(loss, graphs)


@pytest.mark.parametrize("directed", [False, True])
def test_edit_distance_matches_networkx(directed):
    rng = np.random.default_rng(0)
    graphs = [random_graph(rng, 5, 2, directed) for _ in range(6)]
    expected = [
        [nx.graph_edit_distance(a, b, dict.__eq__, dict.__eq__) for b in graphs] for a in graphs
    ]
    assert costs(GraphEditDistance(), graphs, graphs).tolist() == expected


def test_symmetric_graphs_at_the_limit():
    assert GraphEditDistance()(nx.cycle_graph(12), nx.star_graph(11)) == 10 + 9
    assert GraphEditDistance()(nx.complete_graph(12), nx.empty_graph(0)) == 12 + 66
    assert CommonSubgraph()(nx.cycle_graph(16), nx.empty_graph(16)) == 0.5


@pytest.mark.parametrize("kind", [GraphEditDistance, CommonSubgraph])
def test_names_do_not_matter_but_the_chosen_labels_do(kind):
    a, b = nx.path_graph("xyz"), nx.path_graph([2, 0, 1])
    a.nodes["x"]["atom"] = a.edges["x", "y"]["bond"] = "other"
    assert kind()(a, b) == 0
    assert kind(node_label="atom")(a, b) == kind(edge_label="bond")(a, b) > 0
    assert kind().decode([[1, 0.4, 0.4]], [nx.cycle_graph(4), a, b], n_jobs=2)[0].size() == 4


@given(st.lists(TREES, min_size=1, max_size=3))
def test_tree_values_match_apted(trees):
    def reference(*pair):
        return APTED(*map(Tree.from_text, pair)).compute_edit_distance()

    texts = list(map(brackets, trees))
    assert_values_agree(TreeEditDistance(), texts, texts, reference)
    assert (
        costs(TreeEditDistance(), trees, texts) == costs(TreeEditDistance(), texts, texts)
    ).all()
    assert_no_worse_than_training_outputs(TreeEditDistance(), trees)


@pytest.mark.parametrize(
    "tree",
    [("a", ["b", ("{c", [("d", [])])]), ("a", ("b",), ("{c", "d")), " {a {b}\n {\\{c {d}}} "],
)
def test_forms_of_one_tree(tree):
    assert TreeEditDistance()(tree, ("a", "b", ("{c", "d"))) == 0


def test_a_deep_tree_needs_no_recursion():
    tree = "leaf"
    for _ in range(1999):
        tree = ("a", tree)
    assert TreeEditDistance()(tree, ("a",)) == 1999


@pytest.mark.parametrize(
    ("loss", "y", "message"),
    [
        (GraphEditDistance(), nx.path_graph(13), r"y_true\[0\] has 13 nodes.*allows 12"),
        (CommonSubgraph(), nx.path_graph(17), "allows 16"),
        (CommonSubgraph(), nx.MultiGraph(), "got MultiGraph"),
        (CommonSubgraph(), np.eye(2), "networkx Graph or DiGraph, got ndarray"),
        (CommonSubgraph(), nx.Graph([(0, 1, {"label": []})]), "hashable labels"),
        (TreeEditDistance(), "a", "must be a tree"),
        (TreeEditDistance(), ("a", ()), "empty tuple"),
        (TreeEditDistance(), ("a", ["b"], "c"), "hashable labels"),
        (TreeEditDistance(), "{a{b}", "lacks 1 closing"),
        (TreeEditDistance(), "{a}}", "stray '}' at position 3"),
        (TreeEditDistance(), "{a}{b}", "stray '{' at position 3"),
        (TreeEditDistance(), "{a{b}c}", "stray 'c'"),
        (TreeEditDistance(), ("a", *"b" * 2000), "at most 2,000 nodes"),
        (TreeEditDistance(), "{a{b}" * 200 + "}" * 200, "too deeply to the right"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_outputs(loss, y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        loss(y, y)


def test_directed_and_undirected_do_not_mix():
    with pytest.raises(ValueError, match="all directed or all undirected"):
        GraphEditDistance()(nx.Graph(), nx.DiGraph())
