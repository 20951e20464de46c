"""SELF with another regressor in place of kernel ridge, and its scores for subsets."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from ssvmkit import SELF, datasets, losses, save
from tests.bad_input.cases import assert_same, having


@having("loss")
def test_a_tree_that_learns_by_heart_decodes_each_training_output(case):
    X, y = np.arange(len(case.X))[:, None], case.y
    loss = case.template.loss
    model = SELF(loss, regressor=DecisionTreeRegressor()).fit(X, y)
    by_heart = SELF(loss, gamma=50.0, lam=1e-12, scale=False).fit(X, y)
    assert model.score(X, y) == pytest.approx(by_heart.score(X, y), abs=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array])
def test_kernel_ridge_as_the_regressor_is_self_itself(form):
    X, Y = datasets.make_histograms(60, random_state=0)
    weights = np.tile([0, 1, 2], 20)
    options = {"gamma": 0.2, "lam": 0.01, "scale": False, "fit_intercept": False}
    own = SELF(losses.Hellinger(), **options).fit(X, Y, weights)
    other = SELF(losses.Hellinger(), regressor=KernelRidge(0.01 * 40, kernel="rbf", gamma=0.2))
    assert_same(other.fit(form(X), Y, weights).predict(form(X)), own.predict(X))


def test_a_forest_gives_conditional_quantiles():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(1000, 1))
    y = rng.exponential(1 + 4 * X[:, 0])
    model = SELF(losses.Pinball(0.9), regressor=RandomForestRegressor(5, random_state=0)).fit(X, y)
    expected = [np.quantile(y[X[:, 0] == k], 0.9) for k in (0, 1)]
    assert_allclose(model.predict([[0], [1]]), expected, rtol=0.1)


@pytest.mark.parametrize("last", [SVR(), HistGradientBoostingRegressor(max_iter=10)], ids=repr)
def test_a_pipeline_gets_a_table_of_text_and_the_weights(last):
    X = pd.DataFrame({"colour": ["red", "green", "blue"] * 60, "note": np.nan})
    y, weights = X["colour"].str[0].tolist(), np.ones(180)
    y[:90:3], weights[:90:3] = "g" * 30, 1e-3
    regressor = make_pipeline(make_column_transformer((OneHotEncoder(), ["colour"])), last)
    model = SELF(losses.ZeroOne(), regressor=regressor).fit(X, y, weights)
    assert model.predict(X[:3]).tolist() == [*"rgb"]
    assert model.feature_names_in_.tolist() == ["colour", "note"]
    assert regressor[-1] is last


def test_what_it_cannot_do_is_refused(tmp_path):
    X, y = np.eye(6), [0, 1] * 3
    model = SELF(losses.ZeroOne(), regressor=KNeighborsRegressor(1)).fit(X, y)
    with pytest.raises(ValueError, match="regressor=None"):
        model.weights(X)
    with pytest.raises(ValueError, match="takes no sample_weight"):
        model.fit(X, y, np.arange(1, 7))
    with pytest.raises(TypeError, match=r"model\.regressor .* pickle"):
        save(model, tmp_path / "model")
    with pytest.raises(TypeError, match="must be a scikit-learn regressor"):
        model.set_params(regressor=LogisticRegression()).fit(X, y)
    assert model.predict(X).tolist() == y


@pytest.mark.parametrize(
    "loss", [losses.Hamming(), losses.F1(), losses.WeightedOverlap()], ids=repr
)
@pytest.mark.parametrize("form", ["dense", "sparse", "sets"])
def test_an_items_score_is_its_weighted_vote(loss, form):
    X, Y = datasets.make_multilabel(80, random_state=0)
    y = {"dense": Y, "sparse": sparse.csr_array(Y), "sets": [set(np.flatnonzero(r)) for r in Y]}
    model = SELF(loss, gamma=0.1, lam=0.01, fit_intercept=False).fit(X, y[form])
    scores = model.decision_function(X)
    assert_allclose(scores, model.weights(X) @ (2 * Y - 1), atol=1e-10)
    if form == "dense" and isinstance(loss, losses.Hamming):
        assert_array_equal(scores > 0, model.predict(X))
