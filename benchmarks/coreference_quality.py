"""Print the LitBank table of docs/coreference.md. It takes some minutes."""

import itertools
import sys

from benchmarks.harness import data_folder
from ssvmkit import LatentSSVM, StructuredSVM, datasets, features, metrics, problems

COSTS = (1, 0.3, 0.1)
LEARNERS = {
    problems.SpanningForest: (LatentSSVM, (0.01, 0.03, 0.1, 0.3)),
    problems.CorrelationClustering: (StructuredSVM, (3e-5, 1e-4, 3e-4, 1e-3)),
}


def row(name, model, X, y):
    predicted = model.predict(X)
    scores = metrics.coreference_scores(y, predicted)
    figures = [scores[key][2] for key in ("muc", "b_cubed", "ceaf_e")]
    figures += [scores["conll"], metrics.pair_loss(y, predicted)]
    cells = [name, f"{model.problem.wrong_link_cost:g}", model.C, *(f"{f:.4f}" for f in figures)]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    data = datasets.fetch_litbank(data_home=data_folder("litbank").parent)
    train, dev, test = (
        ([features.mention_pairs(each) for each in part], [each.clusters for each in part])
        for part in (data.train, data.validation, data.test)
    )
    for problem, (learner, Cs) in LEARNERS.items():
        tried = []
        for r, C in itertools.product(COSTS, Cs):
            model = learner(problem(r), C, random_state=0).fit(*train)
            tried.append((model.score(*dev), model))
            print(f"{problem.__name__}, r = {r}, C = {C}: dev {tried[-1][0]:.4f}", file=sys.stderr)
        row(f"`{problem.__name__}`, tuned", max(tried, key=lambda each: each[0])[1], *test)
        row(
            f"`{problem.__name__}`, defaults", learner(problem(), random_state=0).fit(*train), *test
        )


if __name__ == "__main__":
    main()
