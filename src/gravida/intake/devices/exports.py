"""Pass an export's glucose rows to the ordinary reader of readings, and count the rest."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from gravida.clinical.inputs import ID
from gravida.clinical.problems import Fault, Problem
from gravida.errors import InputError
from gravida.intake import limits
from gravida.intake.devices.formats import Aside, Export, Record, TableFormat
from gravida.intake.options import ReadOptions
from gravida.intake.parsers.times import read_times
from gravida.intake.readings import layouts
from gravida.intake.readings.rows import TableOfReadings, read_columns
from gravida.intake.tables.columns import Column, Mask
from gravida.intake.tables.table import Table

_RECORDS_IN_A_PART = 110_000  # over a year of a sensor
_FAULTS = frozenset([Aside.ERROR, Aside.MORE_PAGES, Aside.UNKNOWN])


def from_table(
    form: TableFormat, table: Table, whose: str, options: ReadOptions, now: datetime
) -> TableOfReadings:
    """Read a table in a device's format. Refuse one that may join two women's exports."""
    # A workbook's own "Id" column numbers its records.
    ids = None if form.spans_sheets else table.column(ID)
    export = replace(form.export(table), id=ids)
    # Who and what an export is of stands in rows with no time, which come before its readings.
    is_reading = export.aside.blank & ~export.time.blank
    is_among = (is_reading.cumsum() > 0) & (is_reading[::-1].cumsum()[::-1] > 0)
    heads = is_among & export.time.blank & export.value.blank & (export.date or export.time).blank
    if ids is None and (again := table.header_again() | heads).any():
        raise InputError(
            f"{table.name}, row {table.rows[again.argmax()]}: a second export starts here, which "
            "may be another woman's. Give each as a file of its own."
        )
    return _read(
        form.name, export, replace(table, columns=(), assigned=()), Counter(), whose, options, now
    )


def from_records(
    form: str, records: Iterator[Record], name: str, whose: str, options: ReadOptions, now: datetime
) -> list[TableOfReadings]:
    """Read a JSON or XML export's records as readings, in parts.

    As text, the millions of records that an export may hold would fill a laptop's memory.
    """
    left_out: Counter[str] = Counter()

    def wanted() -> Iterator[Record]:
        for record in records:
            if record.aside == Aside.NOT_GLUCOSE:
                left_out[Aside.NOT_GLUCOSE] += 1
            else:
                yield record

    parts: list[TableOfReadings] = []
    kept = wanted()
    while (batch := list(islice(kept, _RECORDS_IN_A_PART))) or not parts:
        limits.refuse_over(
            limits.ROWS, len(parts) * _RECORDS_IN_A_PART + len(batch), "readings", name
        )
        columns = {
            field: Column.from_texts(map(attrgetter(field), batch)).cleaned()
            for field in Record._fields[1:]
        }
        ids, rows = columns.pop("id"), np.array([record.row for record in batch], int)
        batch.clear()
        export = Export(**columns, id=None if ids.blank.all() else ids, order=None)
        table = Table(
            f"{name}, from row {rows[0]}" if parts else name, (), rows, np.zeros(len(rows), bool)
        )
        parts.append(_read(form, export, table, left_out, whose, options, now))
        left_out.clear()
    return parts


def _read(
    form: str,
    export: Export,
    table: Table,
    left_out: Counter[str],
    whose: str,
    options: ReadOptions,
    now: datetime,
) -> TableOfReadings:
    # In a row that is out of line, nothing can be taken to say that it is no reading.
    aside = export.aside.where(~table.shifted, Column.repeating("", len(table)))
    left_out.update({why: int(aside.equals(why).sum()) for why in Aside if why not in _FAULTS})
    has_time = ~aside.equals(Aside.NOT_GLUCOSE)
    export, table, aside = _among(export, has_time), table.take(has_time), aside.take(has_time)
    options = replace(options, dates=None) if export.order else options
    times = read_times(export.date, export.time, options, table.name, likely=export.order)
    ids = export.id or Column.repeating(whose, len(table)).cleaned()

    own, blank = _among(export, aside.blank), Column.repeating("", int(aside.blank.sum()))
    columns = layouts.ReadingColumns(
        own.id,
        own.date,
        own.time,
        [own.value],
        unit=own.unit,
        kind=own.kind,
        device=own.device,
        own={layouts.OWN_TAG: own.tag or blank, layouts.OWN_SLOT: own.meaning or blank},
    )
    found = read_columns(
        table.take(aside.blank), columns, times.take(aside.blank), whose, options, now
    )

    faulty = np.flatnonzero(aside.map(_FAULTS.__contains__, bool))
    limits.refuse_over(limits.PROBLEMS, len(faulty), "unusable rows", table.name)
    problems = [
        Problem(
            table.name,
            int(table.rows[i]),
            None,
            Fault(aside[i]),
            ids[i] or None,
            times.at[i].item() if times.at[i] <= np.datetime64(now) else None,
            may_hide_risk=aside[i] != Aside.ERROR,
        )
        for i in faulty
    ]
    ate = aside.equals(Aside.MEAL) & times.timed
    counts = ", ".join(f"{why} ({count:,})" for why, count in left_out.items() if count)
    note = f"{table.name}: read as {form}." + f" Left out: {counts}." * bool(counts)
    return replace(
        found,
        problems=sorted([*found.problems, *problems], key=lambda problem: problem.row),
        notes=[note, *found.notes],
        meals=pd.DataFrame({"id": ids.take(ate).map(str), "time": times.at[ate]}),
    )


def _among(export: Export, rows: Mask) -> Export:
    if rows.all():
        return export
    columns: dict[str, Any] = {
        k: v.take(rows) for k, v in vars(export).items() if isinstance(v, Column)
    }
    return replace(export, **columns)
