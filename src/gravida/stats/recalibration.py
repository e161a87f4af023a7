"""Fitting a map that corrects risks, and trying it on rows that it has not seen."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

import numpy as np
from scipy.optimize import isotonic_regression

from gravida.stats.arrays import Codes, Flags, Floats
from gravida.stats.calibration import overlaps, shift_to_match
from gravida.stats.logistic import fit_logistic
from gravida.stats.maps import CurveMap, LogisticMap, RiskMap, linear_scale

FEWEST_ROWS_IN_A_BLOCK = 10


class Method(StrEnum):
    INTERCEPT = "intercept"
    SLOPE = "slope"
    ISOTONIC = "isotonic"


class CannotRecalibrateError(ValueError):
    """The message says why."""


@dataclass(frozen=True)
class Blocks:
    """Runs of rows, in order of their values, that each share one fitted risk."""

    lowest: Floats
    highest: Floats
    rows: Floats
    cases: Floats
    total: Floats


def isotonic_blocks(outcome: Flags, values: Floats) -> Blocks:
    distinct, level, rows = np.unique(values, return_inverse=True, return_counts=True)
    cases = np.bincount(level, outcome)
    fitted = isotonic_regression(cases / rows, weights=rows).x
    starts = np.flatnonzero(np.diff(fitted, prepend=-1) > 1e-9)
    totals = (np.add.reduceat(x, starts) for x in (rows * 1.0, cases, distinct * rows))
    return Blocks(distinct[starts], distinct[np.append(starts[1:], 0) - 1], *totals)


def fit_map(
    method: Method, outcome: Flags, values: Floats, takes: Literal["risk", "points"] = "risk"
) -> RiskMap:
    if outcome.all() or not outcome.any():
        raise CannotRecalibrateError("too few women had one of the outcomes")
    if method is Method.ISOTONIC:
        return _isotonic_curve(isotonic_blocks(outcome, values))
    scaled = linear_scale(values, takes)
    if method is Method.INTERCEPT:
        if takes == "points":
            raise CannotRecalibrateError("points have no intercept to correct")
        return LogisticMap(shift_to_match(outcome, scaled), 1.0)
    fit = fit_logistic(outcome, scaled) if overlaps(outcome, scaled) else None
    if fit is None:
        raise CannotRecalibrateError("the values are constant, or separate the outcomes completely")
    if fit.coefficients[1] <= 0:
        raise CannotRecalibrateError("it would turn the order of the women upside down")
    return LogisticMap(float(fit.coefficients[0]), float(fit.coefficients[1]), takes)


def held_out_risks(
    method: Method, outcome: Flags, values: Floats, takes: Literal["risk", "points"], folds: Codes
) -> Floats:
    """Each fold's risks, from a map fitted on the other folds."""
    risks = np.empty(len(outcome))
    for fold in np.unique(folds):
        seen = folds != fold
        risks[~seen] = fit_map(method, outcome[seen], values[seen], takes)(values[~seen])
    return risks


def _isotonic_curve(blocks: Blocks) -> CurveMap:
    """Through the blocks' centres. No point stands for one woman, or for a risk of 0 or 1."""
    pooled: list[Floats] = []
    for block in np.column_stack([blocks.rows, blocks.cases, blocks.total]):
        if pooled and pooled[-1][0] < FEWEST_ROWS_IN_A_BLOCK:
            pooled[-1] = pooled[-1] + block
        else:
            pooled.append(block)
    if len(pooled) > 1 and pooled[-1][0] < FEWEST_ROWS_IN_A_BLOCK:
        pooled[-2:] = [pooled[-2] + pooled[-1]]
    rows, cases, total = np.transpose(pooled)
    risks = isotonic_regression(cases.clip(0.5, rows - 0.5) / rows, weights=rows).x
    return CurveMap(tuple((total / rows).tolist()), tuple(risks.tolist()))
