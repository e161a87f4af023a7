"""Split a grid in which a device has written several tables, one under another."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from gravida.errors import InputError
from gravida.intake.formats.grid import Grid
from gravida.intake.tables.columns import Mask
from gravida.intake.tables.headers import ROWS_SEARCHED, is_data

_FEWEST_HEADERS = 3
_WORDY_ROWS_CHECKED = 1_000


def sections(grid: Grid, is_section: Callable[[Sequence[str]], bool], name: str) -> list[Grid]:
    """Return a grid for each table. `is_section` tests for the header of one of several.

    A grid with no such header near its top is returned whole. A header that is repeated or unknown
    raises `InputError`, since its rows may be another woman's, or readings that would be lost.
    """

    def cells(row: int) -> tuple[str, ...]:
        return tuple(column[row] for column in grid.columns)

    height = len(grid.columns[0]) if grid.columns else 0
    top = (r for r in range(min(height, ROWS_SEARCHED)) if not any(map(is_data, cells(r))))
    first = next((row for row in top if is_section(cells(row))), None)
    if first is None:
        return [grid]
    # Every record has a date, and no header or title starts a cell with a digit.
    is_record = np.logical_or.reduce([column.matches(r"^\d") for column in grid.columns])
    is_empty = np.logical_and.reduce([column.blank for column in grid.columns])
    rows = first + np.flatnonzero(~is_empty[first:])
    _refuse_table_above(grid, is_record[:first], name)
    starts, seen, title = [0], {cells(first)}, None
    for place in np.flatnonzero(~is_record[rows])[1:_WORDY_ROWS_CHECKED]:
        row = int(rows[place])
        title = row if title is None else title
        heads_records = place + 1 < len(rows) and is_record[rows[place + 1]]
        if is_section(header := cells(row)):
            if header in seen:
                raise InputError(
                    f"{name}, row {row + 1}: a second export starts here, which may be another "
                    "woman's. Give each as a file of its own."
                )
            seen.add(header)
            starts.append(title)
            title = None
        elif heads_records and sum(map(bool, header)) >= _FEWEST_HEADERS:
            raise _unknown_table(name, row)
        elif heads_records:
            title = None
    if len(starts) == 1:
        return [grid]
    return [_part(grid, start, end) for start, end in pairwise([*starts, height])]


def _refuse_table_above(grid: Grid, is_record: Mask, name: str) -> None:
    """Refuse a header with a record under it, among the rows that should be only a title."""
    widths = np.sum([~column.blank[: len(is_record)] for column in grid.columns], axis=0)
    is_wide = widths > _FEWEST_HEADERS
    if (is_header := (is_wide & ~is_record)[:-1] & (is_wide & is_record)[1:]).any():
        raise _unknown_table(name, int(is_header.argmax()))


def _unknown_table(name: str, row: int) -> InputError:
    return InputError(
        f"{name}, row {row + 1}: a table starts here that is not known. Remove it from the file, "
        "and give it as a file of its own if it holds readings."
    )


def _part(grid: Grid, start: int, end: int) -> Grid:
    rows = slice(start, end)
    return Grid(
        tuple(column.take(rows) for column in grid.columns),
        ", ".join(filter(None, [grid.sheet, f"from row {start + 1}"])),
        None if grid.row_lengths is None else grid.row_lengths[rows],
        rows_above=start,
    )
