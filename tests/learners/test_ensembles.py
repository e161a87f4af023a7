"""Stepwise selection and the Super Learner beside R, and the forests beside scikit-learn."""

import numpy as np
import pytest
import xgboost
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from gravida.learners import rivals
from gravida.learners.boosters import BoosterGrid
from gravida.learners.forests import Forest, ForestImputer
from gravida.learners.lasso import Lasso
from gravida.learners.selection import OnTopPredictors, permutation_importance
from gravida.learners.stepwise import Stepwise
from gravida.learners.super_learner import SuperLearner
from gravida.learners.tuning import Tuned
from gravida.models.steps import Combine, Linear
from gravida.stats import stacking
from gravida.stats.arrays import expit, log_losses
from gravida.studies.recipes.medication import super_learner

NAMES = ["x1", "x2", "x3", "x4", "x5", "x6", "b1", "b2"]


def women(size, seed=0):
    """The first two predictors interact."""
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(size, 6))
    a, b, c = matrix.T[:3]
    return matrix, rng.random(size) < expit(-0.5 + a + 0.5 * b + 0.5 * c + 0.8 * a * b)


@parametrize_with_checks(
    [
        Forest(10),
        ForestImputer(),
        BoosterGrid((2, 10), (2,), (0.3,)),
        Stepwise(ridge=1),
        OnTopPredictors(Stepwise(ridge=1), Forest(5), count=3),
        SuperLearner([("mean", DummyClassifier()), ("lasso", Lasso())], cv=2),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("mode", "options"),
    [("keep_main_effects", {"keep_main": True}), ("free", {}), ("from_full", {"start": "pairs"})],
)
def test_stepwise_is_stepaics(mode, options, reference_table, reference):
    table, r = reference_table("cohort"), reference["stepwise"][mode]
    found = Stepwise(**options).fit(table[NAMES].to_numpy(), table["y"])

    def term(text):
        return tuple(sorted(map(NAMES.index, text.split(":"))))

    assert [(sign, tuple(sorted(t))) for sign, t in found.steps_] == [
        (s[0], term(s[2:])) for s in r["steps"]
    ]
    assert found.aic_path_ == pytest.approx(r["aic_path"], abs=1e-6)
    ours = {
        tuple(sorted(t)): weight for t, weight in zip(found.terms_, found.coef_[0], strict=True)
    }
    assert ours == pytest.approx(
        dict(zip(map(term, r["terms"][1:]), r["coef"][1:], strict=True)), abs=1e-6
    )
    assert found.intercept_[0] == pytest.approx(r["coef"][0], abs=1e-6)


def test_the_weights_are_superlearners(reference_table, reference):
    table, r = reference_table("oof"), reference["super_learner"]
    risks, outcome = table.iloc[:, 1:].to_numpy(), table["y"].to_numpy(bool)
    assert stacking.least_squares_weights(risks, outcome) == pytest.approx(
        r["nnls"]["raw"], abs=1e-8
    )
    raw = stacking.log_likelihood_weights(risks, outcome)
    assert raw == pytest.approx(r["nnloglik_exact"]["raw"], abs=1e-6)
    assert raw / raw.sum() == pytest.approx(r["nnloglik"]["weights"], abs=1e-3)
    combined = expit(stacking.trimmed_log_odds(risks) @ raw / raw.sum())
    assert combined[:10] == pytest.approx(r["nnloglik"]["first_predictions"], abs=1e-3)


def test_a_known_interaction_is_found_first_among_the_top_predictors():
    simple = OnTopPredictors(Stepwise(ridge=1), Forest(50), count=3).fit(*women(2000))
    assert (simple.support_.tolist(), simple.learner_.steps_[0]) == (
        [1, 1, 1, 0, 0, 0],
        ("+", (0, 1)),
    )


def test_the_ensemble_is_within_a_standard_error_of_its_best_member():
    (matrix, outcome), (new, later) = women(1500), women(5000, seed=1)
    ensemble = super_learner(0).fit(matrix, outcome)
    assert (len(ensemble.members_), ensemble.failures_) == (58, {})
    alone = [model.fit(matrix, outcome) for _, model in super_learner(0).library]
    members = np.column_stack(
        [*(m.predict_proba(new)[:, 1] for m in alone[:-1]), alone[-1].member_risks(new)]
    )
    best = min((log_losses(later, risk) for risk in members.T), key=np.mean)
    behind = log_losses(later, ensemble.predict_proba(new)[:, 1]) - best
    assert behind.mean() <= behind.std() / np.sqrt(len(behind))


class Gives(BaseEstimator):
    def __init__(self, risk):
        self.risk = risk

    def fit(self, X, y):
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - self.risk(X), self.risk(X)])


@pytest.mark.parametrize("method", ["log-likelihood", "least-squares"])
def test_a_member_that_fails_is_reported_and_left_out(method):
    broken = [("raises", LogisticRegression(C=-1)), ("nan", Gives(lambda X: X[:, 0] * np.nan))]
    ensemble = SuperLearner([*broken, ("lasso", Lasso())], method=method).fit(*women(300))
    assert (list(ensemble.failures_), [m.weight for m in ensemble.members_]) == (
        ["raises", "nan"],
        [1],
    )
    with pytest.raises(ValueError, match="No member"):
        SuperLearner(broken).fit(*women(300))


def test_weights_of_zero_never_give_a_risk_of_zero():
    matrix, outcome = women(300)
    ensemble = SuperLearner([("backwards", Gives(lambda X: expit(-X[:, 0])))]).fit(matrix, outcome)
    assert (ensemble.constrained_, ensemble.members_[0].weight) == (True, 1)
    member = Linear(gives="risk", intercept=0, weights=[1], typical=[0])
    with pytest.raises(ValueError, match="add up to 1"):
        Combine(scale="risk", members=((member,),), weights=[0]).width_after(1)


def test_rescaling_a_timid_members_weight_cannot_spoil_the_ensemble():
    matrix, outcome = women(2000)
    timid, rough = (
        Gives(lambda X: expit((X[:, 0] + X[:, 2] / 2 - 0.5) / 100)),
        Gives(lambda X: expit(X[:, 0] - 0.5)),
    )
    ensemble = SuperLearner([("timid", timid), ("rough", rough)]).fit(matrix, outcome)
    assert ensemble.constrained_
    assert log_loss(outcome, ensemble.predict_proba(matrix)) <= ensemble.members_[1].loss + 1e-6


def test_a_shared_booster_is_the_one_fitted_alone():
    matrix, outcome = women(500)
    alone = xgboost.XGBClassifier(
        n_estimators=20,
        max_depth=3,
        learning_rate=0.1,
        max_bin=64,
        min_child_weight=2.5,
        base_score=outcome.mean(),
    ).fit(matrix, outcome)
    grid = BoosterGrid().fit(matrix, outcome)
    position = grid.member_names.index("20 trees, depth 3, rate 0.1")
    assert grid.member_risks(matrix, [position])[:, 0] == pytest.approx(
        alone.predict_proba(matrix)[:, 1]
    )


def test_the_forest_predicts_as_scikit_learns_does():
    (matrix, outcome), (new, _) = women(2000), women(1000, seed=1)
    theirs = [
        RandomForestClassifier(300, min_samples_leaf=10, max_features=3, random_state=s)
        for s in (0, 1)
    ]
    ours, one, other = (
        m.fit(matrix, outcome).predict_proba(new)[:, 1] for m in (Forest(300), *theirs)
    )
    assert np.abs(ours - one).mean() < 1.5 * np.abs(other - one).mean()


def test_forest_imputation_follows_a_curve_and_knows_its_error():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 2000)
    whole = np.column_stack([x, x**2 + rng.normal(0, 0.3, 2000), x > 1, rng.normal(size=2000)])
    gaps = (rng.random(whole.shape) < 0.2) & [False, True, True, False]
    matrix = np.where(gaps, np.nan, whole)
    imputer = ForestImputer().fit(matrix[:1000])
    filled = imputer.transform(matrix[1000:])
    error = np.sqrt(((filled - whole[1000:])[gaps[1000:, 1], 1] ** 2).mean()) / whole[:, 1].std()
    assert (error < 0.35, imputer.errors_[2] < 0.03) == (True, True)
    assert imputer.errors_[1] == pytest.approx(error, abs=0.06)
    assert (
        np.vstack([imputer.transform(row[None]) for row in matrix[1000:1020]]) == filled[:20]
    ).all()


def test_the_forest_imputers_leaves_hold_ten_rows():
    matrix, _ = women(300)
    matrix[::5, 0] = np.nan
    (forest,) = ForestImputer().fit(matrix).step_.forests
    assert forest.weight.min() >= 10


def test_cart_is_a_gini_tree_of_depth_six():
    tree = rivals.cart(0).fit(*women(5_000))
    assert (tree.criterion, tree.get_depth()) == ("gini", 6)


def test_permutation_importance_is_the_auc_lost():
    matrix, stump = women(3_000)[0][:, :2], DecisionTreeClassifier(max_depth=1)
    lost = permutation_importance(stump, matrix, matrix[:, 0] > 0, None, 0)
    assert lost == pytest.approx([1 - 0.5, 0], abs=0.02)


@pytest.mark.parametrize("name", ["tree", "bagging", "forest", "bagged_boosting"])
def test_a_balanced_rival_gives_even_odds_until_it_is_corrected(name):
    matrix, outcome = np.zeros((1_000, 1)), np.arange(1_000) < 100
    rival, _ = getattr(rivals, f"balanced_{name}")(0)
    found = [Tuned(rival, calibrate=calibrate).fit(matrix, outcome) for calibrate in (False, True)]
    assert [m.predict_proba([[0]])[0, 1] for m in found] == pytest.approx([0.5, 0.1], abs=0.03)
