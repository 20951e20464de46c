"""Print the quality on chains, label sets and bags: python -m benchmarks.labelling_quality"""

import numpy as np
from sklearn.metrics import accuracy_score, f1_score, hamming_loss
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

from benchmarks.bench_labelling import LABEL_SETS, label_sets
from benchmarks.labelled_data import chunking, ocr
from benchmarks.raw_tables import musk
from ssvmkit import LatentSSVM, StructuredSVM
from ssvmkit.features import split_queries
from ssvmkit.metrics import chunk_f1
from ssvmkit.problems import Chain, LatentChain, Multilabel, MultipleInstance


def report_label_sets(name):
    (X, y), (X_test, y_test) = label_sets(name), label_sets(name, "test")
    for edges in None, "tree", "full":
        guess = StructuredSVM(Multilabel(edges), random_state=0).fit(X, y).predict(X_test)
        figures = [
            hamming_loss(y_test, guess),
            accuracy_score(y_test, guess),
            f1_score(y_test, guess, average="micro"),
        ]
        print(f"| {name} | `{edges!r}` |", *(f"{figure:.3f} |" for figure in figures), flush=True)


def report_letters(model, trained_on):
    train, (X, y) = ocr(trained_on)
    guess = model.fit(*train).predict(X)
    right = np.mean(np.concatenate(guess) == np.concatenate(y))
    print(f"OCR {trained_on}, {model.problem}: {right:.1%} of letters right", flush=True)


def report_few_labels(n_sentences=1000):
    (X, y), (X_test, y_test) = chunking()
    X, y, rng = X[:n_sentences], y[:n_sentences], np.random.default_rng(0)
    kept = [rng.random(len(tags)) < 0.5 for tags in y]

    def with_gaps(filler):
        return [np.where(k, tags, filler).tolist() for tags, k in zip(y, kept, strict=True)]

    shorter = [
        [each[k] for each, k in zip(part, kept, strict=True)] for part in (X, map(np.array, y))
    ]
    for name, kind, data in [
        ("all tags", StructuredSVM, (X, y)),
        ("half missing", LatentSSVM, (X, with_gaps(None))),
        ("half deleted", StructuredSVM, shorter),
        ("half O", StructuredSVM, (X, with_gaps("O"))),
    ]:
        guess = kind(Chain(), random_state=0).fit(*data).predict(X_test)
        print(
            f"{n_sentences} sentences, {name}: chunk F1 {chunk_f1(y_test, guess):.1%}", flush=True
        )


def report_bags():
    table = musk()
    bags, labels = split_queries(table.groups, table.X, table.y)
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    model, y = LatentSSVM(MultipleInstance(), random_state=0), [each[0] for each in labels]
    print(f"Musk 1: {cross_val_score(model, bags, y, cv=folds, scoring='accuracy').mean():.1%}")


if __name__ == "__main__":
    report_letters(StructuredSVM(Chain(), random_state=0), "small")
    report_letters(StructuredSVM(Chain(), random_state=0), "large")
    report_letters(LatentSSVM(LatentChain(3), random_state=0), "large")
    (X, y), (X_test, y_test) = chunking()
    guess = StructuredSVM(Chain(), random_state=0).fit(X, y).predict(X_test)
    print(f"CoNLL-2000: chunk F1 {chunk_f1(y_test, guess):.2%}", flush=True)
    report_few_labels()
    report_bags()
    for name in LABEL_SETS:
        report_label_sets(name)
