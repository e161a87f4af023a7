"""A fitted estimator as a chain of steps that predicts the same."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from gravida.learners.base import Estimator, risks
from gravida.learners.chained import ChainedImputer
from gravida.learners.export.trees import as_trees, merged
from gravida.learners.lasso import Lasso
from gravida.learners.tuning import Tuned
from gravida.models.imputing import ChainedImpute
from gravida.models.steps import Calibrate, Combine, Linear, Step, run
from gravida.models.trees import LEAF, Trees
from gravida.stats.arrays import Codes, Floats

FEWEST_ROWS_IN_A_LEAF = 10
TOLERANCE = 1e-6
_ROWS_CHECKED = 2_000


class CannotExportError(ValueError):
    """The message says why."""


@dataclass(frozen=True)
class Exported:
    """`steps` take only these `columns` of the estimator's matrix."""

    columns: Codes
    steps: tuple[Step, ...]


def exported(estimator: Estimator, matrix: Floats) -> Exported:
    """`matrix` is what it was fitted on. The chain is checked against the estimator there."""
    if isinstance(estimator, Lasso):
        found = _lasso(estimator)
    else:
        found = Exported(np.arange(matrix.shape[1]), tuple(_steps(estimator, matrix)))
    rows = matrix[:: 1 + len(matrix) // _ROWS_CHECKED]
    gap = np.abs(run(found.steps, rows[:, found.columns])[:, 0] - risks(estimator, rows)).max()
    if not gap <= TOLERANCE:
        raise CannotExportError(f"its saved form predicts differently, by up to {gap:.2g}")
    return found


def _lasso(lasso: Lasso) -> Exported:
    # A scorer needs an input, even one that keeps no predictor.
    kept = np.flatnonzero(lasso.support_) if lasso.support_.any() else np.zeros(1, int)
    imputer = lasso.imputer_ or ChainedImputer().fit(np.zeros((1, len(kept))))
    linear = Linear(
        gives="risk",
        intercept=lasso.intercept_[0],
        weights=lasso.coef_[0, kept],
        typical=lasso.means_[kept],
    )
    needs_imputer = lasso.imputer is not None
    return Exported(kept, (_impute(imputer), linear) if needs_imputer else (linear,))


def _steps(estimator: Estimator, matrix: Floats) -> list[Step]:
    match estimator:
        case Tuned():
            first = [] if estimator.imputer_ is None else [_impute(estimator.imputer_)]
            last = [Calibrate(map=estimator.correction_)] if estimator.correction_ else []
            return [*first, *_steps(estimator.learner_, run(first, matrix)), *last]
        case Pipeline(steps=[(_, StandardScaler() as scaler), (_, LogisticRegression() as linear)]):
            weights = linear.coef_[0] / scaler.scale_
            intercept = linear.intercept_[0] - weights @ scaler.mean_
            return [
                Linear(gives="risk", intercept=intercept, weights=weights, typical=scaler.mean_)
            ]
        case BaggingClassifier():
            return [_bag(estimator, matrix)]
    return [_trees(estimator, matrix)]


def _impute(imputer: Estimator) -> Step:
    if not isinstance(imputer, ChainedImputer):
        raise CannotExportError(f"a model file cannot hold a {type(imputer).__name__}")
    names = ("means", "sources", "weights", "intercepts", "lowest", "highest")
    return ChainedImpute(rounds=imputer.rounds, **{n: getattr(imputer, f"{n}_") for n in names})


def _bag(bag: Estimator, matrix: Floats) -> Step:
    members = []
    for member, columns in zip(bag.estimators_, bag.estimators_features_, strict=True):
        # imbalanced-learn puts its sampler before each member.
        trees = _trees(member[-1] if isinstance(member, Pipeline) else member, matrix[:, columns])
        renumbered = np.where(trees.column == LEAF, LEAF, columns[trees.column])
        members.append(trees.model_copy(update={"column": renumbered}))
    if members[0].scale == "risk":
        return merged(members, each_weighs=1 / len(members))
    weights = np.full(len(members), 1 / len(members))
    return Combine(scale="risk", members=tuple((trees,) for trees in members), weights=weights)


def _trees(estimator: Estimator, matrix: Floats) -> Trees:
    trees = as_trees(estimator)
    if trees is None:
        raise CannotExportError(f"a model file cannot hold a {type(estimator).__name__}")
    rows = np.zeros(len(trees.column), np.int64)
    for part in trees.parts(matrix):
        rows += np.bincount(trees.leaves(part).ravel(), minlength=len(rows))
    if rows[trees.column == LEAF].min() < FEWEST_ROWS_IN_A_LEAF:
        raise CannotExportError(f"a leaf stands for fewer than {FEWEST_ROWS_IN_A_LEAF} rows")
    return trees
