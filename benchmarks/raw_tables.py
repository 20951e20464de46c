"""The real data sets that suit SELF, with their columns as they come."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import datasets as bundled

from benchmarks.harness import data_folder
from ssvmkit import datasets


class Data(NamedTuple):
    X: Any
    y: Any
    groups: Any = None  # rows of one group stay on one side of a split


def _fetch(fetch: Callable, folder: str, *name: str):
    return fetch(*name, data_home=data_folder(folder).parent, download=False)


def _joined(data):
    return Data(*map(np.concatenate, zip(data.train, data.test, strict=True)))


def usps():
    return _joined(_fetch(datasets.fetch_usps, "usps"))


def usps_halves():
    """The upper half of each digit, and the lower half as a histogram."""
    upper, lower = np.hsplit(usps().X, 2)
    return Data(upper, lower / lower.sum(axis=1, keepdims=True))


def ocr_letters():
    data = _fetch(datasets.fetch_ocr_letters, "ocr-letters")
    return Data(*(np.concatenate(a + b) for a, b in zip(data.train, data.test, strict=True)))


def musk():
    """Each shape of a molecule is a row, so the molecules are groups."""
    table = np.loadtxt(data_folder("musk1") / "musk1.data", str, delimiter=",")
    labels = np.char.startswith(table[:, -1], "1")
    return Data(table[:, 2:-1].astype(np.float64), labels, table[:, 0])


def multilabel(name, folder=None):
    return _joined(_fetch(datasets.fetch_multilabel, folder or name, name))


def _arff_rows(name):
    for part in "train", "test":
        text = (data_folder(name) / f"{name}-{part}.arff").read_text(encoding="utf-8")
        yield from text.partition("@data")[2].strip().splitlines()


def birds():
    table = np.loadtxt(_arff_rows("birds"), delimiter=",")
    return Data(table[:, :-19], table[:, -19:].astype(int))


def medical():
    rows = [row.strip("{}").split(",") for row in _arff_rows("medical")]
    cells = [(i, int(cell.split()[0])) for i, row in enumerate(rows) for cell in row]
    table = sparse.csr_array((np.ones(len(cells)), np.transpose(cells).astype(np.int32)))
    return Data(table[:, :-45], table[:, -45:].toarray().astype(int))


def label_ranking(name):
    data = _fetch(datasets.fetch_label_ranking, "label-ranking", name)
    return Data(data.X, data.y)


def calhousing():
    table = np.loadtxt(data_folder("calhousing") / "calhousing.csv", delimiter=",", skiprows=1)
    return Data(table[:, :4], 5 - table[:, 4:])


def _bundled(load, **options):
    return lambda: Data(*load(return_X_y=True, **options))


def _rankings(*names):
    return {f"{name}, ranked": ("orders", functools.partial(label_ranking, name)) for name in names}


# name: (the kind of output, its loader). SELF's rules were fixed on the first half alone.
DEVELOPMENT = {
    "wine": ("labels", _bundled(bundled.load_wine)),
    "digits": ("labels", _bundled(bundled.load_digits)),
    "OCR letters": ("labels", ocr_letters),
    "diabetes": ("numbers", _bundled(bundled.load_diabetes, scaled=False)),
    "birds": ("subsets", birds),
    "emotions": ("subsets", lambda: multilabel("emotions")),
    "yeast": ("subsets", lambda: multilabel("yeast", "yeast_multilabel")),
    "calhousing": ("orders", calhousing),
    **_rankings("authorship", "glass", "iris", "segment", "vehicle", "wine"),
}
HELD_OUT = {
    "breast cancer": ("labels", _bundled(bundled.load_breast_cancer)),
    "iris": ("labels", _bundled(bundled.load_iris)),
    "musk": ("labels", musk),
    "USPS": ("labels", usps),
    "linnerud": ("numbers", _bundled(bundled.load_linnerud)),
    "medical": ("subsets", medical),
    "scene": ("subsets", lambda: multilabel("scene")),
    "USPS halves": ("histograms", usps_halves),
    **_rankings("bodyfat", "housing", "pendigits", "stock", "vowel", "wisconsin"),
}
