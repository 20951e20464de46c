"""A path over ten values of C, against ten fits of their own."""

import numpy as np
from sklearn.base import clone

from benchmarks.harness import Match, case, data_folder
from ssvmkit import LatentSSVM, StructuredSVM, datasets, features, problems, regularization_path


def path_match(model, X, y) -> Match:
    """The values span two decades around the default C."""
    Cs = clone(model).fit(X, y).C_ * np.logspace(-1, 1, 10)
    model = model.set_params(random_state=0)

    def ours(n_jobs: int) -> list:
        return regularization_path(model.set_params(n_jobs=n_jobs), X, y, Cs)

    def separately(n_jobs: int) -> list:
        return [clone(model).set_params(C=C, n_jobs=n_jobs).fit(X, y) for C in Cs]

    def mean_objective(models: list) -> float:
        return np.exp(np.mean([np.log(each.objective_) for each in models]))

    return Match(ours, {"separate fits": separately}, mean_objective, "mean objective", target=3)


@case("regularization_path, Motif", ["chip_ctcf"])
def motif(name: str) -> Match:
    data = datasets.fetch_chip("ctcf", data_home=data_folder(name).parent)
    return path_match(LatentSSVM(problems.Motif(19)), *data.train)


@case("regularization_path, Motif", ["yeast_ori_405_406"])
def motif_with_restarts(name: str) -> Match:
    data = datasets.fetch_yeast_origins(data_home=data_folder(name).parent)
    return path_match(LatentSSVM(problems.Motif(17)), data.X, data.y)


@case("regularization_path, SpanningForest", ["litbank"])
def forest(name: str) -> Match:
    documents = datasets.fetch_litbank(data_home=data_folder(name).parent).train[:5]
    X, y = [features.mention_pairs(each) for each in documents], [d.clusters for d in documents]
    return path_match(LatentSSVM(problems.SpanningForest()), X, y)


@case("regularization_path, PairwiseRanking", ["letor3_ohsumed"])
def ranking(name: str) -> Match:
    data = datasets.fetch_ohsumed(data_home=data_folder(name).parent)
    return path_match(StructuredSVM(problems.PairwiseRanking()), *data.train[:2])


@case("regularization_path, Chain", [2000])
def chain(n: int) -> Match:
    return path_match(StructuredSVM(problems.Chain()), *datasets.make_chains(n, random_state=0))


@case("regularization_path, Multiclass", ["usps"])
def multiclass(name: str) -> Match:
    data = datasets.fetch_usps(data_home=data_folder(name).parent)
    return path_match(StructuredSVM(problems.Multiclass()), *data.train)
