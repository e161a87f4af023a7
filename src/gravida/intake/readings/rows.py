"""One table's rows as readings. Every row that holds anything becomes a reading or a problem."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gravida.clinical.inputs import GLUCOSE, InputSpec
from gravida.clinical.problems import Problem
from gravida.clinical.readings import DTYPES, Censored, Kind, readings_table
from gravida.clinical.slots import AFTER_MEALS, SLOTS, Slot
from gravida.clinical.units import UNITS
from gravida.errors import InputError
from gravida.intake import limits
from gravida.intake.options import ReadOptions
from gravida.intake.parsers.glucose import (
    NO_UNIT,
    GlucoseCells,
    Holds,
    read_glucose,
    settle_units,
    units_in,
)
from gravida.intake.parsers.ids import refuse_rounded_ids
from gravida.intake.parsers.meal_tags import read_slots
from gravida.intake.parsers.numbers import missing_cells
from gravida.intake.parsers.times import Times, read_times
from gravida.intake.readings import layouts, traces
from gravida.intake.readings.layouts import ReadingColumns
from gravida.intake.tables.columns import Column, Mask, Positions, quoted
from gravida.intake.tables.table import SHIFTED, SHIFTED_REMEDY, Table, listed

_FEWEST_MINUTES = 15
_HOURS_AND_MINUTES = re.compile(r"(\d\d?) ?(?::|h[a-z]*) ?(\d\d?)(?::00| ?min[a-z]*)?")
# Not 0.0833, which is a spreadsheet's 2:00.
_SPAN = re.compile(r"(0|0[.,][57]5?|[1-9]\d*(?:[.,]\d+)?)(?! ?[ap]\.?m) ?(m?)[^\d:]*")
_AFTER_MEAL_CODES = [SLOTS.index(slot) for slot in AFTER_MEALS]


@dataclass(frozen=True)
class TableOfReadings:
    """`meals` has the id and time of each that was logged. `found` is as the table's."""

    readings: pd.DataFrame
    problems: list[Problem]
    notes: list[str]
    has_ids: bool
    found: frozenset[str]
    meals: pd.DataFrame | None = None


@dataclass(frozen=True)
class _Entries:
    """One for each reading-to-be: a long table's rows, or a diary's filled cells."""

    table: Table
    columns: ReadingColumns
    position: Positions
    id: Column
    text: Column
    header: Column
    tag: Column
    times: Times
    glucose: GlucoseCells

    def optional(self, column: Column | None) -> Column:
        if column is None:
            return Column.repeating("", len(self.position))
        return column.take(self.position)

    def own(self, spec: InputSpec) -> Column:
        """A column that only `gravida read` writes, or a device's format makes."""
        return self.optional(self.columns.own.get(spec))


@dataclass(frozen=True)
class _Fault:
    where: Mask
    column: Column | None
    cause: Callable[[int], str]
    remedy: str
    may_hide_risk: bool = True


def read_readings(table: Table, whose: str, options: ReadOptions, now: datetime) -> TableOfReadings:
    """`whose` is the id, if the table has none."""
    if not len(table):
        raise InputError(f"{table.name} has no rows. Export it again.")
    columns = layouts.reading_columns(table)
    times = read_times(columns.date, columns.time, options, table.name)
    return read_columns(table, columns, times, whose, options, now)


def read_columns(
    table: Table,
    columns: ReadingColumns,
    times: Times,
    whose: str,
    options: ReadOptions,
    now: datetime,
) -> TableOfReadings:
    entries = _entries(table, columns, times, whose)
    not_record = _not_records(entries)

    cells = entries.glucose
    usable = (cells.holds == Holds.NUMBER) & ~not_record & ~table.shifted[entries.position]
    unit_cells = entries.optional(columns.unit)
    stated = cells.unit
    for source in (unit_cells, entries.header):
        stated = np.where(stated == NO_UNIT, units_in(source), stated)
    unknown_unit = ~unit_cells.blank & (units_in(unit_cells) == NO_UNIT)
    numbers = np.where(usable & ~unknown_unit, cells.number, np.nan)
    unit, inferred = settle_units(numbers, stated, options.glucose_unit, table.name)

    faults = list(_faults(entries, not_record, unit, unknown_unit, now))
    problems, set_aside = _problems(entries, faults, not_record, now)

    readings, notes = _readings(entries, unit, np.flatnonzero(~set_aside))
    if inferred:
        notes.insert(0, f"no unit is stated; {inferred} was inferred from the values")
    if unread := [column for column in columns.unread if column.header and not columns.own]:
        notes.append(f"columns not read: {listed(unread)}")
    notes = [*table.notes, *(f"{table.name}: {note}." for note in notes)]
    return TableOfReadings(readings, problems, notes, columns.id is not None, table.found)


def _entries(table: Table, columns: ReadingColumns, times: Times, whose: str) -> _Entries:
    height, width = len(table), len(columns.values)
    limits.refuse_over(limits.ROWS, height * width, "readings", table.name)
    text = Column.stacked(columns.values)
    kept = np.flatnonzero(~text.blank) if columns.diary_tags else np.arange(height)
    which, position = np.divmod(kept, height or 1)
    text = text.take(kept)

    # One clock time cannot belong to each of a day's tests.
    timed = times.timed & (np.bincount(position, minlength=height) <= 1)
    at = np.where(timed, times.at, times.at.astype("datetime64[D]"))
    if (marked := columns.own.get(layouts.TIMED)) is not None:
        timed = marked.matches(layouts.YES)

    ids = columns.id or Column.repeating(whose, height).cleaned()
    refuse_rounded_ids(ids, table.name)
    if columns.diary_tags:
        tag = Column.from_texts(columns.diary_tags).take(which)
    else:
        tag = (columns.tag or Column.repeating("", height)).take(position)
    return _Entries(
        table,
        columns,
        position,
        ids.take(position),
        text,
        Column.from_texts(column.header for column in columns.values).take(which),
        tag,
        Times(at[position], timed[position], times.bad_clock[position]),
        _with_censored_column(read_glucose(text), columns, position),
    )


def _with_censored_column(
    cells: GlucoseCells, columns: ReadingColumns, position: Positions
) -> GlucoseCells:
    if (censored := columns.own.get(layouts.CENSORED)) is None:
        return cells
    off_scale = [censored.equals(side)[position] for side in (Censored.HIGH, Censored.LOW)]
    return replace(cells, holds=np.select(off_scale, [Holds.HIGH, Holds.LOW], cells.holds))


def _not_records(entries: _Entries) -> Mask:
    """Undated rows that are totals, repeated headers or a footer. They belong to no woman."""
    undated = np.isnat(entries.times.at)
    if not undated.any():
        return undated
    others = [entries.optional(c).blank for c in (entries.columns.date, entries.columns.time)]
    footer = np.logical_and.reduce([entries.text.blank, *others])
    footer &= entries.own(layouts.PROBLEM).blank
    return np.asarray(undated & (entries.table.not_records()[entries.position] | footer))


def _faults(
    entries: _Entries, not_record: Mask, unit: NDArray[np.int8], unknown_unit: Mask, now: datetime
) -> Iterator[_Fault]:
    """In order: a row is reported once, for the first that it has."""
    columns, text, holds = entries.columns, entries.text, entries.glucose.holds
    day_column, clock_column = columns.date or columns.time, columns.time or columns.date
    value_column = None if columns.diary_tags else columns.values[0]
    carried, unit_cells = entries.own(layouts.PROBLEM), entries.optional(columns.unit)

    def cell(column: Column | None, i: int) -> str:
        return quoted(column[entries.position[i]]) if column else ""

    def value(i: int) -> str:
        return f"the reading {quoted(text[i])}"

    def range_objection(i: int) -> str:
        objection = GLUCOSE.objection(entries.glucose.number[i], UNITS[unit[i]])
        is_bound = holds[i] != Holds.NUMBER
        return f"{quoted(text[i])} is not an exact value" if is_bound else str(objection)

    shifted = entries.table.shifted[entries.position]
    check = "Check it against her meter"
    yield _Fault(not_record, None, lambda _: "The row is not a reading", "Nothing to do", False)
    yield _Fault(~carried.blank, None, carried.__getitem__, "Correct the original file")
    yield _Fault(shifted, None, lambda _: SHIFTED, SHIFTED_REMEDY)
    yield _Fault(
        holds == Holds.NOT_TESTED,
        value_column,
        lambda i: f"{quoted(text[i])} is not a value",
        "Nothing to do if she did not test",
        may_hide_risk=False,
    )
    yield _Fault(holds == Holds.BLANK, value_column, lambda _: "The value is empty", check)
    yield _Fault(
        holds == Holds.UNREADABLE,
        value_column,
        lambda i: f"{quoted(text[i])} is not one glucose value",
        "Write one number, HI or LO",
    )
    yield _Fault(entries.id.blank, columns.id, lambda i: f"No id for {value(i)}", "Fill it in")
    yield _Fault(
        np.isnat(entries.times.at),
        day_column,
        lambda i: f"{cell(day_column, i)} is not a date, for {value(i)}",
        "Write it as 2025-03-11",
    )
    yield _Fault(
        entries.times.bad_clock,
        clock_column,
        lambda i: f"{cell(clock_column, i)} is not a time, for {value(i)}",
        "Write it as 07:30",
    )
    yield _Fault(
        entries.times.at > np.datetime64(now),
        day_column,
        lambda i: f"{cell(day_column, i)} is in the future, for {value(i)}",
        "Check her meter's clock, --dates and --timezone",
    )
    yield _Fault(
        unknown_unit,
        columns.unit,
        lambda i: f"{quoted(unit_cells[i])} is not a glucose unit, for {value(i)}",
        "Write mmol/L or mg/dL",
    )
    yield _Fault(entries.glucose.out_of_range(unit), value_column, range_objection, check)


def _problems(
    entries: _Entries, faults: list[_Fault], not_record: Mask, now: datetime
) -> tuple[list[Problem], Mask]:
    set_aside = np.logical_or.reduce([fault.where for fault in faults])
    limits.refuse_over(limits.PROBLEMS, set_aside.sum(), "unusable rows", entries.table.name)
    problems = []
    for i in np.flatnonzero(set_aside).tolist():
        fault = next(fault for fault in faults if fault.where[i])
        at: datetime | None = entries.times.at[i].item()
        in_diary_cell = entries.columns.diary_tags and not fault.column
        column = entries.header[i] if in_diary_cell else fault.column and fault.column.header
        problems.append(
            Problem(
                file=entries.table.name,
                row=int(entries.table.rows[entries.position[i]]),
                column=column or None,
                cause=fault.cause(i),
                remedy=fault.remedy,
                id=None if not_record[i] else entries.id[i] or None,
                time=at if at and at <= now else None,
                may_hide_risk=fault.may_hide_risk,
            )
        )
    return sorted(problems, key=lambda problem: problem.row), set_aside


def _readings(
    entries: _Entries, unit: NDArray[np.int8], kept: Positions
) -> tuple[pd.DataFrame, list[str]]:
    columns, holds = entries.columns, entries.glucose.holds[kept]
    at, timed, tag = entries.times.at[kept], entries.times.timed[kept], entries.tag.take(kept)
    meaning = entries.own(layouts.OWN_SLOT).take(kept) if columns.own else tag
    tag = entries.own(layouts.OWN_TAG).take(kept) if columns.own else tag
    ids, slots = entries.id.take(kept), read_slots(meaning, at, timed)
    kinds = {kind.value: code for code, kind in enumerate(Kind)}
    kind = entries.optional(columns.kind).map(lambda text: kinds.get(text.lower(), -1), np.int8)[
        kept
    ]
    devices = ids.joined(entries.optional(columns.device).take(kept)) if columns.device else ids
    if (
        in_trace := traces.by_their_pace(
            devices.codes, at, entries.glucose.number[kept], (kind < 0) & timed & meaning.blank
        )
    ).any():
        slots.notes.append(f"{in_trace.sum():,} readings minutes apart were taken for a sensor's")
    kind = np.where(in_trace, np.int8(kinds[Kind.SENSOR]), kind.clip(0))
    slots.codes[(kind == kinds[Kind.SENSOR]) & slots.inferred] = SLOTS.index(Slot.OTHER)
    inferred = slots.inferred | entries.own(layouts.SLOT_INFERRED).matches(layouts.YES)[kept]
    stated = entries.optional(columns.hours)
    hours = np.where(missing_cells(stated), 0, stated.map(_nearest_hour, np.int8))[kept]
    hours = np.maximum(hours, slots.hours_after_meal) * np.isin(slots.codes, _AFTER_MEAL_CODES)
    censored = np.select([holds == Holds.HIGH, holds == Holds.LOW], [np.int8(0), np.int8(1)], -1)
    coded = {"unit": unit[kept], "censored": censored, "kind": kind, "slot": slots.codes}
    frame = pd.DataFrame(
        {
            "id": _categorical(ids),
            "time": at,
            "timed": timed,
            "value": np.where(holds == Holds.NUMBER, entries.glucose.number[kept], np.nan),
            "tag": _categorical(tag),
            "slot_inferred": inferred,
            "hours_after_meal": hours,
            **{k: pd.Categorical.from_codes(v, dtype=DTYPES[k]) for k, v in coded.items()},
        }
    )
    return readings_table(frame), slots.notes


def _nearest_hour(text: str) -> int:
    """Of the two that have a target. In doubt it is the second, whose target is stricter."""
    text = text.lower().replace("one", "1")
    if both := _HOURS_AND_MINUTES.fullmatch(text):
        hours = int(both[1]) + int(both[2]) / 60
    elif span := _SPAN.fullmatch(text):
        number = float(span[1].replace(",", "."))
        hours = number / 60 if number >= _FEWEST_MINUTES or span[2] else number
    else:
        return 2
    return 0 if hours == 0 else 1 if hours < 1.5 else 2


def _categorical(column: Column) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(column.codes, pd.Index(column.texts, dtype=str))
