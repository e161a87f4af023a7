"""Whether scorers, or columns of predictions, hold on a cohort; and their recalibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gravida.clinical.measured import Measured
from gravida.errors import InputError
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.cohorts.variables import points_input, risk_input
from gravida.intake.tables.columns import Column
from gravida.learners.hazards import FollowUp
from gravida.models import scoring
from gravida.models.scorers import Scorer
from gravida.models.steps import Calibrate, Encode, Feature, Linear
from gravida.results.validation import Validated
from gravida.stats.arrays import Floats
from gravida.stats.assessment import Sample, assess, judged_rows
from gravida.stats.evaluation import Evaluation, Predicted
from gravida.stats.recalibration import Method
from gravida.stats.updating import Update, updates
from gravida.studies import follow_up, samples

# More unusable risks than this are a column of something else, not slips in typing.
_MOST_UNUSABLE = 0.1


@dataclass(frozen=True)
class ValidationSettings:
    """What to validate, and how. Each text, except those in `positive`, is a column's header."""

    outcome: str
    positive: Sequence[str]
    scorers: Sequence[Scorer]
    risks: Sequence[str]
    points: Sequence[str]
    subgroups: Sequence[str]
    group: str | None
    period: str | None
    followup_days: str | None
    horizon_years: float | None
    recalibrate: Method | None
    seed: int


def validated(cohort: Cohort, settings: ValidationSettings) -> Validated:
    """Assess each prediction on the cohort, and recalibrate it if the settings ask for that."""
    outcome_column = cohort.headed(settings.outcome, "--outcome")
    outcome = cohort.outcomes(outcome_column, settings.positive)
    scorers, inputs, used = _read_inputs(cohort, settings, outcome_column)
    predictions = {name: predicted(scorers[name], inputs[name]) for name in scorers}
    weights = None
    if timed := _follow_up(cohort, settings, outcome):
        everything = scoring.matrix([measured for given in inputs.values() for measured in given])
        outcome, weights = timed.outcome, timed.weights(everything)
        cohort.notes.append(f"The outcome is judged at {timed.horizon_years:g} years of follow-up.")
    judged = judged_rows(outcome, predictions)
    samples.refuse_one_outcome(outcome, judged, cohort.where(outcome_column))

    own = {v.name: v for given in inputs.values() for v in map(samples.as_variable, given)}
    sample = Sample(
        outcome,
        samples.groups(cohort, settings.group),
        [*own.values(), *samples.other_variables(cohort, used)],
        samples.subgroups(cohort, settings.subgroups),
        samples.period(cohort, settings.period),
        settings.seed,
        weights,
    )
    resamples = sample.resamples(judged)
    tried = {
        n: updates(outcome[judged] == 1, p.take(judged), resamples) for n, p in predictions.items()
    }
    chosen = {
        name: _chosen(name, tried[name], settings.recalibrate)
        for name in scorers
        if settings.recalibrate
    }
    for name, update in chosen.items():
        risk = np.full(len(outcome), np.nan)
        risk[judged] = update.held_out
        given = predictions[name]
        predictions[f"{name}+{settings.recalibrate}"] = replace(
            given, risk=risk, rank=given.rank if given.in_points else risk
        )
    found = assess(sample, predictions, list(combinations(scorers, 2)))

    simulated = bool(cohort.simulated.any())
    for name, update in chosen.items():
        new = f"{name}+{settings.recalibrate}"
        scorers[new] = _recalibrated(
            scorers[name], new, update, found.models[new], found.n, simulated
        )
        # Points that gave no risk now give this outcome's.
        about = (
            {}
            if scorers[name].gives_risk
            else {"predicts": f"'{outcome_column.header}'", "outcome": ""}
        )
        years = {"horizon_years": timed.horizon_years} if timed else {}
        scorers[new] = scorers[new].model_copy(update=about | years)
    notes = tuple(dict.fromkeys(cohort.notes))
    return Validated(
        cohort.name,
        outcome_column.header,
        simulated,
        found,
        scorers,
        tried,
        cohort.sorted_problems(),
        notes,
        None if timed else _untimed(cohort, settings),
    )


def _follow_up(cohort: Cohort, settings: ValidationSettings, ever: Floats) -> FollowUp | None:
    horizons = {scorer.horizon_years for scorer in settings.scorers if scorer.horizon_years}
    if len(horizons) > 1 and not settings.horizon_years:
        raise InputError("These predict for different numbers of years. Set --horizon-years.")
    years, timed = settings.horizon_years or next(iter(horizons), None), None
    if years or settings.followup_days:
        timed, _ = follow_up.of_cohort(
            cohort, ever, settings.followup_days, years, bool(settings.horizon_years)
        )
    if settings.recalibrate and (others := horizons - {timed and timed.horizon_years}):
        raise InputError(
            f"A risk for {max(others):g} years can be recalibrated only on outcomes at "
            f"{max(others):g} "
            "years. Name each woman's time with --followup-days, and set no other --horizon-years."
        )
    return timed


def _untimed(cohort: Cohort, settings: ValidationSettings) -> str | None:
    if any(scorer.horizon_years for scorer in settings.scorers) or follow_up.evident_columns(
        cohort
    ):
        return (
            "Follow-up time was not used. If any women left early, the share with the outcome is "
            "too low, and risks will seem too high. Use --followup-days."
        )
    return None


def predicted(scorer: Scorer, inputs: Sequence[Measured]) -> Predicted:
    given = scoring.predictions(scorer, inputs)
    return Predicted(given.rank, given.risk, in_points=scorer.gives_points)


def _read_inputs(
    cohort: Cohort, settings: ValidationSettings, outcome: Column
) -> tuple[dict[str, Scorer], dict[str, list[Measured]], list[Column | None]]:
    """Each scorer by name, its inputs, and the columns that are spoken for."""
    found: list[tuple[Scorer, list[Measured]]] = []
    used: list[Column | None] = []
    for scorer in settings.scorers:
        scoring.refuse_real_women(scorer, cohort.simulated)
        cohort.require(scorer.inputs)
        found.append((scorer, [cohort.measured(spec) for spec in scorer.inputs]))
        used += map(cohort.table.column, scorer.inputs)
    for option, headers in (("--risk", settings.risks), ("--points", settings.points)):
        for column in (cohort.headed(header, option) for header in headers):
            scorer = _column_as_scorer(column.header, outcome.header, option == "--points")
            found.append((scorer, [_read_predictions(cohort, column, scorer)]))
            used.append(column)
    if outcome in used:
        raise InputError(
            f"{cohort.where(outcome)} cannot be both the outcome and what predicts it."
        )
    scorers = {scorer.name: scorer for scorer, _ in found}
    if len(scorers) < len(found):
        raise InputError(
            "Two of the predictions have the same name. Give each once, or rename one."
        )
    return scorers, {scorer.name: inputs for scorer, inputs in found}, [outcome, *used]


def _column_as_scorer(header: str, outcome: str, in_points: bool) -> Scorer:
    as_points = (
        Encode(features=(Feature(column=0),)),
        Linear(gives="points", intercept=0, weights=np.ones(1), typical=np.zeros(1)),
    )
    return Scorer(
        name=header,
        title=f"The column '{header}'",
        predicts=outcome,
        source="predictions made elsewhere",
        origin="local",
        inputs=(points_input(header) if in_points else risk_input(header),),
        steps=as_points if in_points else (),
    )


def _read_predictions(cohort: Cohort, column: Column, scorer: Scorer) -> Measured:
    found = cohort.read(column, scorer.inputs[0])
    if len(found.objections) > _MOST_UNUSABLE * (found.known.sum() + len(found.objections)):
        remedy = "Risks run from 0 to 1. For percentages set --unit %; for a score use --points"
        example = max(found.objections.values(), key=lambda fault: fault.is_out_of_range).cause
        raise InputError(
            f"{cohort.where(column)}: {example}. "
            f"{'Points must be numbers' if scorer.gives_points else remedy}."
        )
    return found


def _chosen(name: str, tried: dict[Method, Update | str], method: Method) -> Update:
    if isinstance(update := tried[method], str):
        raise InputError(f"{name} cannot be recalibrated by {method}: {update}.")
    return update


def _recalibrated(
    scorer: Scorer, name: str, update: Update, held_out: Evaluation, rows: int, simulated: bool
) -> Scorer:
    # Recalibration mends a published score's level. It cannot mend a fitted model's leak.
    unfit = None if scorer.origin == "published" else scorer.unfit
    if held_out.auc.low <= 0.5:
        unfit = "it was not shown to rank women better than chance where it was recalibrated"
    return scorer.model_copy(
        update={
            "name": name,
            "title": f"{scorer.title}, recalibrated",
            "source": (
                f"{scorer.source}. Recalibrated on {rows:,} "
                f"{'simulated' if simulated else 'local'} rows"
            ),
            "origin": "simulated" if simulated else "local",
            "unfit": unfit,
            "held_out": {key: value for key, value in held_out.headline.items() if value},
            "steps": (*scorer.steps, Calibrate(map=update.map)),
        }
    )
