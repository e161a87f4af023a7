"""A cohort made ready for fitting: its outcome, its audited predictors and their matrix."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gravida.clinical.measured import Measured
from gravida.clinical.problems import Finding
from gravida.errors import InputError
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.cohorts.predictors import as_fitted, read_predictor
from gravida.intake.cohorts.variables import is_identifier
from gravida.intake.tables.columns import Column, quoted
from gravida.learners.hazards import FollowUp
from gravida.models.scoring import matrix
from gravida.models.steps import Encode, Feature
from gravida.questions.question import Question
from gravida.stats.arrays import Codes, Flags, Floats, among, mean
from gravida.stats.assessment import Sample
from gravida.stats.baseline import Variable
from gravida.stats.bootstrap import Resamples
from gravida.studies import audit, samples
from gravida.studies.settings import Settings
from gravida.studies.trials import Material

FEWEST_OF_EACH_OUTCOME = 10
MOST_PARAMETERS = 1_000


@dataclass(frozen=True)
class Outcome:
    """`values` are 1, 0 or NaN. `columns` are those that it came from, which cannot be predictors.

    `left_out` has, by reason, the rows of which the question is not asked at this `moment`. With
    `follow_up`, `values` are those at its horizon. `predicts` overrides the question's words.
    """

    values: Floats
    name: str
    definition: str
    columns: tuple[Column, ...] = ()
    left_out: Mapping[str, Flags] = field(default_factory=dict)
    years: Variable | None = None
    moment: str = ""
    findings: tuple[Finding, ...] = ()
    follow_up: FollowUp | None = None
    predicts: str = ""


@dataclass(frozen=True)
class Dataset:
    """`inputs` and `groups` cover every row; `features`, `had` and `women`, those `learnt`.

    A woman who left early is learnt from, but not `judged`.
    """

    cohort: Cohort
    outcome: Outcome
    inputs: tuple[Measured, ...]
    groups: Codes
    findings: tuple[Finding, ...] = ()
    leaks: tuple[audit.Leak, ...] = ()
    # Of the cross-validation, if the analyst has chosen.
    repeats: int | None = None

    @cached_property
    def asked(self) -> Flags:
        return np.asarray(
            ~np.any([np.zeros(len(self.groups), bool), *self.outcome.left_out.values()], axis=0)
        )

    @cached_property
    def later(self) -> Flags:
        """The latest year, held back if it and the rest both have enough women."""
        known, years = self.asked & ~np.isnan(self.outcome.values), self.outcome.years
        if years is None or np.isnan(years.values[known]).all():
            return np.zeros_like(known)
        latest = known & (years.values == np.nanmax(years.values[known]))
        earlier = known & ~np.isin(self.groups, self.groups[latest])
        counts = [
            (self.outcome.values[rows] == y).sum() for rows in (latest, earlier) for y in (0, 1)
        ]
        return np.asarray(
            latest & (min(counts) >= FEWEST_OF_EACH_OUTCOME and latest.sum() <= earlier.sum())
        )

    @cached_property
    def learnt(self) -> Flags:
        """Without the earlier pregnancies of the women held back."""
        timed = self.outcome.follow_up
        known = self.asked & ~np.isnan(timed.days if timed else self.outcome.values)
        return np.asarray(known & ~np.isin(self.groups, self.groups[self.later]))

    @cached_property
    def judged(self) -> Flags:
        return np.asarray(self.learnt & ~np.isnan(self.outcome.values))

    @cached_property
    def weights(self) -> Floats | None:
        """For every row, how many women it stands for."""
        timed = self.outcome.follow_up
        return timed.weights(self.encode(self.values)) if timed else None

    @property
    def prevalence(self) -> float:
        return mean(self.had, among(self.weights, self.learnt))

    @property
    def left_out(self) -> dict[str, int]:
        counts = {why: int(rows.sum()) for why, rows in self.outcome.left_out.items()}
        known = self.asked & ~np.isnan(self.outcome.values)
        counts["a later pregnancy of hers is held back"] = int(
            (known & ~self.learnt & ~self.later).sum()
        )
        return {why: count for why, count in counts.items() if count}

    @property
    def material(self) -> Material:
        others, timed = self.encode(self.values[~self.learnt]), self.outcome.follow_up
        follow_up = timed.take(self.learnt) if timed else None
        return Material(self.features, self.had, self.women, others=others, follow_up=follow_up)

    @property
    def resamples(self) -> Resamples:
        return Sample(self.outcome.values, self.groups).resamples(self.learnt)

    @cached_property
    def values(self) -> Floats:
        return matrix(self.inputs)

    @cached_property
    def encode(self) -> Encode:
        """A number as it is, and a category as an indicator for each level but its first."""
        features: list[Feature] = []
        for column, measured in enumerate(self.inputs):
            levels = range(1, len(measured.spec.choices))
            features += [Feature(column=column, codes=(c,)) for c in levels] or [
                Feature(column=column)
            ]
        return Encode(features=tuple(features))

    @cached_property
    def features(self) -> Floats:
        return self.encode(self.values[self.learnt])

    @cached_property
    def had(self) -> Flags:
        return np.asarray(self.outcome.values[self.learnt] == 1)

    @cached_property
    def women(self) -> Codes:
        return self.groups[self.learnt]

    @property
    def women_by_outcome(self) -> tuple[int, int]:
        """How many had it, on any row, and how many did not."""
        cases = len(np.unique(self.women[self.had]))
        return cases, len(np.unique(self.groups[self.judged])) - cases

    @property
    def is_enough(self) -> bool:
        return min(self.women_by_outcome) >= FEWEST_OF_EACH_OUTCOME


def read_dataset(
    cohort: Cohort, outcome: Outcome, question: Question, settings: Settings
) -> Dataset:
    known = ~np.isnan(outcome.values)
    samples.refuse_one_outcome(outcome.values, known, cohort.name)
    columns, findings = _candidate_columns(cohort, outcome, question, settings)
    women = samples.groups(cohort, settings.group)
    inputs = _read(cohort, columns, women, settings, findings)
    inputs = _mostly_known(inputs, question.most_missing, findings)
    groups, repeated = audit.repeated_rows(matrix(inputs), women)
    data = Dataset(cohort, outcome, tuple(inputs), groups, repeats=settings.repeats)
    parameters = len(data.encode.features)
    if not data.is_enough:
        raise InputError(
            f"{cohort.name} is too small to study: it needs at least {FEWEST_OF_EACH_OUTCOME} "
            "women who had the outcome, and as many who did not."
        )
    if parameters > MOST_PARAMETERS:
        raise InputError(
            f"{cohort.name} gives {parameters:,} parameters, past the limit of "
            f"{MOST_PARAMETERS:,}. "
            "Choose fewer with --predictor or --exclude."
        )
    small = audit.sample_size(parameters, data.prevalence, sum(data.women_by_outcome))
    learnt = np.where(data.learnt, outcome.values, np.nan)
    leaks = tuple(audit.leaks(inputs, learnt, groups))
    found = (
        *(leak.finding for leak in leaks),
        *audit.row_order(learnt, groups),
        *small,
        *outcome.findings,
        *repeated,
        *findings,
    )
    return replace(data, findings=found, leaks=leaks)


def _mostly_known(
    inputs: list[Measured], most_missing: float, findings: list[Finding]
) -> list[Measured]:
    kept = [measured for measured in inputs if 1 - measured.known.mean() <= most_missing] or inputs
    for header in (m.spec.header for m in inputs if m not in kept):
        message = f"{quoted(header)} is missing for over {most_missing:.0%}, and was left out."
        findings.append(Finding("unusable_column", header, message))
    return kept


def _candidate_columns(
    cohort: Cohort, outcome: Outcome, question: Question, settings: Settings
) -> tuple[list[Column], list[Finding]]:
    """The columns that the analyst lists, or else all that could fairly be known."""
    aside = [*outcome.columns, *(cohort.headed(header, "--exclude") for header in settings.exclude)]
    listed = [cohort.headed(header, "--predictor") for header in settings.predictor]
    group = cohort.headed(settings.group, "--group") if settings.group else None
    kept, findings = [], []
    for column in cohort.columns:
        if column in aside or (listed and column not in listed):
            continue
        name = quoted(column.header)
        if not listed and (column in [cohort.id_column, group] or is_identifier(column)):
            findings.append(audit.identifier(column, outcome.values))
        elif question.too_late.search(_described(column)):
            done = "was kept, as you listed it" if listed else "was left out. If it is, rename it"
            message = f"{name} seems not to be known {question.asked}, and {done}."
            findings.append(Finding("too_late", column.header, message))
            kept += [column] * bool(listed)
        else:
            kept.append(column)
    return kept, findings


def _described(column: Column) -> str:
    """ "Insulin" is a treatment where it holds yes and no, and else a blood level."""
    return column.header + " yes/no" * bool(column.matches("^(?:y|n|yes|no|[01]|)$").all())


def _read(
    cohort: Cohort, columns: list[Column], women: Codes, settings: Settings, findings: list[Finding]
) -> list[Measured]:
    categorical = [cohort.headed(header, "--categorical") for header in settings.categorical]
    real_zeros = [cohort.headed(header, "--keep-zeros") for header in settings.keep_zeros]
    headers = [column.header.casefold() for column in columns]
    inputs: dict[str, Measured] = {}
    for column in columns:
        if headers.count(column.header.casefold()) > 1:
            raise InputError(f"{cohort.name} has two columns {quoted(column.header)}. Rename one.")
        found = read_predictor(cohort, column, women, column in categorical, column in real_zeros)
        findings += found.findings
        if measured := found.measured:
            name = column.header if measured.spec.name in inputs else measured.spec.name
            inputs[name] = replace(measured, spec=replace(measured.spec, name=name))
    for name, derived in cohort.derived.items():
        values = derived.values[derived.known]
        if len(np.unique(values)) > 1:
            inputs[name] = replace(derived, spec=as_fitted(derived.spec, values))
    if not inputs:
        raise InputError(f"{cohort.name} has no column that can be a predictor.")
    repeats = audit.repeated_columns(list(inputs.values()))
    findings += repeats.values()
    return [measured for i, measured in enumerate(inputs.values()) if i not in repeats]
