"""Weighted figures, and follow-up that ends early."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from gravida.learners.hazards import FollowUp
from gravida.simulation.type2 import whole_lives
from gravida.stats.bootstrap import Resamples
from gravida.stats.evaluation import Predicted, evaluate
from gravida.stats.recalibration import Method, fit_map


def test_a_weight_counts_as_that_many_rows():
    rng = np.random.default_rng(0)
    risk, copies = rng.uniform(0.05, 0.9, 400), rng.integers(1, 4, 400)
    outcome = rng.random(400) < risk**1.3

    def figures(outcome, risk, weights):
        found = evaluate(
            outcome, Predicted.risks(risk), Resamples(len(risk), count=5, weights=weights)
        )
        maps = [
            fit_map(m, outcome, risk, weights=weights)(np.array([0.3]))[0] for m in list(Method)[:2]
        ]
        headline = [e.value for name, e in found.headline.items() if name != "ici"]
        return [*headline, *maps, *found.decisions.model, *found.cutoffs.sensitivity]

    weighted = figures(outcome, risk, copies * 1.0)
    assert weighted == pytest.approx(
        figures(outcome.repeat(copies), risk.repeat(copies), None), abs=1e-6
    )
    assert weighted[0] == pytest.approx(roc_auc_score(outcome, risk, sample_weight=copies))


def test_the_outcome_at_the_horizon_and_kaplan_meier_by_hand():
    days = np.array([1_000, 2_000, 3_000, 3_652, 4_000, np.nan])
    timed = FollowUp(days, np.array([1, 0, 1, 0, 1, 0], bool), 10)
    np.testing.assert_array_equal(timed.outcome, [1, np.nan, 1, 0, 0, np.nan])
    assert timed.kaplan_meier().value == pytest.approx(1 - 4 / 5 * 2 / 3)


def test_where_women_at_risk_leave_sooner_the_true_risk_is_recovered():
    women, diabetes, leaving = whole_lives(30_000, 0)
    women = women.drop(columns="id")
    features = np.column_stack(
        [women.select_dtypes("number"), women.isin(["yes", "first degree"])]
    ).astype(float)
    timed = FollowUp(np.minimum(diabetes, leaving) * 365.25, diabetes <= leaving, 10)
    true = (diabetes <= 10).mean()
    assert timed.kaplan_meier().value < true - 0.02 < true + 0.05 < np.nanmean(timed.outcome)
    weights = timed.weights(features)
    assert np.average(timed.had, weights=weights) == pytest.approx(true, abs=0.012)
    completed = timed.completed(features)
    assert completed.mean() == pytest.approx(true, abs=0.012)
    assert (completed == timed.had)[~timed.left_early].all()
