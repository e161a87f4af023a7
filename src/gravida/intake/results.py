"""The laboratory results that a set of criteria asks for."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gravida.clinical.catalogue import known_inputs, postnatal
from gravida.clinical.diagnosis import INCOMPLETE, NORMAL, WEEKS, Criteria, diagnoses
from gravida.clinical.inputs import InputSpec
from gravida.clinical.measured import Measured
from gravida.errors import InputError
from gravida.intake.cohorts import Cohort
from gravida.intake.columns import quoted
from gravida.intake.headers import mentions
from gravida.intake.numbers import read_numbers
from gravida.intake.tables import listed

# What an unread column may be, by its header. To pass over one could hide a high result.
_MAY_HOLD = {
    "fasting": r"fast|(?<![a-z])f(?:bs|pg|bg|g)(?![a-z])",
    "one_hour": r"(?<!\d)(?:1|one)[\W_]*h|(?<!\d)60\W*min",
    "three_hour": r"(?<!\d)(?:3|three)[\W_]*h|180",
    "two_hour": r"(?<!\d)(?:2|two)[\W_]*h|120",
    "hba1c": r"a1c",
}
_ABOUT_A_RESULT = ("date", "time")
_AFTER_BIRTH = ("postnatal", "postpartum", "after birth", "after delivery")


def result_specs(criteria: Criteria) -> list[InputSpec]:
    """Every input that the criteria could be read from."""
    specs = [known_inputs()[name] for name in criteria.inputs]
    if not criteria.postnatal:
        return specs
    plain = [replace(spec, unless=("antenatal",)) for spec in specs]
    return [*plain, *(postnatal(spec) for spec in specs if spec.name != WEEKS)]


def read_results(cohort: Cohort, criteria: Criteria) -> dict[str, Measured]:
    specs = _chosen_specs(cohort, criteria)
    if not any(cohort.has(specs[name]) for test in criteria.tests for name in test):
        cohort.require(specs[name] for name in criteria.tests[0])
    is_labelled = any(spec.name != name for name, spec in specs.items())
    for name, spec in specs.items():
        if not cohort.has(spec):
            refuse_near_miss(cohort, name, criteria.postnatal, is_labelled)
    results = {n: replace(cohort.measured(s), spec=known_inputs()[n]) for n, s in specs.items()}
    if WEEKS in specs and not cohort.has(specs[WEEKS]):
        results[WEEKS] = _weeks_by_header(cohort, specs["hba1c"])
    return results


def categories(cohort: Cohort, criteria: Criteria) -> list[str]:
    return [found.result for found in diagnoses(criteria, read_results(cohort, criteria))]


def as_outcome(cohort: Cohort, criteria: Criteria) -> NDArray[np.float64]:
    """Any result but a normal one counts. An incomplete test is unknown, not normal."""
    known = {NORMAL: 0, INCOMPLETE: np.nan}
    return np.array([known.get(result, 1) for result in categories(cohort, criteria)], float)


def _weeks_by_header(cohort: Cohort, hba1c: InputSpec) -> Measured:
    """For a table with no column of weeks."""
    column = cohort.table.column(hba1c)
    stated = column and re.search(r"(\d+)[ _-]*(?:weeks?|wks?|w\b)", column.header, re.IGNORECASE)
    if column and not stated:
        cohort.notes.append(
            f"{cohort.name} has no {WEEKS} column, so each HbA1c is taken to be late enough."
        )
    weeks = float(stated[1]) if stated else np.inf
    return Measured.of(known_inputs()[WEEKS], np.full(len(cohort), weeks))


def _chosen_specs(cohort: Cohort, criteria: Criteria) -> dict[str, InputSpec]:
    """Where any header says "postnatal", those that do not are antenatal results."""
    specs = {spec.name: spec for spec in result_specs(criteria)}
    labelled = {n: specs[f"postnatal_{n}"] for n in criteria.inputs if f"postnatal_{n}" in specs}
    if not any(map(cohort.has, labelled.values())):
        labelled = {}
    named = {name for name, _ in cohort.table.assigned}
    return {n: specs[n] if n in named else labelled.get(n, specs[n]) for n in criteria.inputs}


def refuse_near_miss(cohort: Cohort, name: str, after_birth: bool, is_labelled: bool) -> None:
    for column in cohort.table.columns if name in _MAY_HOLD else ():
        header, says_postnatal = column.header, mentions(column.header, _AFTER_BIRTH)
        if after_birth:
            in_period = says_postnatal if is_labelled else not mentions(header, ("antenatal",))
        else:
            in_period = not says_postnatal
        named = re.search(_MAY_HOLD[name], header, re.IGNORECASE) and in_period
        values = read_numbers(column).value if named else np.empty(0)
        if not mentions(header, _ABOUT_A_RESULT) and (values > 1).any():
            raise InputError(
                f"{cohort.name}: {quoted(header)} may be the {name} result. Use "
                f'--column "{name}={header}", or --column "ignore={header}".'
            )


def note_unread(cohort: Cohort, criteria: Criteria) -> None:
    read = map(cohort.table.column, _chosen_specs(cohort, criteria).values())
    if unread := cohort.table.unread([cohort.id_column, *read]):
        cohort.notes.append(f"{cohort.name}: columns not read: {listed(unread)}.")
