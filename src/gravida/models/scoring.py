"""Each woman's result: her risk or points, her band and what drove them, or why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gravida.clinical.measured import Measured
from gravida.errors import InputError
from gravida.models.explaining import explanations, fewest_points
from gravida.models.scorers import Scorer
from gravida.stats.arrays import Flags, Floats


@dataclass(frozen=True)
class Driver:
    input: str
    text: str
    contribution: float


@dataclass(frozen=True)
class Score:
    """`drivers` are the inputs that moved her from the baseline, the most harmful first."""

    id: str
    risk: float | None = None
    points: float | None = None
    band: str | None = None
    advice: str = ""
    unscored: str | None = None
    drivers: tuple[Driver, ...] = ()


def matrix(inputs: Sequence[Measured]) -> Floats:
    return np.column_stack([measured.values for measured in inputs])


def refuse_unfit(scorer: Scorer) -> None:
    if scorer.unfit:
        raise InputError(f"{scorer.name} is unfit to score women: {scorer.unfit.rstrip('.')}.")


def refuse_real_women(scorer: Scorer, simulated: Flags) -> None:
    if scorer.origin == "simulated" and not simulated.all():
        raise InputError(
            f"{scorer.name} was fitted on simulated data, so it scores only ids that start with "
            "SIM-. Fit it on your own data."
        )


def scores(scorer: Scorer, ids: Sequence[str], inputs: Sequence[Measured]) -> list[Score]:
    values = matrix(inputs)
    predicted, floor = scorer.predict(values), fewest_points(scorer, values)
    contributions = explanations(scorer, values).contributions
    scored = predicted.scored
    positions = scorer.band_positions(np.where(scored, predicted.rank, floor))

    def drivers(row: int) -> tuple[Driver, ...]:
        return tuple(
            Driver(inputs[i].spec.name, inputs[i].described(row), float(contributions[row, i]))
            for i in np.argsort(-contributions[row], kind="stable")
            if abs(contributions[row, i]) > 1e-12
        )

    def unscored(row: int) -> Score:
        gaps = [measured.described(row) for measured in inputs if not measured.known[row]]
        why = "; ".join(gaps) or "the scorer gives no number for these values"
        if np.isnan(floor[row]) or not positions[row]:
            return Score(ids[row], unscored=why)
        band = scorer.bands[positions[row]]
        why += f". What is known already puts her in '{band.name}'"
        if band is not scorer.bands[-1]:
            return Score(ids[row], unscored=f"{why} or higher", drivers=drivers(row))
        return Score(ids[row], None, None, band.name, band.advice, why, drivers(row))

    def score(row: int) -> Score:
        band = scorer.bands[positions[row]] if scorer.bands else None
        return Score(
            ids[row],
            risk=None if predicted.risk is None else float(predicted.risk[row]),
            points=None if predicted.points is None else float(predicted.points[row]),
            band=band and band.name,
            advice=band.advice if band else "",
            drivers=drivers(row),
        )

    return [score(row) if scored[row] else unscored(row) for row in range(len(ids))]
