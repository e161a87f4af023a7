"""A spreadsheet of one stage's visits."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from gravida.clinical.catalogue import postnatal
from gravida.clinical.inputs import ID, InputSpec
from gravida.clinical.measured import Measured
from gravida.clinical.problems import Problem
from gravida.errors import InputError
from gravida.intake import pregnancy_columns
from gravida.intake.cohorts import Cohort
from gravida.intake.options import ReadOptions
from gravida.intake.results import refuse_near_miss
from gravida.intake.tables import Source, listed
from gravida.intake.times import read_days
from gravida.questions.visits import FIELDS, LATER_TESTS, RESULTS, TESTS, Stage, Visit, as_text

_DAYS = {
    Stage.BOOKING: ("booking date", "booked on", "date of booking"),
    Stage.BIRTH: ("delivery date", "date of delivery", "delivered on", "ended on"),
}
_ABOUT_HER = {
    spec.name: spec
    for spec in pregnancy_columns.SPECS
    if spec.name in ("name", "phone", "due_date")
}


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
    """A row with any problem is left out whole, so that half a result cannot read as normal."""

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
    about = _ABOUT_HER if stage is Stage.BOOKING else {}
    cohort = Cohort(source, options, [when, *specs.values(), *about.values()])
    cohort.require([ID, when])
    if stage in TESTS:
        for name in (name for name in specs if name in RESULTS and not cohort.has(specs[name])):
            refuse_near_miss(cohort, name, stage in LATER_TESTS, is_labelled=False)
    columns = {
        s.name: c for s in (when, *about.values()) if (c := cohort.table.column(s)) is not None
    }
    dated = [name for name in ("date", "due_date") if name in columns]
    days = dict(
        zip(dated, read_days([columns[n] for n in dated], options, cohort.name), strict=True)
    )
    for name, own in days.items():
        is_bad = (
            ~(own <= np.datetime64(today))
            if name == "date"
            else np.isnat(own) & ~columns[name].blank
        )
        cohort.report(
            columns[name],
            dict.fromkeys(
                np.flatnonzero(is_bad).tolist(), "The date is unreadable or in the future"
            ),
            "Write it as 2025-03-11",
        )
    measured = {name: cohort.measured(spec) for name, spec in specs.items()}
    read = [cohort.id_column, *columns.values(), *map(cohort.table.column, specs.values())]
    if unread := [column for column in cohort.table.unread(read) if column.header]:
        cohort.notes.append(f"{cohort.name}: columns not read: {listed(unread)}.")

    rows, faulty = [], {problem.row for problem in cohort.problems}
    for i, row in enumerate(cohort.table.rows.tolist()):
        values = {name: _text(own, i) for name, own in measured.items() if own.known[i]}
        if row in faulty:
            continue
        if cohort.ids[i] == f"row {row}" or (stage in TESTS and not values.keys() & RESULTS):
            cohort.report(None, {i: "The row has no id, or no result"}, "Fill it in")
            continue
        name, phone = (columns[key][i] if key in columns else "" for key in ("name", "phone"))
        due = days["due_date"][i].item() if "due_date" in days else None
        rows.append(
            VisitRow(
                cohort.ids[i], row, Visit(stage, days["date"][i].item(), values), name, phone, due
            )
        )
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
