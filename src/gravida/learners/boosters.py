"""A grid of XGBoost models for the price of a few."""

from itertools import product
from typing import Any, Self

import numpy as np
import xgboost
from numpy.typing import ArrayLike

from gravida.learners.base import FEWEST_ROWS_IN_A_LEAF, RiskModel, seed_of
from gravida.stats.arrays import Floats

# XGBoost limits a leaf's summed curvature, to which a row adds a quarter at most.
LEAF_CURVATURE = FEWEST_ROWS_IN_A_LEAF / 4
BINS = 64


class BoosterGrid(RiskModel):
    """A model for every depth, rate and number of trees. Its own risk is their mean.

    The values are binned once, and a model with fewer trees is the start of the one with most.
    """

    def __init__(
        self,
        trees: tuple[int, ...] = (10, 20, 50),
        depths: tuple[int, ...] = (1, 2, 3, 4, 5, 6),
        rates: tuple[float, ...] = (0.001, 0.01, 0.1),
        random_state: Any = 0,
    ) -> None:
        self.trees = trees
        self.depths = depths
        self.rates = rates
        self.random_state = random_state

    @property
    def member_names(self) -> list[str]:
        grid = product(self.depths, self.rates, self.trees)
        return [f"{trees} trees, depth {depth}, rate {rate:g}" for depth, rate, trees in grid]

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        matrix, outcome = self._training_data(X, y)
        rows = xgboost.QuantileDMatrix(matrix, outcome.astype(float), max_bin=BINS, nthread=1)
        fixed = {
            "objective": "binary:logistic",
            "base_score": outcome.mean(),
            "min_child_weight": LEAF_CURVATURE,
            "max_bin": BINS,
            "nthread": 1,
            "seed": seed_of(self.random_state),
        }
        self.boosters_ = [
            xgboost.train(fixed | {"max_depth": depth, "eta": rate}, rows, max(self.trees))
            for depth, rate in product(self.depths, self.rates)
        ]
        return self

    def member(self, position: int) -> xgboost.Booster:
        booster, trees = divmod(position, len(self.trees))
        return self.boosters_[booster][: self.trees[trees]]

    def member_risks(self, matrix: Floats, wanted: list[int] | None = None) -> Floats:
        grid, rows = list(product(self.boosters_, self.trees)), matrix.astype(np.float32)
        chosen = grid if wanted is None else [grid[position] for position in wanted]
        return np.column_stack(
            [b.inplace_predict(rows, iteration_range=(0, trees)) for b, trees in chosen]
        ).astype(float)

    def _risk(self, matrix: Floats) -> Floats:
        return np.asarray(self.member_risks(matrix).mean(axis=1))
