"""The forecast paper's regressions."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from gravida.learners.shares import BoostedShare, ForestShare, LinearShare


def test_the_line_has_a_ridge_of_ten_and_stays_from_0_to_1():
    matrix = np.linspace(4, 7, 2_000)[:, None]
    found = LinearShare().fit(matrix, 0.2 * matrix[:, 0] - 0.7)
    assert found.coef_ == pytest.approx([0.2 * 2_000 / 2_010])
    assert found.predict([[1], [20]]).tolist() == [0, 1]


def test_the_forest_is_near_scikit_learns():
    matrix = np.random.default_rng(0).random((2_000, 3))
    share = matrix[:, 0] * matrix[:, 1]
    theirs = RandomForestRegressor(58, max_depth=3, min_samples_leaf=10, random_state=0)
    ours, theirs = (model.fit(matrix, share).predict(matrix) for model in (ForestShare(), theirs))
    assert np.abs(ours - theirs).mean() < 0.01


@pytest.mark.parametrize(("objective", "mean"), [("binomial", 6 / 16), ("gamma", (0.01 + 0.5) / 2)])
def test_only_the_binomial_objective_weights_by_readings(objective, mean):
    share, readings = np.tile([0, 0.5], 100), np.tile([4.0, 12], 100)
    model = BoostedShare({"eta": [0.3]}, [100], objective=objective)
    assert model.fit(np.zeros((200, 1)), share, readings).predict([[0]]) == pytest.approx(
        [mean], abs=1e-4
    )


def test_the_grid_search_finds_the_depth_that_an_interaction_needs():
    matrix = np.random.default_rng(0).integers(0, 2, (600, 2)).astype(float)
    share = np.where(matrix[:, 0] == matrix[:, 1], 0.8, 0.2)
    model = BoostedShare({"max_depth": [1, 2], "eta": [0.3]}, [2, 60]).fit(matrix, share)
    assert model.booster_.num_boosted_rounds() == 60
    assert model.predict([[0, 0], [0, 1]]) == pytest.approx([0.8, 0.2], abs=0.01)
