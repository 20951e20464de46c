"""Table 1 of Yu and Joachims (2009): finding a motif by telling sequences apart."""

import functools
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, train_test_split

from paper_figures import data, style
from paper_figures.baselines.composition import composition_classifier
from paper_figures.baselines.gibbs import GibbsSampler, best_threshold
from paper_figures.findings import Picture, Report, Results, Table, compare, mean_and_spread
from paper_figures.lab import Lab, Row
from paper_figures.tuning import climb
from ssvmkit import LatentSSVM, features, plot, problems

TITLE = "Motif finding (Yu and Joachims, Table 1)"
WIDTHS = (11, 17)
GIBBS, NO_MOTIF = "Gibbs sampler", "3-mer counts, no motif"
RANDOM, WORDS = "latent SSVM, random starts", "latent SSVM, word starts"
SVMS: dict[str, dict[str, Any]] = {
    RANDOM: {"init": "random", "composition": False},
    WORDS: {"init": "words", "composition": False},
    f"{RANDOM} + composition": {"init": "random", "composition": True},
    f"{WORDS} + composition": {"init": "words", "composition": True},
}
METHODS = (GIBBS, *SVMS, NO_MOTIF)
PUBLISHED = {GIBBS: ("32.49", "31.47"), RANDOM: ("11.09", "12.00")}


def measure(lab: Lab) -> None:
    yeast, probes = lab.load(data.YEAST), lab.load(data.UNIPROBE)
    step, n_folds, reach = (3, 2, 0) if lab.quick else (1, 10, 3)
    X, y = np.array(yeast.X[::step], dtype=object), yeast.y[::step]
    folds = StratifiedKFold(n_folds, shuffle=True, random_state=0).split(X, y)
    splits = [[(X[rows], y[rows]) for rows in fold] for fold in folds]
    lab.run("yeast", trial, splits, reach, method=METHODS, width=WIDTHS, seed=range(n_folds))
    step = 20 if lab.quick else 1
    split = [(np.array(X[::step], dtype=object), y[::step]) for X, y in (probes.train, probes.test)]
    lab.run("uniprobe", trial, [split], reach, method=METHODS, width=WIDTHS, seed=[0])


def trial(splits: list[Any], reach: int, method: str, width: int, seed: int) -> Row:
    """Train and test on split number `seed`."""
    (X, y), (X_test, y_test) = splits[seed]

    def error(model: Any, X: Any, y: Any) -> float:
        return 100 - 100 * balanced_accuracy_score(y, model.predict(X))

    if method == GIBBS:
        gibbs = GibbsSampler(width, random_state=seed).fit(X, y)
        return {
            "error": 100 * best_threshold(y_test, gibbs.decision_function(X_test))[0],
            "blind_error": error(gibbs, X_test, y_test),
            "motif": gibbs.motif_,
        }

    make: Any = composition_classifier
    rough, start = make, 0.01
    if method in SVMS:
        problem = problems.Motif(width, background_order=3, **SVMS[method])
        make = functools.partial(LatentSSVM, problem, random_state=seed)
        rough = functools.partial(make, n_init=1, tol=0.01)
        start = rough(tol=0.1).fit(X, y).C_
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, stratify=y, random_state=seed)
    best = climb(lambda C: error(rough(C).fit(X_fit, y_fit), X_held, y_held), reach, C=start)
    model = make(**best).fit(X, y)
    row: Row = {"error": error(model, X_test, y_test), **best}
    if method in SVMS:
        row["one_class"] = len(set(model.predict(X))) == 1
        if not row["one_class"]:
            row["motif"] = features.position_frequencies(model, X[y == 1], min_score=0)
    return row


def report(results: Results) -> Report:
    yeast, probes = results["yeast"], results["uniprobe"]
    errors = yeast.pivot(index="seed", columns=["method", "width"], values="error")
    random = yeast[yeast.method == RANDOM]
    tuning = (
        "C is chosen on a quarter of the training data. In the first row the threshold is the best "
        "for the test data, as in the paper, which flatters it. The background has order 3."
    )
    yeast_table = Table(
        "Error (%) on yeast replication origins",
        _cells(yeast),
        f"Mean ± standard error over {len(errors)} folds. {tuning} From random starts, "
        f"{random.one_class.sum()} of {len(random)} fits ended in predicting one class.",
        PUBLISHED,
        [
            "The paper's 199 sequences are not public. These are 405 origins and 406 others, with "
            "no extra intergenic negatives, so compare the methods, not the columns.",
            "One seed a fold, not ten. A start that ends in one class is replaced, five times.",
            "Word starts and composition features are this toolkit's; its default has both.",
            "The last row is logistic regression: it shows what needs no motif at all.",
        ],
    )
    probe_table = Table(
        "Error (%) on UniPROBE probes",
        _cells(probes),
        f"Fold 1, without the linker that ends every probe. {tuning}",
        differences=["The paper does not use this data."],
    )
    claims = [
        compare(f"{m}: beats Gibbs at width {w}", errors[m, w], errors[GIBBS, w])
        for m in (RANDOM, WORDS, f"{WORDS} + composition")
        for w in WIDTHS
    ]
    pictures = {"logos": _logos(yeast, "origins"), "uniprobe-logos": _logos(probes, "probes")}
    return Report({"table": yeast_table, "uniprobe": probe_table}, claims, pictures)


def _cells(rows: pd.DataFrame) -> pd.DataFrame:
    gibbs, others = rows[rows.method == GIBBS], rows[rows.method != GIBBS]
    blind = gibbs.assign(method=f"{GIBBS}, training threshold", error=gibbs.blind_error)
    summary = functools.partial(mean_and_spread, digits=1, of_mean=True)
    cells = pd.concat([gibbs, blind, others]).pivot_table(
        "error", "method", "width", summary, sort=False
    )
    return cells.add_prefix("width ")


def _logos(rows: pd.DataFrame, where: str) -> Picture:
    methods = GIBBS, WORDS
    figure, axes = style.panels(2, 2, 3.6, width_ratios=WIDTHS, sharey=True, sharex="col")
    motifs = rows[rows.seed == 0].set_index(["method", "width"]).motif.dropna()
    for (i, j), ax in np.ndenumerate(axes):
        ax.set_title(f"{methods[i]}, width {WIDTHS[j]}")
        if (methods[i], WIDTHS[j]) in motifs:
            counts = np.array(motifs[methods[i], WIDTHS[j]])
            # Either strand is the same motif. Show the one with more T than A.
            plot.motif_logo(
                counts[::-1, ::-1] if counts[:, 0].sum() > counts[:, 3].sum() else counts, ax
            )
        ax.set_xlim(0.5, WIDTHS[j] + 0.5)
        ax.label_outer()
    caption = (
        "From the first training fold: the Gibbs sampler's motif, and the sites in the positives "
        "that the SVM gets right."
    )
    return Picture(f"Motifs found in the {where}", figure, caption)
