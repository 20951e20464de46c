"""The fetchers on the real files, against the counts that their publishers give."""

import numpy as np
import pytest

from ssvmkit import datasets
from ssvmkit.datasets.store import sources

pytestmark = pytest.mark.filterwarnings("error:.*differs from the reference")


@pytest.fixture
def fetch(data_folder):
    def call(folder, name, *arguments):
        home = data_folder(folder).parent
        try:
            return getattr(datasets, f"fetch_{name}")(*arguments, data_home=home, download=False)
        except datasets.DataUnavailableError as error:
            if not any((home / folder / file).exists() for file in sources()[folder].checksums):
                pytest.skip(str(error))
            raise

    return call


def class_sizes(X, y):
    assert len(X) == len(y)
    return np.bincount(y).tolist()


def test_uniprobe(fetch):
    data = fetch("uniprobe", "uniprobe", 2)
    assert class_sizes(*data.train) == pytest.approx([10_475, 10_475], abs=5)
    assert set(map(len, data.train[0] + data.test[0])) == {60}


@pytest.mark.parametrize(
    ("factor", "train", "test", "consensus"),
    [
        ("ctcf", [2239, 2000], [2239, 2000], "TGGCCACCAGGGGGCGCTA"),
        ("rest", [6406, 6406], [500, 500], "TTCAGCACCATGGACAGCGCC"),
        ("usf1", [21390, 21390], [500, 500], "GCCACGTGACC"),
        ("foxa1", [42614, 42614], [500, 500], "TCCATGTTTACTTTG"),
    ],
)
def test_chip(fetch, factor, train, test, consensus):
    data = fetch(f"chip_{factor}", "chip", factor)
    assert [class_sizes(*data.train), class_sizes(*data.test)] == [train, test]
    assert not set(data.train[0]) & set(data.test[0])
    counts = fetch(f"chip_{factor}", "jaspar", factor).counts
    assert "".join("ACGT"[base] for base in counts.argmax(axis=1)) == consensus


def test_yeast(fetch):
    data = fetch("yeast_sgd_ars", "yeast_ars")
    assert class_sizes(data.X, data.y) == [6623, 337]
    data = fetch("yeast_ori_405_406", "yeast_origins")
    assert class_sizes(data.X, data.y) == [406, 405]


def test_origins_are_picked_from_the_file_of_all_features(tmp_path, monkeypatch):
    monkeypatch.delenv("SSVMKIT_DATA", raising=False)
    folder = tmp_path / "yeast_sgd_ars"
    folder.mkdir()
    (folder / "NotFeature.fasta").write_text(">between ARS102 and YAL068C\nGG\n")
    (folder / "other_features_genomic_R64-1-1_20110203.fasta").write_text(
        '>TEL01L Chr I, telomere, "near an ARS, a repeat"\nCC\n>ARS102 Chr I, ARS, "origin"\nAT\n'
    )
    with pytest.warns(UserWarning, match="differs"):
        data = datasets.fetch_yeast_ars(data_home=tmp_path, download=False)
    assert (data.X, data.y.tolist()) == (["AT", "GG"], [1, 0])


@pytest.mark.parametrize(("name", "size"), [("crp0", 18), ("Klf1", 904), ("Klf1-200-100", 169)])
def test_meme_examples(fetch, name, size):
    assert len(fetch("meme_examples", "meme_example", name).X) == size


@pytest.mark.parametrize(
    ("name", "argument", "n_documents", "n_mentions"),
    [("litbank", 3, 100, 29_103), ("gum", "gum", 71, 18_783), ("gum", "ontogum", 71, 7534)],
)
def test_coreference(fetch, name, argument, n_documents, n_mentions):
    data = fetch(name, name, argument)
    documents = data.train + data.validation + data.test
    assert len(documents) == len({document.name for document in documents}) == n_documents
    assert sum(len(document.mentions) for document in documents) == n_mentions
    assert len(data.train) > len(data.test) > 0


@pytest.mark.parametrize(
    ("folder", "name", "fold", "rows"),
    [
        ("letor3_ohsumed", "ohsumed", 1, [2570 + 3076 + 3573, 3538, 3383]),
        ("letor4_mq2008", "mq2008", 4, [2707 + 2874 + 2933, 3635, 3062]),
    ],
)
def test_letor_folds(fetch, folder, name, fold, rows):
    data = fetch(folder, name, fold)
    for (X, y), size in zip([data.train, data.validation, data.test], rows, strict=True):
        assert len(np.vstack(X)) == len(np.concatenate(y)) == size


def test_the_first_label_scores_highest(fetch):
    data = fetch("label-ranking", "label_ranking", "iris")
    assert data.X.shape == (150, 4)
    assert data.y[0].tolist() == [3, 2, 1]


def test_movielens(fetch):
    data = fetch("ml-100k", "movielens")
    stars = data.y[~np.isnan(data.y)].astype(int)
    assert np.bincount(stars).tolist() == [0, 6110, 11370, 27145, 34174, 21201]
    assert data.y[195, 241] == 3
    assert data.X.shape == (943, len(data.feature_names)) == (943, 24)
    assert data.titles[0] == "Toy Story (1995)"
    assert np.compress(data.genres[0], data.genre_names)[0] == "Animation"
    assert "No redistribution" in data.terms


def test_usps(fetch):
    data = fetch("usps", "usps")
    (images, digits), (test_images, _) = data.train, data.test
    assert (images.shape, test_images.shape) == ((7291, 256), (2007, 256))
    assert (images.min(), images.max(), set(digits)) == (0, 1, set(range(10)))


def test_ocr_letters(fetch):
    data = fetch("ocr-letters", "ocr_letters")
    assert (len(data.train[0]), len(data.test[0])) == (704, 6877 - 704)
    assert [x.shape for x in data.test[0]] == [(len(y), 128) for y in data.test[1]]
    assert len({"".join(word) for word in data.test[1]}) == 55


def test_conll2000(fetch):
    data = fetch("conll2000", "conll2000")
    assert (len(data.train[0]), sum(map(len, data.test[1]))) == (8936, 47_377)
    assert (data.train[0][0][0], data.train[1][0][0]) == (("Confidence", "NN"), "B-NP")


@pytest.mark.parametrize(
    ("folder", "name", "shape", "cardinality"),
    [
        ("scene", "scene", (1211, 294, 6), 1.062),
        ("yeast_multilabel", "yeast", (1500, 103, 14), 4.228),
        ("emotions", "emotions", (391, 72, 6), 1.813),
    ],
)
def test_multilabel(fetch, folder, name, shape, cardinality):
    data = fetch(folder, "multilabel", name)
    X, Y = data.train
    assert (*X.shape, len(data.label_names)) == shape
    assert Y.sum(axis=1).mean() == pytest.approx(cardinality, abs=1e-3)


def test_scorer_cases(fetch):
    assert len(fetch("conll_scorer_cases", "files", "conll_scorer_cases").paths) == 50
