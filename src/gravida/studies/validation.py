"""Whether scorers, or columns of predictions, hold on a cohort; and their recalibration."""

from collections.abc import Iterable, Sequence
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
from gravida.models.fingerprints import Fingerprint, Rows
from gravida.models.scorers import Scorer
from gravida.models.steps import Encode, Feature, Linear
from gravida.results.validation import Coverage, Validated
from gravida.stats.arrays import Flags, Floats
from gravida.stats.assessment import Sample, assess, judged_rows
from gravida.stats.evaluation import Predicted
from gravida.stats.recalibration import Method
from gravida.stats.updating import Update, updates
from gravida.studies import follow_up, samples
from gravida.studies.coverage import assessed_alone, comparable, rarer_outcome
from gravida.studies.recalibrated import recalibrated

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
    covered = {name: judged_rows(outcome, {name: p}) for name, p in predictions.items()}
    coverage = {n: _coverage(scorers[n], inputs[n], outcome, rows) for n, rows in covered.items()}
    compared = comparable(outcome, covered)
    common = judged_rows(outcome, {name: predictions[name] for name in compared})
    samples.refuse_one_outcome(outcome, common, cohort.where(outcome_column))
    scorers = {name: s for name, s in scorers.items() if rarer_outcome(outcome, covered[name])}
    predictions = {name: predictions[name] for name in scorers}

    def rows_of(name: str, chosen: Flags) -> Rows:
        return Rows.of(cohort.ids, scoring.matrix(inputs[name]), outcome, chosen)

    # A model's own rows may be few among all, and yet be most of those that it is compared on.
    looked_at = np.unique([~np.isnan(outcome), common], axis=0)
    shares = {n: _fitted_share(s, (rows_of(n, r) for r in looked_at)) for n, s in scorers.items()}

    own = {v.name: v for given in inputs.values() for v in map(samples.as_variable, given)}
    women = samples.groups(cohort, settings.group)
    sample = Sample(
        outcome,
        women,
        [*own.values(), *samples.other_variables(cohort, used)],
        samples.subgroups(cohort, settings.subgroups),
        samples.period(cohort, settings.period),
        settings.seed,
        weights,
    )
    tried = {name: _updates(sample, predictions[name], covered[name]) for name in scorers}
    chosen = {
        name: _chosen(name, tried[name], settings.recalibrate)
        for name in compared
        if settings.recalibrate
    }
    together = {name: predictions[name] for name in compared}
    for name, update in chosen.items():
        risk = np.full(len(outcome), np.nan)
        risk[covered[name]] = update.held_out
        given, new = predictions[name], f"{name}+{settings.recalibrate}"
        rank = given.rank if given.in_points else risk
        together[new] = predictions[new] = replace(given, risk=risk, rank=rank)
    found = assess(sample, together, list(combinations(compared, 2)))
    alone = assessed_alone(sample, predictions, found)

    simulated = bool(cohort.simulated.any())
    for name, update in chosen.items():
        new = f"{name}+{settings.recalibrate}"
        shares[new] = shares[name]
        scorers[new] = recalibrated(
            scorers[name],
            new,
            update,
            alone.get(new, found),
            Fingerprint.of(rows_of(name, covered[name]), women[covered[name]]),
            simulated=simulated,
            on_its_own_rows=bool(shares[name]),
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
        alone,
        coverage,
        shares,
    )


def _coverage(scorer: Scorer, inputs: Sequence[Measured], outcome: Floats, rows: Flags) -> Coverage:
    scored = scoring.predictions(scorer, inputs).scored
    unplaced = ~np.isnan(outcome) & ~rows
    return Coverage(int((rows & scored).sum()), int((rows & ~scored).sum()), int(unplaced.sum()))


def _fitted_share(scorer: Scorer, row_sets: Iterable[Rows]) -> float | None:
    """Return the largest share of any of the sets that the scorer was fitted to."""
    if not any(scorer.fits):
        return None
    return max(map(scorer.fitted_share, row_sets), key=lambda share: share or 0)


def _updates(sample: Sample, prediction: Predicted, rows: Flags) -> dict[Method, Update | str]:
    return updates(sample.outcome[rows] == 1, prediction.take(rows), sample.resamples(rows))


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
    """Return what a scorer is judged by, for each woman whom it can score or place in a band."""
    given = scoring.placements(scorer, inputs)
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
