"""The lasso beside glmnet, and the imputer beside arithmetic."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from gravida.learners.chained import ChainedImputer
from gravida.learners.lasso import Lasso, Path
from gravida.learners.tuning import Tuned


@pytest.fixture(scope="module")
def cohort(reference_table):
    table = reference_table("cohort")
    return table.iloc[:, 2:].to_numpy(), table["y"].to_numpy(bool), table["fold"].to_numpy()


@parametrize_with_checks(
    [
        ChainedImputer(),
        Lasso(),
        Lasso(rule="1se", refit=True, imputer=ChainedImputer()),
        Tuned(LogisticRegression(), {"C": [0.1, 1]}, imputer=ChainedImputer(), calibrate=True),
    ]
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("mode", ["unweighted", "balanced"])
def test_the_path_is_glmnets(mode, cohort, reference):
    (matrix, outcome, _), r = cohort, reference["lasso"][mode]
    weights = 1 / np.where(outcome, outcome.mean(), 1 - outcome.mean()) ** (mode == "balanced")
    path = Path(matrix, outcome, weights, 1e-10)
    for penalty, expected, kept in zip(r["lambda"], r["coef"], r["nonzero"], strict=True):
        path.move_to(penalty)
        assert path.coefficients == pytest.approx(expected, abs=1e-4)
        assert np.count_nonzero(path.coefficients[1:]) == kept


@pytest.mark.parametrize("mode", ["unweighted", "balanced"])
@pytest.mark.parametrize("rule", ["min", "1se"])
def test_cross_validation_is_glmnets(mode, rule, cohort, reference):
    (matrix, outcome, folds), r = cohort, reference["lasso"][mode]
    usual = Lasso(rule=rule, cv=folds, penalties=r["lambda"], balanced=mode == "balanced")
    assert usual.fit(matrix, outcome).penalty_ == r[f"lambda_{rule}"]
    exact = usual.set_params(patience=None, tol=1e-10).fit(matrix, outcome)
    assert [*exact.loss_, *exact.loss_error_] == pytest.approx(r["cvm"] + r["cvsd"], abs=1e-6)
    assert [*exact.intercept_, *exact.coef_[0]] == pytest.approx(
        r["coef"][r[f"index0_{rule}"]], abs=1e-4
    )


def test_a_refit_is_plain_logistic_regression(cohort, reference):
    lasso = Lasso(refit=True, penalties=[1e-4], tol=1e-8).fit(*cohort[:2])
    assert [*lasso.intercept_, *lasso.coef_[0]] == pytest.approx(
        reference["logistic"]["coef"], abs=1e-3
    )


def test_a_predictor_that_separates_the_outcomes_gives_finite_risks():
    matrix = np.column_stack([np.arange(40.0), np.ones(40)])
    risk = Lasso(refit=True).fit(matrix, matrix[:, 0] >= 20).predict_proba(matrix)[:, 1]
    assert ((risk > 0.5) == (matrix[:, 0] >= 20)).all()


def test_one_regression_by_hand():
    # Over the five whole rows, Sxy = 20 and Sxx = 10, so the slope is 2 about the means (3, 7).
    matrix = np.array([[1, 3], [2, 5], [3, 7], [4, 9], [5, 11], [4.5, np.nan]])
    filled = ChainedImputer(ridge=1e-9).fit_transform(matrix)
    assert filled[-1, 1] == pytest.approx(10)
    assert (filled[:-1] == matrix[:-1]).all()


def test_it_recovers_correlated_values_and_no_row_depends_on_another():
    rng = np.random.default_rng(0)
    whole = rng.normal(size=(1000, 1)) + 0.5 * rng.normal(size=(1000, 6))
    gaps = rng.random(whole.shape) < 0.2
    matrix = np.where(gaps, np.nan, whole)
    imputer = ChainedImputer().fit(matrix[:500])
    filled = imputer.transform(matrix[500:])
    # Given four of the others the best error is 0.56, and the mean's is 1.12.
    assert np.sqrt(((filled - whole[500:])[gaps[500:]] ** 2).mean()) < 0.6
    assert (
        np.vstack([imputer.transform(row[None]) for row in matrix[500:520]]) == filled[:20]
    ).all()
