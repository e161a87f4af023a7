"""What each input adds to a woman's score."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gravida.models.scorers import Scorer
from gravida.models.steps import Encode, Linear
from gravida.stats.arrays import Floats


@dataclass(frozen=True)
class Explanations:
    """The baseline and a row of contributions, one for each input, add up to her figure on `scale`.

    That is the figure before any calibration.
    """

    scale: Literal["points", "log-odds", "risk"]
    baseline: float
    contributions: Floats


def explanations(scorer: Scorer, values: Floats) -> Explanations:
    match scorer.steps:
        case (Encode() as encode, Linear() as linear, *_):
            shares = np.zeros_like(values)
            for feature, term in zip(
                encode.features, _terms(encode, linear, values).T, strict=True
            ):
                for factor in feature.factors:
                    shares[:, factor.column] += term / len(feature.factors)
            baseline = linear.intercept + float(linear.weights @ linear.typical)
            return Explanations(
                "points" if linear.gives == "points" else "log-odds", baseline, shares
            )
    return Explanations("risk", 0, values)


def fewest_points(scorer: Scorer, values: Floats) -> Floats:
    """The least that each woman could score, whatever her missing inputs are. NaN if unbounded."""
    match scorer.steps:
        case (Encode() as encode, Linear(gives="points") as linear, *_):
            terms = _terms(encode, linear, values) + linear.weights * linear.typical
            indicators = [feature.is_indicator for feature in encode.features]
            least = np.where(indicators, np.minimum(linear.weights, 0), np.nan)
            total: Floats = np.where(np.isnan(terms), least, terms).sum(axis=1) + linear.intercept
            return total.round(9)
    return np.full(len(values), np.nan)


def _terms(encode: Encode, linear: Linear, values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return (encode(values) - linear.typical) * linear.weights
