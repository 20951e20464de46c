import numpy as np
import pytest

from ssvmkit import StructuredSVM, features, io, metrics, problems, structures

TAGS = {"the": "DET", "old": "ADJ", "dog": "NOUN", "cat": "NOUN", "sees": "VERB", "naps": "VERB"}
TREES = {
    "the dog naps": [2, 3, 0],
    "the old cat sees the dog": [3, 3, 4, 0, 6, 4],
    "cat sees the old dog": [2, 0, 5, 5, 2],
    "the old dog sees cat": [3, 3, 4, 0, 4],
    "naps": [0],
}


def test_from_a_file_to_an_attachment_score(tmp_path):
    blocks = [
        "".join(
            f"{k}\t{word}\t_\t{TAGS[word]}\t_\t_\t{head}\tdep\t_\t_\n"
            for k, (word, head) in enumerate(zip(text.split(), heads, strict=True), 1)
        )
        for text, heads in TREES.items()
    ]
    (tmp_path / "a.conllu").write_text("\n".join(blocks) + "\n")
    sentences = [each for d in io.read_conll(tmp_path / "a.conllu") for each in d.sentences()]
    X, y = features.dependency_arcs(sentences), [each.heads for each in sentences]
    model = StructuredSVM(problems.Linear(structures.Tree()), random_state=0).fit(X[:3], y[:3])
    assert metrics.attachment_score(y[3:], model.predict(X[3:])) == 1


def test_arcs_share_the_features_of_what_they_have_in_common():
    def arcs(text):
        document = io.Document(text.split(), [], upos=[TAGS[w.lower()] for w in text.split()])
        (rows,) = features.dependency_arcs(document.sentences())
        assert rows.has_canonical_format
        return rows.indices.reshape(4, 4, -1)

    dog, cat = arcs("the dog naps"), arcs("the cat naps")
    assert np.array_equal(arcs("The DOG naps"), dog)
    assert np.array_equal(dog[0, 3], cat[0, 3])
    assert np.sum(dog[3, 2] != cat[3, 2]) == 4  # those with the dependent's word
    assert np.sum(dog[2, 3] == dog[3, 2]) == 0


def test_a_sentence_needs_tags():
    with pytest.raises(ValueError, match=r"sentence 0 .* `upos`"):
        features.dependency_arcs(io.Document(["a"], []).sentences())


def test_the_attachment_score_counts_words():
    assert metrics.attachment_score([[0], [2, 0, 2]], [[0], [0, 1, 2]]) == 0.5
    with pytest.raises(ValueError, match="sentence 1"):
        metrics.attachment_score([[0], [2, 0]], [[0], [0]])
