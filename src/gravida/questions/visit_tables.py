"""A spreadsheet of one stage's visits."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from gravida.clinical.catalogue import postnatal
from gravida.clinical.inputs import ID, InputSpec
from gravida.clinical.measured import Measured
from gravida.clinical.problems import Fault, Problem
from gravida.errors import InputError
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.cohorts.lab_results import refuse_near_misses
from gravida.intake.options import ReadOptions
from gravida.intake.parsers.times import read_days
from gravida.intake.pregnancies import pregnancy_columns
from gravida.intake.tables.table import Source, listed
from gravida.questions.visits import (
    DOUBT,
    FIELDS,
    LATER_TESTS,
    NO_DATE,
    RESULTS,
    TESTS,
    UNREAD,
    Stage,
    Visit,
    as_text,
)

_DAYS = {
    Stage.BOOKING: ("booking date", "booked on", "date of booking"),
    Stage.BIRTH: ("delivery date", "date of delivery", "delivered on", "ended on"),
}
ABOUT_HER = {name: pregnancy_columns.BY_NAME[name] for name in ("name", "phone", "due_date")}


@dataclass(frozen=True)
class VisitRow:
    """At booking, a row may also introduce her."""

    id: str
    row: int
    visit: Visit
    name: str = ""
    phone: str = ""
    due_date: date | None = None


@dataclass(frozen=True)
class VisitTable:
    """A cell that cannot be read is unknown, and half a result never reads as normal."""

    file: str
    stage: Stage
    rows: list[VisitRow]
    problems: list[Problem]
    notes: list[str]


def read_visits(source: Source, stage: Stage, options: ReadOptions, today: date) -> VisitTable:
    when = InputSpec(
        "date", _DAYS.get(stage, ("test date", "date of test", "sample date", "collected"))
    )
    specs = {spec.name: _spelt_for(stage, spec) for spec in FIELDS[stage]}
    about = ABOUT_HER if stage is Stage.BOOKING else {}
    cohort = Cohort(source, options, [when, *specs.values(), *about.values()])
    cohort.require([ID, when])
    if stage in TESTS:
        refuse_near_misses(cohort, specs, stage in LATER_TESTS, specs)
    columns = {
        s.name: c for s in (when, *about.values()) if (c := cohort.table.column(s)) is not None
    }
    dated = {name: column for name, column in columns.items() if name.endswith("date")}
    days = read_days(dated, options, cohort.name)
    for name, own in days.items():
        is_bad = (
            ~(own <= np.datetime64(today))
            if name == "date"
            else np.isnat(own) & ~columns[name].blank
        )
        faults = dict.fromkeys(np.flatnonzero(is_bad).tolist(), Fault("visit_bad_date"))
        cohort.report(columns[name], faults)
    measured = {name: cohort.measured(spec) for name, spec in specs.items()}
    read = [cohort.id_column, *columns.values(), *map(cohort.table.column, specs.values())]
    if unread := [column for column in cohort.table.unread(read) if column.header]:
        cohort.notes.append(f"{cohort.name}: columns not read: {listed(unread)}.")

    # Without these, a row would say that all is well.
    vital = [measured[name].unusable for name in (*RESULTS, "action", "loss") if name in measured]
    is_undated = ~(days["date"] <= np.datetime64(today))
    is_unread = np.any([is_undated, cohort.table.shifted, *vital], axis=0)
    rows = []
    for i, row in enumerate(cohort.table.rows.tolist()):
        values = {name: _text(own, i) for name, own in measured.items() if own.known[i]}
        is_empty = stage in (*TESTS, Stage.ACTION) and not values.keys() & {*RESULTS, "action"}
        if cohort.ids[i] == f"row {row}" or (is_empty and not is_unread[i]):
            cohort.report(None, {i: Fault("visit_without_id_or_result")})
            continue
        if is_unread[i] and stage not in TESTS:
            continue
        day = today if is_undated[i] else days["date"][i].item()
        values |= {DOUBT: NO_DATE} if is_undated[i] else {}
        visit = Visit(stage, day, values, UNREAD * bool(is_unread[i]))
        name, phone = (columns[key][i] if key in columns else "" for key in ("name", "phone"))
        due = days["due_date"][i].item() if "due_date" in days else None
        rows.append(VisitRow(cohort.ids[i], row, visit, name, phone, due))
    if not rows:
        raise InputError(
            f"{cohort.name} has no usable row. The first problem: {cohort.sorted_problems()[0]}"
        )
    return VisitTable(cohort.name, stage, rows, list(cohort.sorted_problems()), cohort.notes)


def _spelt_for(stage: Stage, spec: InputSpec) -> InputSpec:
    if stage not in LATER_TESTS or spec.name not in RESULTS:
        return spec
    return replace(
        spec, unless=("antenatal",), synonyms=(*spec.synonyms, *postnatal(spec).synonyms)
    )


def _text(measured: Measured, row: int) -> str:
    spec, given = measured.spec, measured.given[row]
    return (
        list(spec.choices)[int(given)]
        if spec.choices
        else as_text(spec, given, measured.unit_of(row))
    )
