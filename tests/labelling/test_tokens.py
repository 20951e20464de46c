import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer, FeatureHasher
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler

from ssvmkit import StructuredSVM
from ssvmkit.features import PerToken
from ssvmkit.problems import Chain


@pytest.mark.parametrize("vectorizer", [DictVectorizer(), FeatureHasher(2**12)])
def test_transitions_tag_an_ambiguous_word(vectorizer):
    texts = ["the fish", "they fish", "", "they fish the fish"] * 4
    y = [tags.split() for tags in ["D N", "P V", "", "P V D N"] * 4]
    X = [[{"word": word} for word in text.split()] for text in texts]
    tagger = make_pipeline(PerToken(vectorizer), StructuredSVM(Chain()))
    assert (cross_val_score(tagger, X, y, cv=2) == 0).all()
    assert tagger.fit(X, y).predict([[{"word": "they"}, {"word": "new"}]])[0] == ["P", "V"]


@pytest.mark.parametrize("form", [np.array, list, sparse.csr_array])
def test_a_scaler_sees_all_the_tokens(form):
    X = [form([[1.0, 2.0]]), form([[4.0, 0.0], [2.0, 8.0]])]
    first, second = PerToken(MaxAbsScaler()).fit(X).transform(X)
    assert_allclose(sparse.csr_array(first).toarray(), [[0.25, 0.25]])
    assert_allclose(sparse.csr_array(second).toarray(), [[1, 0], [0.5, 1]])


def test_bad_input():
    with pytest.raises(TypeError, match="example 0 must be a list"):
        PerToken(DictVectorizer()).fit([{"word": "a token, not a sequence"}])
    with pytest.raises(ValueError, match="no tokens"):
        PerToken(DictVectorizer()).fit([[]])
    with pytest.raises(ValueError, match="one row for each of 2 tokens, got 1"):
        PerToken(FunctionTransformer(lambda rows: rows[:1])).fit_transform([np.eye(2)])
