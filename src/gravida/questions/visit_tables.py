"""A spreadsheet of one stage's visits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from numpy.typing import NDArray

from gravida.clinical.catalogue import postnatal
from gravida.clinical.inputs import ID, InputSpec
from gravida.clinical.problems import Fault, Problem
from gravida.clinical.quantities import Value
from gravida.errors import InputError
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.cohorts.lab_results import refuse_near_misses
from gravida.intake.options import ReadOptions
from gravida.intake.parsers.times import read_days
from gravida.intake.pregnancies import identity, pregnancy_columns
from gravida.intake.tables.columns import Column
from gravida.intake.tables.table import Source, listed
from gravida.questions.visits import FIELDS, LATER_TESTS, RESULTS, TESTS, Stage

_DAYS = {
    Stage.BOOKING: ("booking date", "booked on", "date of booking"),
    Stage.BIRTH: ("delivery date", "date of delivery", "delivered on", "ended on"),
}
ABOUT_HER = {name: pregnancy_columns.BY_NAME[name] for name in ("name", "phone", "due_date")}


@dataclass(frozen=True)
class VisitRow:
    """One visit as a spreadsheet gives it. `about_her` says who she is.

    Only a test is kept when its row cannot be read in full. Then `day` is None if the date could
    not be read, and `is_partial` is set if a result could not be.
    """

    id: str
    row: int
    stage: Stage
    day: date | None
    values: Mapping[str, Value]
    is_partial: bool
    about_her: Mapping[str, str | date]


@dataclass(frozen=True)
class VisitTable:
    """A cell that cannot be read is unknown, and half a result never reads as normal."""

    file: str
    stage: Stage
    rows: list[VisitRow]
    problems: list[Problem]
    notes: list[str]


def read_visits(
    source: Source, stage: Stage, options: ReadOptions, today: date, national_numbers: str
) -> VisitTable:
    """Read one stage's visits. `national_numbers` names the scheme that checks those."""
    when = InputSpec(
        "date", _DAYS.get(stage, ("test date", "date of test", "sample date", "collected"))
    )
    specs = {spec.name: _spelt_for(stage, spec) for spec in FIELDS[stage]}
    about = ABOUT_HER if stage is Stage.BOOKING else {}
    cohort = Cohort(
        source,
        options,
        [when, *specs.values(), *about.values(), *identity.SPECS],
    )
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
    about_her, identified = _about_her(cohort, stage, columns, days, today, national_numbers)
    read += identified
    if unread := [column for column in cohort.table.unread(read) if column.header]:
        cohort.notes.append(f"{cohort.name}: columns not read: {listed(unread)}.")

    # Without these, a row would say that all is well.
    vital = [measured[name].unusable for name in (*RESULTS, "action", "loss") if name in measured]
    is_undated = ~(days["date"] <= np.datetime64(today))
    is_partial = np.any([cohort.table.shifted, *vital], axis=0)
    is_unread = is_undated | is_partial
    rows = []
    for i, row in enumerate(cohort.table.rows.tolist()):
        values = {name: own.value_of(i) for name, own in measured.items() if own.known[i]}
        is_empty = stage in (*TESTS, Stage.ACTION) and not values.keys() & {*RESULTS, "action"}
        if cohort.ids[i] == f"row {row}" or (is_empty and not is_unread[i]):
            cohort.report(None, {i: Fault("visit_without_id_or_result")})
            continue
        if is_unread[i] and stage not in TESTS:
            continue
        day = None if is_undated[i] else days["date"][i].item()
        hers = about_her.get(i, {})
        rows.append(VisitRow(cohort.ids[i], row, stage, day, values, bool(is_partial[i]), hers))
    if not rows:
        raise InputError(
            f"{cohort.name} has no usable row. The first problem: {cohort.sorted_problems()[0]}"
        )
    return VisitTable(cohort.name, stage, rows, list(cohort.sorted_problems()), cohort.notes)


def _about_her(
    cohort: Cohort,
    stage: Stage,
    columns: Mapping[str, Column],
    days: Mapping[str, NDArray[np.datetime64]],
    today: date,
    national_numbers: str,
) -> tuple[dict[int, dict[str, str | date]], list[Column]]:
    """Return what each row says of who she is, and the further columns that this read."""
    dated = {name: columns[name] for name in days}
    identities = identity.read_identities(
        cohort.table, dated, cohort.options, today, national_numbers
    )
    for i, column, fault in identities.faults:
        # In a table of births, a recent date of birth is the baby's.
        if stage is not Stage.BIRTH or fault.code != "bad_date_of_birth":
            cohort.report(column, {i: fault})
    for name in (name for name in ABOUT_HER if name in columns):
        cells = days[name] if name in days else columns[name].map(str)
        for hers, cell in zip(identities.values, cells.tolist(), strict=True):
            hers |= {name: cell} if cell else {}
    return dict(enumerate(identities.values)), identities.columns


def _spelt_for(stage: Stage, spec: InputSpec) -> InputSpec:
    if stage not in LATER_TESTS or spec.name not in RESULTS:
        return spec
    return replace(
        spec, unless=("antenatal",), synonyms=(*spec.synonyms, *postnatal(spec).synonyms)
    )
