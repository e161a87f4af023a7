"""Account for an export's columns: those that the user named, the woman's id, and any others."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from gravida.clinical.inputs import GLUCOSE, ID
from gravida.clinical.units import UNITS, find_unit
from gravida.errors import InputError
from gravida.intake.options import IGNORE, ReadOptions
from gravida.intake.parsers.glucose import Holds, read_glucose
from gravida.intake.readings import layouts
from gravida.intake.tables.columns import Column, quoted
from gravida.intake.tables.headers import says
from gravida.intake.tables.table import Table

# The fields of a format that each of the user's names may stand for.
_FIELDS = {
    "date": ("date", "time"),
    "time": ("date", "time"),
    "glucose": ("value", "sensor", "scan", "meter"),
    "unit": ("unit",),
    "slot": ("tag",),
}


def without_ignored(table: Table, columns: Mapping[str, Column]) -> dict[str, Column]:
    """Return a format's columns, less those that the user has set aside."""
    ignored = [column for name, column in table.assigned if name == IGNORE]
    return {field: column for field, column in columns.items() if column not in ignored}


def check_named(
    form: str, table: Table, columns: Mapping[str, Column], options: ReadOptions
) -> Iterator[str]:
    """Refuse a column that the user has named as something that the format does not take it for.

    A saved mapping serves files of many kinds, so a column that it names yields a note instead.
    """
    for name, column in table.assigned:
        agrees = any(columns.get(field) is column for field in _FIELDS.get(name, ()))
        if agrees or name == ID.name or name not in layouts.NAMES:
            continue
        said = (
            f"{table.name} is read as {form}, in which {quoted(column.header)} is not the {name}."
        )
        if column.header not in options.may_be_absent or _holds_glucose(column, columns):
            raise InputError(
                said,
                option_hint=f'Leave out --column "{name}={column.header}".',
                page_hint="Leave that column as it was found.",
                options=("column",),
            )
        yield said


def refuse_other_glucose(form: str, table: Table, columns: Mapping[str, Column]) -> None:
    """Refuse a table with glucose values in a column that its format would not read."""
    for column in table.columns:
        if _holds_glucose(column, columns):
            raise InputError(
                f"{table.name} is read as {form}, which has no column {quoted(column.header)}. "
                "If it holds readings, move it to a file of its own, with their times.",
                option_hint=f'If not, use --column "ignore={column.header}".',
                page_hint="If not, have it passed over.",
                options=("column",),
            )


def _holds_glucose(column: Column, known: Mapping[str, Column]) -> bool:
    """Return whether a column that is not among the format's has plausible glucose values."""
    unit = find_unit(column.header)
    if column in known.values() or not (
        unit or says(column.header, (GLUCOSE.name, *GLUCOSE.synonyms))
    ):
        return False
    cells = read_glucose(column)
    plausible = [GLUCOSE.fits(cells.number, each) for each in ([unit] if unit else UNITS)]
    return bool(np.any(plausible) or np.isin(cells.holds, [Holds.HIGH, Holds.LOW]).any())


def woman_ids(table: Table, columns: Mapping[str, Column]) -> Column | None:
    """Return the column of women's ids that someone has added to an export, if there is one."""
    own = columns.get("record")
    if chosen := [column for name, column in table.assigned if name == ID.name]:
        if chosen[0] is own and len(table) > 1 and _share_distinct(own) == 1:
            raise InputError(
                f"{table.name}: {quoted(own.header)} numbers the device's records, and is no "
                "woman's id.",
                option_hint=f'Leave out --column "id={own.header}".',
                page_hint="Leave that column as it was found.",
                options=("column",),
            )
        return table.column(ID)
    bare = [column for column in table.columns if says(column.header, (ID.name,))]
    added = tuple(c for c in table.columns if c not in bare and c not in columns.values())
    if (named := replace(table, columns=added).column(ID)) is not None:
        return named
    return next((c for c in bare if not _numbers_records(c, c is own, table.name)), None)


def _numbers_records(column: Column, is_own: bool, name: str) -> bool:
    """Tell by its cells whether a column headed just "ID" numbers records. Raise if in doubt."""
    share = _share_distinct(column)
    if share == 1 or is_own == (share > 0.5):
        return share > 0.5
    raise InputError(
        f"{name}: {quoted(column.header)} may number the records, or tell women apart.",
        option_hint=f'Use --column "id={column.header}", or --column "ignore={column.header}" if '
        "the file is one woman's.",
        page_hint="Say that it is the id, or pass over it if the file is one woman's.",
        options=("column",),
    )


def _share_distinct(column: Column) -> float:
    filled = column.take(~column.blank)
    return len(filled.distinct) / len(filled) if len(filled) else 1
