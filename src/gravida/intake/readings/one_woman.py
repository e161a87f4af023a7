"""Check that a file with no id column holds only one woman's readings."""

import re
from collections.abc import Sequence

import numpy as np

from gravida.errors import InputError
from gravida.intake.tables.columns import Column, quoted
from gravida.intake.tables.table import Table

_MAY_NAME_A_WOMAN = re.compile(
    r"(?i:(?<![a-z])(?:id|name|surname|patient|pt|mother|client|person|number|chi|urn|ref|who)"
    r"(?![a-z]))|(?<=[a-z])(?:ID|Id|Name|No)\b"
)
_DESCRIBES_A_READING = re.compile(
    r"insulin|dose|units$|medic|treat|carb|weight|ketone|week|gestation|day|time|food|meal|"
    r"source|device|meter|type|activity|exercise|steps|mood|symptom|flag|status|range|target|"
    r"\bbp\b|pressure|pulse|average|mean|total|note|comment|remark",
    re.IGNORECASE,
)
_LABELS_A_WOMAN = r"^(?:patient|pt|name|mother|mrn|id|hospital n|nhs n)"
_LABELS_A_PERIOD = r"week|page|cont|total|average|mean|\d{4}|^\d"


def refuse_several_women(table: Table, unread: Sequence[Column]) -> None:
    """Raise `InputError` if an unread column or a second title suggests several women."""
    for column in unread:
        if _may_be_ids(column):
            raise InputError(
                f"{table.name} has no id column, but {quoted(column.header)} may tell women apart.",
                option_hint=f'Use --column "id={column.header}", '
                f'or --column "ignore={column.header}" '
                "if the file is one woman's.",
                page_hint="Say that it is the id, or pass over it if the file is one woman's.",
                options=("column",),
            )
    if (row := _second_title(table)) is not None:
        raise InputError(
            f"{table.name}, row {row}: another woman's readings may start here. "
            "Add an id column, or save each woman's as a file of its own."
        )


def _may_be_ids(column: Column) -> bool:
    values = len(set(column.texts) - {""})
    groups_rows = column.header and values < len(column) and not column.blank.any()
    unexplained = groups_rows and not _DESCRIBES_A_READING.search(column.header)
    return values > 1 and bool(unexplained or _MAY_NAME_A_WOMAN.search(column.header))


def _second_title(table: Table) -> int | None:
    """The row of a title among the readings that is not the first one repeated."""
    if not table.columns:
        return None
    first = table.columns[0]
    above_header = np.append(table.header_again()[1:], False) & ~first.matches(_LABELS_A_PERIOD)
    for i in np.flatnonzero((above_header | first.matches(_LABELS_A_WOMAN))[:-1]):
        cells = {column[i] for column in table.columns} - {""}
        if len(cells) <= 2 and not cells <= table.heading:
            return int(table.rows[i])
    return None
