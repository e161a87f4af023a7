"""At diagnosis, and a week later: will she need more than diet?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from gravida.clinical.inputs import InputSpec
from gravida.clinical.pregnancies import Treatment
from gravida.clinical.units import find_unit
from gravida.errors import InputError
from gravida.intake import layouts, pregnancy_columns
from gravida.intake.cohorts import Cohort
from gravida.intake.columns import quoted
from gravida.intake.ids import one_spelling
from gravida.intake.numbers import missing_cells
from gravida.intake.options import IGNORE
from gravida.intake.pregnancies import treatment_named
from gravida.intake.records import read_records
from gravida.intake.tables import Source
from gravida.intake.times import read_days
from gravida.questions import first_week
from gravida.questions.first_week import Days
from gravida.questions.question import Question
from gravida.stats.arrays import Flags, Floats

QUESTION = Question(
    name="medication",
    asked="before treatment is decided",
    day_one="barnes",
    too_late=re.compile(
        r"^(?!.*(?:prev|prior|history|pre[\W_]?preg|before)).*(?:treatment|medicat|metformin|glyburide|"
        r"glibenclamide|on[\W_]insulin|insulin[\W_](?:start|dose|therapy|use)|delivery|at[\W_]birth|"
        r"birth[\W_]?weight|post[\W_]?(?:natal|partum))",
        re.IGNORECASE,
    ),
    caution="A low risk is no reason to test or review her less often.",
)

_COLUMNS = {spec.name: spec for spec in pregnancy_columns.SPECS}
DIAGNOSED_ON, TREATMENT = _COLUMNS["diagnosed_on"], _COLUMNS["treatment"]
MEDICATED_ON = replace(
    _COLUMNS["treatment_since"],
    synonyms=(
        *_COLUMNS["treatment_since"].synonyms,
        "medicated on",
        "medication start",
        "medication start date",
    ),
)
YEAR = InputSpec("year", ("calendar year", "year of diagnosis", "diagnosis year"))
INPUTS = (DIAGNOSED_ON, TREATMENT, MEDICATED_ON, YEAR)


@dataclass(frozen=True)
class Course:
    """NaT where a date is not known. `medicated` is 1, 0 or NaN, by her treatment column."""

    diagnosed_on: Days
    medicated_on: Days
    medicated: Floats

    def medicated_by(self, day: int) -> Flags:
        return np.asarray(self.medicated_on <= self.diagnosed_on + day)


def read_course(cohort: Cohort) -> Course:
    unknown = np.full(len(cohort), np.datetime64("NaT", "D"))
    dated = {
        s.name: c for s in (DIAGNOSED_ON, MEDICATED_ON) if (c := cohort.table.column(s)) is not None
    }
    days = dict(
        zip(dated, read_days(list(dated.values()), cohort.options, cohort.name), strict=True)
    )
    for name, column in dated.items():
        bad = np.flatnonzero(np.isnat(days[name]) & ~missing_cells(column)).tolist()
        cohort.report(
            column, {i: f"{quoted(column[i])} is not a date" for i in bad}, "Write it as 2025-03-11"
        )
    medicated = np.full(len(cohort), np.nan)
    if (treatments := cohort.table.column(TREATMENT)) is not None:
        medicated = treatments.map(_is_medication, float)
    started = np.where(medicated == 0, unknown, days.get(MEDICATED_ON.name, unknown))
    return Course(days.get(DIAGNOSED_ON.name, unknown), started, medicated)


def _is_medication(text: str) -> float:
    treatment = treatment_named(text)
    return float(treatment is not Treatment.DIET) if isinstance(treatment, Treatment) else np.nan


def add_first_week(
    cohort: Cohort, course: Course, sources: Sequence[Source], now: datetime
) -> None:
    """Give the cohort its first-week inputs, but not to a woman whose week does not count."""
    cohort.require([DIAGNOSED_ON])
    own = tuple(pair for pair in cohort.options.columns if pair[0] in (*layouts.NAMES, IGNORE))
    options = replace(
        cohort.options, columns=own, units=tuple(filter(find_unit, cohort.options.units))
    )
    records = read_records(sources, None, options, now)
    cohort.problems += records.problems
    cohort.notes += records.notes
    with_readings = list(records.readings["id"].cat.categories)
    spelling = one_spelling(cohort.ids, preferred=with_readings)
    ids = [spelling[id_] for id_ in cohort.ids]
    if set(ids).isdisjoint(with_readings):
        raise InputError(
            f"No id in {cohort.name} has any readings. Check the id column of each file."
        )
    if strangers := len(set(with_readings) - set(ids)):
        cohort.notes.append(f"Ids with readings but no row in {cohort.name}: {strangers:,}.")
    reasons = {
        "her first week is not over": ~first_week.week_is_over(course.diagnosed_on, now),
        "her date of diagnosis is not known": np.isnat(course.diagnosed_on),
        "she began medication in her first week": course.medicated_by(first_week.DAYS),
    }
    objections = {i: why for why, rows in reasons.items() for i in np.flatnonzero(rows).tolist()}
    refused = np.any(list(reasons.values()), axis=0)
    for found in first_week.features(
        records.readings, ids, course.diagnosed_on, course.medicated_on, now
    ):
        given = np.where(refused, np.nan, found.given)
        cohort.derived[found.spec.name] = replace(found, given=given, objections=objections)
