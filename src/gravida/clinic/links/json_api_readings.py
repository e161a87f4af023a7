"""A program's JSON readings, through the same reader as a file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import pandas as pd
from ninja import Field, Schema

from gravida.clinic.imports import readings, staging
from gravida.clinic.ledger.writing import LONGEST_NUMBER, Proposal
from gravida.clinic.models import Channel, Clinic, Token
from gravida.clinical.inputs import GLUCOSE
from gravida.clinical.problems import Fault, Problem
from gravida.clinical.readings import merged, readings_table
from gravida.intake.readings import layouts
from gravida.intake.readings.records import Records
from gravida.intake.readings.tables import read_readings
from gravida.intake.tables.columns import Column, cell_fault
from gravida.intake.tables.table import open_table

NAME = "Sent by a program"
_PLACE = "The request"
_ISO_DATE = re.compile(r"\s*\d{4}-?\d\d-?\d\d")
_COLUMNS = ("id", "time", "value", "unit", "slot", "kind", "hours_after_meal")


class SentReading(Schema):
    id: Annotated[str, Field(description="Her hospital number", max_length=LONGEST_NUMBER)]
    time: Annotated[str, Field(description="ISO 8601: local, with an offset, or a date alone")]
    value: Annotated[float | str, Field(description="A number, HI or LO")]
    unit: Literal["mmol/L", "mg/dL"]
    slot: Annotated[str, Field(description="Such as fasting, after_lunch or before meal")] = ""
    kind: Literal["meter", "scan", "sensor"] = "meter"
    hours_after_meal: Literal[1, 2] | None = None
    external_id: Annotated[
        str,
        Field(description="Your id for it. Sent again, it replaces the first", max_length=200),
    ] = ""
    withdrawn: Annotated[bool, Field(description="Takes back the one with this external_id")] = (
        False
    )


class Withdrawal(Schema):
    id: Annotated[str, Field(description="Her hospital number", max_length=LONGEST_NUMBER)]
    external_id: Annotated[str, Field(min_length=1, max_length=200)]
    withdrawn: Literal[True]


class _Row(NamedTuple):
    row: int
    number: str
    external_id: str
    reading: SentReading


def proposal(sent: Sequence[Withdrawal | SentReading], token: Token, clinic: Clinic) -> Proposal:
    """Return the submission for a request. Each program's own ids are kept apart from others'."""
    numbers = Column.from_texts([reading.id for reading in sent]).cleaned().map(str).tolist()
    withdrawn: dict[str, list[str]] = defaultdict(list)
    rows, problems = [], []
    for row, (number, reading) in enumerate(zip(numbers, sent, strict=True), 1):
        external_id = reading.external_id and f"{token.name}: {reading.external_id}".replace(
            "\0", ""
        )
        if fault := _fault(reading):
            problems.append(Problem(_PLACE, row, None, fault, number or None))
        elif isinstance(reading, Withdrawal) or reading.withdrawn:
            withdrawn[number].append(external_id)
        else:
            # Sent after its withdrawal, it is a replacement.
            if external_id in withdrawn.get(number, ()):
                withdrawn[number] = [name for name in withdrawn[number] if name != external_id]
            rows.append(_Row(row, number, external_id, reading))
    records = _records(rows, clinic)
    problems = sorted([*problems, *records.problems], key=lambda problem: problem.row)
    parsed = readings.parsed(replace(records, problems=tuple(problems)), NAME)
    return parsed.proposal(
        channel=Channel.PROGRAM, withdrawn={number: own for number, own in withdrawn.items() if own}
    )


def _fault(reading: Withdrawal | SentReading) -> Fault | None:
    """Return what is wrong with a row, where the reader would refuse a whole file for it."""
    if isinstance(reading, Withdrawal) or reading.withdrawn:
        return (
            None if reading.external_id and reading.id.strip() else Fault("withdrawal_without_id")
        )
    if not _ISO_DATE.match(reading.time):
        return cell_fault("time_not_iso", reading.time)
    with suppress(ValueError):
        value = float(str(reading.value).replace(",", "."))
        if GLUCOSE.other_unit_that_fits(value, reading.unit):
            return GLUCOSE.fault(value, reading.unit)
    return None


def _records(rows: Sequence[_Row], clinic: Clinic) -> Records:
    """Read rows as a table would be read, and keep each one's `external_id`."""
    if not rows:
        return Records(readings_table(pd.DataFrame(columns=[*_COLUMNS[:5]])), 0, (), ())
    # The reader keeps only the columns that it knows, so a row with an id goes under an alias.
    aliases = {f"#{row.row}#": row for row in rows if row.external_id and row.number}
    table = pd.DataFrame([vars(row.reading) for row in rows], columns=list(_COLUMNS), dtype=object)
    table["id"] = [f"#{row.row}#" if f"#{row.row}#" in aliases else row.number for row in rows]
    table = table.where(table.notna(), "").astype(str)
    # Not through `read_records`, which refuses a file that has no usable row.
    options = staging.options_for(clinic)
    records = read_readings(open_table(table, layouts.LAYOUT, options), "", options, clinic.now())

    def number(id_: str) -> str:
        return aliases[id_].number if id_ in aliases else id_

    distinct = merged([records.readings])
    ids = distinct["id"]
    return Records(
        distinct.assign(
            id=ids.map(number).astype(str).astype("category"),
            external_id=ids.map(
                lambda id_: aliases[id_].external_id if id_ in aliases else ""
            ).astype(str),
        ),
        0,
        tuple(
            replace(p, file=_PLACE, id=p.id and number(p.id), row=p.row and rows[p.row - 1].row)
            for p in records.problems
        ),
        (),
    )
