"""Print the held-out figures of docs/labelling.md: python -m benchmarks.labelling_quality"""

import numpy as np
from sklearn.metrics import accuracy_score, f1_score, hamming_loss
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.bench_labelling import LABEL_SETS, label_sets
from benchmarks.labelled_data import chunking, ocr
from ssvmkit import LatentSSVM, StructuredSVM
from ssvmkit.metrics import chunk_f1
from ssvmkit.problems import Chain, LatentChain, Multilabel


def report_label_sets(name, scaler=None):
    (X, y), (X_test, y_test) = label_sets(name), label_sets(name, "test")
    name += ", standardised" if scaler else ""
    for edges in None, "tree", "full":
        svm = StructuredSVM(Multilabel(edges), random_state=0)
        default = Pipeline([("scaler", scaler), ("svm", svm)]).fit(X, y)
        grid = {"svm__C": svm.C_ * np.array([0.1, 0.3, 1, 3])}
        tuned = GridSearchCV(default, grid, cv=KFold(5, shuffle=True, random_state=0)).fit(X, y)
        guess = default.predict(X_test)
        figures = [
            hamming_loss(y_test, guess),
            accuracy_score(y_test, guess),
            f1_score(y_test, guess, average="micro"),
            hamming_loss(y_test, tuned.predict(X_test)),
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
    report_letters(LatentSSVM(LatentChain(3), solver="auto", random_state=0), "large")
    (X, y), (X_test, y_test) = chunking()
    guess = StructuredSVM(Chain(), random_state=0).fit(X, y).predict(X_test)
    print(f"CoNLL-2000: chunk F1 {chunk_f1(y_test, guess):.2%}", flush=True)
    for name in LABEL_SETS:
        report_label_sets(name)
    report_label_sets("emotions", StandardScaler())
