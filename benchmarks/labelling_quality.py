"""Print the held-out figures of docs/labelling.md: python -m benchmarks.labelling_quality"""

import numpy as np
from sklearn.metrics import accuracy_score, f1_score, hamming_loss

from benchmarks.bench_labelling import LABEL_SETS, label_sets
from benchmarks.labelled_data import chunking, ocr
from ssvmkit import LatentSSVM, StructuredSVM
from ssvmkit.metrics import chunk_f1
from ssvmkit.problems import Chain, LatentChain, Multilabel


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


if __name__ == "__main__":
    report_letters(StructuredSVM(Chain(), random_state=0), "small")
    report_letters(StructuredSVM(Chain(), random_state=0), "large")
    report_letters(LatentSSVM(LatentChain(3), random_state=0), "large")
    (X, y), (X_test, y_test) = chunking()
    guess = StructuredSVM(Chain(), random_state=0).fit(X, y).predict(X_test)
    print(f"CoNLL-2000: chunk F1 {chunk_f1(y_test, guess):.2%}", flush=True)
    for name in LABEL_SETS:
        report_label_sets(name)
