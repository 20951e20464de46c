"""How CCCP converges on the three tasks of Yu and Joachims (2009)."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from paper_figures import data, style
from paper_figures.findings import Picture, Report, Results, Table, check
from paper_figures.lab import Lab, Row
from ssvmkit import LatentSSVM, features, problems

TITLE = "The convergence of CCCP (Yu and Joachims)"
MOST_ROUNDS = 70
TASKS = {
    "motif": (problems.Motif(17, background_order=3), (0.003, 0.01, 0.03, 0.1, 0.3)),
    "coreference": (problems.SpanningForest(), (0.01, 0.03, 0.1, 0.3, 1)),
    "precision@5": (problems.PrecisionAtK(5), (0.01, 0.1, 1, 10, 100)),
}


def measure(lab: Lab) -> None:
    yeast, step = lab.load(data.YEAST), 4 if lab.quick else 1
    documents = lab.load(data.LITBANK).documents[: 2 if lab.quick else 30]
    training = {
        "motif": (yeast.X[::step], yeast.y[::step]),
        "coreference": (
            [features.mention_pairs(document) for document in documents],
            [document.clusters for document in documents],
        ),
        "precision@5": lab.load(data.OHSUMED).folds[0].train,
    }
    for task, (problem, values) in TASKS.items():
        lab.run(task, trial, problem, *training[task], C=values[: 3 if lab.quick else 5], seed=[0])


def trial(problem: problems.Problem, X: Any, y: Any, C: float, seed: int) -> Row:
    model = LatentSSVM(problem, C, scale=False, n_init=1, random_state=seed).fit(X, y)
    return {
        "examples": len(X),
        "rounds": model.n_iter_,
        "converged": model.converged_,
        **model.history_,
    }


def report(results: Results) -> Report:
    fits = pd.concat(results, names=["task"])
    by_task = fits.groupby("task", sort=False)
    cells = pd.DataFrame(
        {
            "examples": by_task.examples.max().astype(str),
            "C": by_task.C.agg(lambda values: ", ".join(f"{C:g}" for C in values)),
            "rounds": by_task.rounds.agg(lambda values: ", ".join(map(str, values))),
        }
    )
    table = Table(
        "CCCP rounds for each C",
        cells,
        "One start each, until the objective falls by less than 0.1 % in a round.",
        dict.fromkeys(TASKS, ("", "", f"under {MOST_ROUNDS}")),
        [
            "The motif and coreference data are public sets, not the paper's.",
            "Early rounds end before their convex problem is solved, which makes each cheaper. "
            "The motif starts from an enriched word.",
        ],
    )
    most = fits.rounds.max()
    claim = check(
        f"CCCP converges in under {MOST_ROUNDS} rounds",
        fits.converged.all() and most < MOST_ROUNDS,
        f"{fits.converged.sum()} of {len(fits)} fits converged; the longest took {most} rounds",
    )

    figure, axes = style.panels(2, 3, 4.6)
    for (task, rows), (top, bottom) in zip(results.items(), axes.T, strict=True):
        top.semilogx(rows.C, rows.rounds, **style.LINES[0])
        top.set(title=task, xlabel="C", ylim=(0, 1.1 * most))
        top.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        for fit, line in zip(rows[::2].itertuples(), style.LINES, strict=False):
            share = np.divide(fit.objective, fit.objective[0])
            bottom.semilogx(fit.time, share, label=f"C = {fit.C:g}", markersize=2.5, **line)
        first, last = np.log10(bottom.get_xlim())
        bottom.set(xlabel="time (s)", xlim=(10 ** np.floor(first), 10 ** np.ceil(last)))
        for ax in top, bottom:
            ax.tick_params(which="minor", labelbottom=False)
        bottom.legend(fontsize="small", handlelength=2.5)
    axes[0, 0].set_ylabel("CCCP rounds")
    axes[1, 0].set_ylabel("relative objective")
    caption = (
        "Rounds against C, and each round's objective over the first's. Times are for one thread."
    )
    return Report(
        {"table": table}, [claim], {"rounds": Picture("The course of CCCP", figure, caption)}
    )
