"""Table 2 of Yu and Joachims (2009): noun phrase coreference."""

import functools
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from paper_figures import data, style
from paper_figures.findings import Picture, Report, Results, Table, compare, mean_and_spread
from paper_figures.lab import Lab, Row
from paper_figures.tuning import climb
from ssvmkit import LatentSSVM, StructuredSVM, features, io, metrics, plot, problems

TITLE = "Coreference (Yu and Joachims, Table 2)"
CLUSTER, STRICT, LENIENT = "SVM-cluster", "latent SSVM, r = 1", "latent SSVM, r = 0.01"
TOL = 0.01
MODELS = {
    CLUSTER: StructuredSVM(problems.CorrelationClustering(), scale=False, tol=TOL),
    STRICT: LatentSSVM(problems.SpanningForest(wrong_link_cost=1.0), scale=False, tol=TOL),
    LENIENT: LatentSSVM(problems.SpanningForest(wrong_link_cost=0.01), scale=False, tol=TOL),
}
PUBLISHED = {
    CLUSTER: ("41.3", "2.89", ""),
    STRICT: ("44.1", "2.66", ""),
    LENIENT: ("35.6", "4.11", ""),
}
MEASURES = ["MITRE loss", "pair loss", "CoNLL F1"]
MENTIONS_SHOWN = 22


def measure(lab: Lab) -> None:
    documents = lab.load(data.LITBANK).documents
    sizes, reach = ((2, 1, 4), 0) if lab.quick else ((30, 10, 30), 2)
    lab.run("methods", trial, documents, sizes, reach, method=MODELS, seed=[0])


def trial(documents: list[io.Document], sizes: Any, reach: int, method: str, seed: int) -> Row:
    order = np.random.default_rng(seed).permutation(len(documents))
    parts = [[documents[i] for i in part] for part in np.split(order, np.cumsum(sizes))[:3]]
    train, validation, (X, y) = (
        ([features.mention_pairs(d) for d in part], [d.clusters for d in part]) for part in parts
    )

    first = clone(MODELS[method]).set_params(random_state=seed).fit(*train)
    fit = functools.cache(
        lambda C: first if C == first.C_ else clone(first).set_params(C=C).fit(*train)
    )
    model = fit(climb(lambda C: -fit(C).score(*validation), reach, C=first.C_)["C"])

    pairs = [([truth], [guess]) for truth, guess in zip(y, model.predict(X), strict=True)]
    scores = [metrics.coreference_scores(*pair) for pair in pairs]
    row = {
        "C": model.C_,
        "sizes": sizes,
        "MITRE loss": [100 * (1 - each["muc"][2]) for each in scores],
        "pair loss": [100 * metrics.pair_loss(*pair) for pair in pairs],
        "CoNLL F1": [100 * each["conll"] for each in scores],
    }
    if method != CLUSTER:
        shown, links = parts[2][0], model.predict_latent(X[:1])[0]
        spans = shown.mentions[:MENTIONS_SHOWN]
        row["links"] = links[links.max(axis=1) < len(spans)]
        row["passage"] = {
            "name": shown.name,
            "tokens": shown.tokens[: max(end for _, end in spans)],
            "mentions": spans,
            "clusters": shown.clusters[: len(spans)],
        }
    return row


def report(results: Results) -> Report:
    rows = results["methods"].set_index("method")
    table = Table(
        "Coreference on given mentions (%)",
        rows[MEASURES].map(mean_and_spread, digits=1, of_mean=True),
        "{} training, {} validation and {} test documents, drawn at random. ".format(
            *rows.sizes.iloc[0]
        )
        + "Mean ± standard error over the test documents. MITRE loss is 100 minus MUC F1. Each "
        f"method's C has the best CoNLL F1 on the validation documents; tol is {TOL}.",
        PUBLISHED,
        [
            "MUC-6 is not public. LitBank is fiction, with far larger clusters and so a far larger "
            "pair loss: compare the methods, not the columns.",
            "The features are those of features.mention_pairs, which need no parser.",
        ],
    )
    claims = [
        compare(f"{ours} has a lower {loss} than {theirs}", rows[loss][ours], rows[loss][theirs])
        for ours, theirs, loss in [
            (STRICT, CLUSTER, "pair loss"),
            (STRICT, LENIENT, "pair loss"),
            (LENIENT, CLUSTER, "MITRE loss"),
            (LENIENT, STRICT, "MITRE loss"),
        ]
    ]
    return Report({"table": table}, claims, {"forest": _forests(rows)})


def _forests(rows: pd.DataFrame) -> Picture:
    passage = io.Document(**rows.passage[STRICT])
    words = list(passage.tokens)
    for start, end in passage.mentions:
        words[start] = "[" + words[start]
        words[end - 1] += "]"
    lines = textwrap.wrap(" ".join(words) + " ...", 118)

    heights = [0.14 * len(lines) + 0.1, 0.16 * len(passage.mentions) + 0.4]
    figure = style.page(sum(heights) + 0.4)
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=heights).flat
    top.text(0.02, 0.5, "\n".join(lines), va="center", size=7.5, family="serif", parse_math=False)
    for ax, method in zip(bottom.subplots(1, 2), (STRICT, LENIENT), strict=True):
        plot.document_links(passage, np.array(rows.links[method], int).reshape(-1, 2), ax)
        ax.set_title(method, loc="right")
        ax.set_title("")
        if legend := ax.get_legend():
            legend.remove()
    figure.supxlabel("solid: a right link; dashed: a link between two entities", size=8)
    caption = f"The predicted links among the first mentions of a test document, {passage.name}."
    return Picture("The latent forest over a passage", figure, caption)
