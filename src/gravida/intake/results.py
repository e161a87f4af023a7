"""The laboratory results that a set of criteria asks for."""

import re
from dataclasses import replace

from gravida.clinical.catalogue import known_inputs, postnatal
from gravida.clinical.diagnosis import WEEKS, Criteria
from gravida.clinical.inputs import InputSpec
from gravida.clinical.measured import Measured
from gravida.errors import InputError
from gravida.intake.cohorts import Cohort
from gravida.intake.columns import quoted
from gravida.intake.headers import mentions
from gravida.intake.tables import listed

# What an unread column may be, by its header. To pass over one could hide a high result.
_MAY_HOLD = {
    "fasting": r"fast",
    "two_hour": r"(?<!\d)(?:2|two)[\W_]*h|120",
    "hba1c": r"a1c",
}
_ABOUT_A_RESULT = ("date", "time", "unit", "flag", "comment", "note", "week")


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
    other_time = ("antenatal",) if criteria.postnatal else ("postnatal", "postpartum")
    is_labelled = any(spec.name != name for name, spec in specs.items())
    for name, spec in specs.items():
        if not cohort.has(spec) and name in _MAY_HOLD and not is_labelled:
            _refuse_near_miss(cohort, name, other_time)
    if WEEKS in specs and cohort.has(specs["hba1c"]) and not cohort.has(specs[WEEKS]):
        cohort.notes.append(
            f"{cohort.name} has no {WEEKS} column, so each HbA1c is taken to be from after "
            f"{criteria.hba1c_after_weeks:g} weeks."
        )
    if unread := cohort.table.unread([cohort.id_column, *map(cohort.table.column, specs.values())]):
        cohort.notes.append(f"{cohort.name}: columns not read: {listed(unread)}.")
    return {n: replace(cohort.measured(spec), spec=known_inputs()[n]) for n, spec in specs.items()}


def _chosen_specs(cohort: Cohort, criteria: Criteria) -> dict[str, InputSpec]:
    """Where any header says "postnatal", those that do not are antenatal results."""
    specs = {spec.name: spec for spec in result_specs(criteria)}
    labelled = {n: specs[f"postnatal_{n}"] for n in criteria.inputs if f"postnatal_{n}" in specs}
    if not any(map(cohort.has, labelled.values())):
        labelled = {}
    named = {name for name, _ in cohort.table.assigned}
    return {n: specs[n] if n in named else labelled.get(n, specs[n]) for n in criteria.inputs}


def _refuse_near_miss(cohort: Cohort, name: str, other_time: tuple[str, ...]) -> None:
    for column in cohort.table.columns:
        may_hold = re.search(_MAY_HOLD[name], column.header, re.IGNORECASE)
        if may_hold and not mentions(column.header, (*other_time, *_ABOUT_A_RESULT)):
            raise InputError(
                f"{cohort.name}: {quoted(column.header)} may be the {name} result. Use "
                f'--column "{name}={column.header}", or --column "ignore={column.header}".'
            )
