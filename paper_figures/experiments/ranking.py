"""The ranking experiment of Ciliberto, Rudi and Rosasco (2016): ordering a user's movies."""

import functools
from typing import Any

import numpy as np
from sklearn.model_selection import KFold

from paper_figures import data, style
from paper_figures.arrays import Floats
from paper_figures.baselines.fixed_orders import MeanRating, Popularity
from paper_figures.baselines.rank_surrogates import SurrogateRanker
from paper_figures.findings import Picture, Report, Results, Table, compare, mean_and_spread
from paper_figures.lab import Lab, Row
from paper_figures.tuning import climb
from ssvmkit import SELF, losses

TITLE = "Ranking movies (Ciliberto, Rudi and Rosasco)"
PAPERS, DEFAULT = "SELF, as in the paper", "SELF, toolkit defaults"
SURROGATES = {
    "hinge": "hinge",
    "logistic": "logistic",
    "linear": "linear",
    "structural SVM": "structural",
}
METHODS = (*SURROGATES, PAPERS, DEFAULT, "mean rating", "popularity")
PUBLISHED = {
    "hinge": ["0.432 ± 0.008"],
    "logistic": ["0.432 ± 0.012"],
    "linear": ["0.430 ± 0.004"],
    "structural SVM": ["0.451 ± 0.008"],
    PAPERS: ["0.396 ± 0.003"],
}
LOSS = losses.RankLoss()
# The paper tunes on the loss alone, as SELF does for a grid that is given.
LAMS = np.logspace(-3, 1, 9)


def measure(lab: Lab) -> None:
    movies = lab.load(data.MOVIELENS)
    sizes, reach, n_trials = ((100, 50), 0, 2) if lab.quick else ((643, 300), 4, 10)
    lab.run("splits", trial, movies.X, movies.y, sizes, reach, method=METHODS, seed=range(n_trials))


def trial(X: Floats, Y: Floats, sizes: Any, reach: int, method: str, seed: int) -> Row:
    train, test, _ = np.split(np.random.default_rng(seed).permutation(len(X)), np.cumsum(sizes))
    if method in (PAPERS, DEFAULT):
        model = SELF(LOSS, kernel="linear")
        if method == PAPERS:
            loss = losses.RankLoss(weigh_by_pairs=False)
            model.set_params(loss=loss, lam=LAMS, scale=False, fit_intercept=False)
        model.fit(X[train], Y[train])
        orders, chosen = model.predict(X[test], items=np.isfinite(Y[test])), {"lam": model.lam_}
    else:
        baseline, chosen = _tuned(method, X[train], Y[train], reach, seed)
        orders = baseline.fit(X[train], Y[train]).predict(X[test])
    return {"rank loss": LOSS.paired(Y[test], orders).mean(), "chosen": chosen, "sizes": sizes}


def _tuned(
    method: str, X: Floats, Y: Floats, reach: int, seed: int
) -> tuple[Any, dict[str, float]]:
    if method == "popularity":
        return Popularity(), {}
    make: Any = MeanRating
    start = {"shrinkage": 3.0}
    if method in SURROGATES:
        make = functools.partial(SurrogateRanker, SURROGATES[method], random_state=seed)
        start = {"lam": 0.3, "stiffness": 100.0}

    def cross_validate(**settings: float) -> float:
        return sum(
            LOSS.paired(Y[held], make(**settings).fit(X[fit], Y[fit]).predict(X[held])).sum()
            for fit, held in KFold(5).split(X)
        )

    chosen = climb(cross_validate, reach, **start)
    return make(**chosen), chosen


def report(results: Results) -> Report:
    rows = results["splits"]
    runs = rows.pivot(index="seed", columns="method", values="rank loss")[list(METHODS)]
    table = Table(
        "Rank loss on the test users",
        runs.apply(mean_and_spread).to_frame("rank loss"),
        "{} training and {} test users. ".format(*rows.sizes[0])
        + f"Mean ± standard deviation over {len(runs)} random splits. Each test user's rated "
        "movies are ordered, and a random order scores 0.5. The baselines are tuned by 5-fold "
        "cross-validation.",
        PUBLISHED,
        [
            "The paper gives neither its features nor its normaliser. Ours are age, gender and "
            "occupation, and the user's sum of rating differences: compare the methods, not the "
            "columns.",
            "SELF is tuned by leave-one-out. The toolkit's defaults add an intercept, and give "
            "users with more ratings more weight. The four surrogates do both too.",
            "The hinge and logistic losses train on ten random pairs for each rating.",
            "Mean rating and popularity give every user the same order. The paper has neither.",
        ],
    )
    claims = [
        compare(f"{ours}, beats {rival}", runs[ours], runs[rival])
        for ours in (PAPERS, DEFAULT)
        for rival in SURROGATES
    ]
    figure, ax = style.panels(1, 1, 2.9)
    style.dot_plot(ax, dict(runs.items()), "rank loss (lower is better)")
    picture = Picture(
        "Ordering a user's movies", figure, "A circle is a split, and a bar the mean."
    )
    return Report({"table": table}, claims, {"losses": picture})
