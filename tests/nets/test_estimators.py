import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import make_friedman1, make_moons
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from gradecast.messages import InputError
from gradecast.nets import TRAINERS, BPClassifier, BPRegressor, RBFRegressor, blend
from gradecast.nets.selection import forward_selection

X, y = make_friedman1(400, n_features=5, noise=0.5, random_state=0)


@pytest.fixture
def short_blend(monkeypatch):
    """The same code with less training, for tests that fit it many times."""
    monkeypatch.setattr(blend, "SMALL_FOLDS", 2)
    monkeypatch.setattr(blend, "RELU_STEPS", (40, 40))


@pytest.mark.usefixtures("short_blend")
@pytest.mark.parametrize(
    "estimator", [BPRegressor(), BPRegressor(3), BPClassifier(), BPClassifier(5), RBFRegressor()], ids=repr
)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_importing_the_package_loads_neither_scikit_learn_nor_scipy():
    code = "import sys, gradecast.nets, gradecast.lab; print({'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(("hidden", "transfers"), [(4, "purelin"), ((), None)])
def test_a_purelin_net_matches_ordinary_least_squares(hidden, transfers):
    net = BPRegressor(hidden, transfers=transfers, validation_share=0).fit(X, y)
    assert net.predict(X) == pytest.approx(LinearRegression().fit(X, y).predict(X), abs=1e-5)


@pytest.mark.parametrize("estimator", [BPRegressor(), BPRegressor(8, trainer="trainbr"), RBFRegressor()], ids=repr)
def test_a_curve_is_learnt_far_better_than_by_a_line(estimator):
    assert LinearRegression().fit(X[:300], y[:300]).score(X[300:], y[300:]) < 0.8
    assert estimator.fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.94


def test_the_default_classifier_follows_a_curved_border():
    inputs, labels = make_moons(400, noise=0.15, random_state=0)
    assert BPClassifier().fit(inputs[:200], labels[:200]).score(inputs[200:], labels[200:]) > 0.96


def test_a_search_over_a_pipeline_finds_the_better_transfer():
    grid = {"bpregressor__transfers": ["purelin", "tansig"]}
    search = GridSearchCV(make_pipeline(StandardScaler(), BPRegressor(6)), grid, cv=2).fit(X, y)
    assert search.best_params_ == {"bpregressor__transfers": "tansig"}


def test_the_order_of_the_rows_does_not_matter():
    assert (BPRegressor(3).fit(X, y).predict(X) == BPRegressor(3).fit(X[::-1], y[::-1]).predict(X)).all()


@pytest.mark.usefixtures("short_blend")
@pytest.mark.parametrize(
    "estimator", [BPRegressor(), RBFRegressor(), *(BPRegressor(trainer=name) for name in TRAINERS)], ids=repr
)
def test_ten_rows_with_constant_and_collinear_columns_give_a_sound_model(estimator):
    inputs = np.c_[X[:10], np.ones(10), 2 * X[:10, 0]]
    assert np.abs(estimator.fit(inputs, y[:10]).predict(inputs) - y[:10]).max() < 2 * np.ptp(y[:10])
    assert estimator.fit(np.ones((10, 2)), np.full(10, 7.0)).predict([[1, 1]]) == pytest.approx(7, abs=0.5)


@pytest.mark.parametrize("trainer", ["traingd", "traingdm", "sgd", "adam"])
@pytest.mark.parametrize("rate", [50, 1e30])
def test_a_diverging_rate_is_named(trainer, rate):
    with pytest.raises(InputError) as refusal:
        BPRegressor(trainer=trainer, rate=rate).fit(X, y)
    assert "--rate" in refusal.value.text("zh")


def test_a_trainer_with_momentum_is_not_stopped_by_its_first_overshoot():
    def worst_score(patience):
        nets = (BPRegressor(trainer="traingdm", patience=patience, random_state=seed) for seed in range(8))
        return min(net.fit(X, y).score(X, y) for net in nets)

    assert worst_score(6) < 0 < 0.5 < worst_score(None)


def test_a_radial_unit_falls_to_a_half_at_the_spread():
    inputs = np.linspace(-1, 1, 21)[:, None]
    net = RBFRegressor(0.3, goal=1e-12).fit(inputs, 0.5 ** ((inputs[:, 0] / 0.3) ** 2))
    assert net.predictor_.centres.tolist() == [[0]]
    assert net.predict([[0.3]]) == pytest.approx(0.5)


def test_forward_selection_agrees_with_trying_every_column():
    columns, chosen = np.c_[X, X[:, 0] + X[:, 3], np.ones(400)], []
    for _ in range(3):
        fits = [LinearRegression().fit(part := columns[:, [*chosen, n]], y).score(part, y) for n in range(7)]
        chosen.append(int(np.argmax(fits)))
    order = forward_selection(columns, y[:, None], 7)
    assert order[:3].tolist() == chosen
    assert len(order) == 5
