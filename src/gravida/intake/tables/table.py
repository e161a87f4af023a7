"""Read any supported file or data frame as named columns of text. No other module does."""

import os
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from gravida.clinical.inputs import ID, InputSpec
from gravida.clinical.problems import Fault
from gravida.errors import InputError
from gravida.intake import limits
from gravida.intake.formats import excel, parquet
from gravida.intake.formats.csv import read_delimited
from gravida.intake.formats.grid import Grid, NoHeaderError
from gravida.intake.formats.sections import sections
from gravida.intake.options import ReadOptions
from gravida.intake.tables.columns import Column, Mask, Positions, quoted
from gravida.intake.tables.footers import headings_and_footers
from gravida.intake.tables.headers import (
    ROWS_SEARCHED,
    Header,
    Recogniser,
    find_header,
    is_data,
    key,
    likely_header,
    mentions,
    same_header,
    says,
)

Source = str | os.PathLike[str] | pd.DataFrame

FRAME_NAME = "data frame"
TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".xls", ".parquet")
NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")
SHIFTED = Fault("row_shifted")
_WORDY_ROWS_CHECKED = 1_000


@dataclass(frozen=True)
class Layout:
    """The test for a kind of table: which headers it recognises, and which together suffice.

    Every sheet that `is_one_of_several` is read. If `is_asked_about`, a table whose headers are
    all unknown is opened too, so that its user can say what they mean.
    """

    needs: str
    recognises: Recogniser
    suffices: Callable[[Sequence[str]], bool]
    is_one_of_several: Callable[[Sequence[str]], bool] = lambda _: False
    is_asked_about: bool = False


@dataclass(frozen=True)
class Table:
    """A table's columns, with the rows under its header that hold anything.

    `rows` are their numbers in the file. `assigned` holds the columns that the user named; `found`,
    the sheet and headers she named that this table has; `heading`, the cells in and above the
    header.
    """

    name: str
    columns: tuple[Column, ...]
    rows: Positions
    shifted: Mask
    assigned: tuple[tuple[str, Column], ...] = ()
    found: frozenset[str] = frozenset()
    heading: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def every_column(self) -> list[Column]:
        """The columns that have been assigned and the others, in the file's order."""
        named = [column for _, column in self.assigned]
        return sorted([*named, *self.columns], key=lambda column: column.position)

    def assigned_to(self, *names: str) -> list[Column]:
        """Return the columns that have been assigned to any of these names."""
        return [column for name, column in self.assigned if name in names]

    def take(self, keep: Mask | Positions) -> "Table":
        """Return the table with these rows only."""
        return replace(
            self,
            columns=tuple(column.take(keep) for column in self.columns),
            rows=self.rows[keep],
            shifted=self.shifted[keep],
            assigned=tuple((name, column.take(keep)) for name, column in self.assigned),
        )

    def all_named(self, spec: InputSpec) -> list[Column]:
        """Return the columns that best match an input: by the user's choice, else by header."""
        if chosen := [column for name, column in self.assigned if key(name) == key(spec.name)]:
            return chosen
        if exact := [c for c in self.columns if spec.header and same_header(c.header, spec.header)]:
            return exact
        columns = [c for c in self.columns if not mentions(c.header, spec.unless)]
        clear = [c for c in columns if says(c.header, (spec.name, *spec.synonyms))]
        return clear or [c for c in columns if says(c.header, spec.vague_synonyms)]

    def column(self, spec: InputSpec) -> Column | None:
        """Return an input's one column, or None. Raise `InputError` if several could be it."""
        matches = self.all_named(spec)
        matches = [column for column in matches if not column.blank.all()] or matches[:1]
        if len(matches) > 1:
            raise InputError(
                f"{self.name}: {listed(matches)} could each be the {spec.name}.",
                option_hint=f'Choose one with --column "{spec.name}={matches[-1].header}".',
                options=("column",),
            )
        return matches[0] if matches else None

    def unread(self, read: Iterable[Column | None]) -> list[Column]:
        """Return the columns that hold anything and are not among `read`."""
        taken = set(read)
        return [c for c in self.columns if c not in taken and not c.blank.all()]

    def header_again(self) -> Mask:
        """Mark the rows that repeat the header."""
        columns = self.every_column
        echoes = np.zeros(len(self), np.int16)
        for column in columns:
            if column.header:
                echoes += column.equals(column.header)
        return echoes >= min(2, len(columns))

    def not_records(self) -> Mask:
        """Mark the rows that are totals, headings, footers or the header again."""
        ids = next(iter(self.all_named(ID)), None)
        return self.header_again() | headings_and_footers(self.every_column, ids, len(self))


def listed(columns: Sequence[Column]) -> str:
    """Quote the first few columns' headers, for a message."""
    shown = ", ".join(quoted(column.header) for column in columns[:12])
    return shown + (", ..." if len(columns) > 12 else "")


def open_table(source: Source, layout: Layout, options: ReadOptions) -> Table:
    """Open a file or data frame that holds one table of this layout."""
    (table,) = open_tables(source, layout, options)
    return table


def open_tables(source: Source, layout: Layout, options: ReadOptions) -> list[Table]:
    """Open a file or data frame as tables: one, unless the layout spans several sheets."""
    if isinstance(source, pd.DataFrame):
        return [_assign(_named_table(FRAME_NAME, parquet.frame_columns(source)), options)]
    path = Path(source)
    try:
        return [_assign(table, options) for table in _read_file(path, layout, options)]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the file's name.") from None


def zipped_table(member: zipfile.Path, archive: str, layout: Layout, options: ReadOptions) -> Table:
    """Open a CSV file inside a zip archive as a table."""
    grid = read_delimited(member, options.encoding, layout.recognises)
    (table,) = _tables(f"{archive}, {member.name}", [grid], layout, options)
    return _assign(table, options)


def _read_file(path: Path, layout: Layout, options: ReadOptions) -> list[Table]:
    def recognises(header: str) -> bool:
        return _name_given(header, options) is not None or layout.recognises(header)

    def suffices(headers: Sequence[str]) -> bool:
        return layout.suffices([_name_given(header, options) or header for header in headers])

    known = replace(layout, recognises=recognises, suffices=suffices)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Name the files themselves.")
    limits.refuse_over(limits.FILE_BYTES, path.stat().st_size, "bytes", path.name)
    with path.open("rb") as file:
        signature = file.read(4)
    if not signature:
        raise InputError(f"{path.name} is empty. Export it again.")
    if signature == parquet.PARQUET_SIGNATURE:
        return [_named_table(path.name, parquet.read_parquet(path))]
    if signature in excel.SIGNATURES:
        grids: Iterable[Grid] = excel.read_workbook(path)
    else:
        grids = [read_delimited(path, options.encoding, recognises)]
    return _tables(path.name, grids, known, options)


def _tables(name: str, grids: Iterable[Grid], layout: Layout, options: ReadOptions) -> list[Table]:
    tables: dict[str | None, Table] = {}
    headless: dict[str | None, list[bool | None]] = {}
    unknown: list[str] = []
    guessed: dict[str | None, tuple[Grid, Header]] = {}
    for grid in (
        part for whole in grids for part in sections(whole, layout.is_one_of_several, name)
    ):
        filled = _filled_rows(grid.columns)
        top = _top(grid, filled)
        header, table = find_header(top, layout.recognises, layout.suffices), None
        if header:
            table = tables[grid.sheet] = _under_header(name, grid, filled, header, layout)
        if (likely := likely_header(top)) and _is_likelier(likely, header, layout):
            guessed[grid.sheet] = grid, likely
        # A row of data may pass for a header, by a tag such as "Fasting".
        is_headed = table is not None and not any(is_data(c.header) for c in table.columns)
        if not is_headed and len(filled):
            unknown = unknown or list(filter(None, likely.names if likely else ()))
            headless[grid.sheet] = _shape(grid.columns)
    if layout.is_asked_about and tables.keys() <= guessed.keys():
        for sheet, (grid, likely) in guessed.items():
            tables[sheet] = _under_header(name, grid, _filled_rows(grid.columns), likely, layout)
    tables = {sheet: table for sheet, table in tables.items() if len(table)} or tables
    if not tables:
        found = (
            f"knows none of its headers: {', '.join(map(quoted, unknown[:12]))}"
            if unknown
            else "found no header with rows under it"
        )
        raise NoHeaderError(
            f"{name}: Gravida {found}. The table needs {layout.needs}.",
            option_hint="Say what each header holds with --column NAME=HEADER.",
            options=("column",),
        )
    several = {
        s: t for s, t in tables.items() if layout.is_one_of_several([c.header for c in t.columns])
    }
    if several and not options.sheet:
        return [replace(t, name=f"{name}, {s}" if s else name) for s, t in several.items()]
    return [_choose_sheet(tables, headless, layout, options)]


def _is_likelier(likely: Header, recognised: Header | None, layout: Layout) -> bool:
    """Return whether a recognised row is only a title, or is data that has a meal tag."""
    if recognised is None:
        return True
    if likely.last_row < recognised.last_row:
        return any(map(is_data, recognised.names)) and not layout.suffices(recognised.names)
    is_wider = sum(map(bool, likely.names)) > sum(map(bool, recognised.names))
    return likely.last_row > recognised.last_row and is_wider


def _choose_sheet(
    tables: dict[str | None, Table],
    headless: dict[str | None, list[bool | None]],
    layout: Layout,
    options: ReadOptions,
) -> Table:
    whole = [t for t in tables.values() if layout.suffices([c.header for c in t.columns])]
    usable = {
        sheet: table
        for sheet, table in tables.items()
        if any(table is other or _resembles(table, other) for other in whole)
    } or tables
    for sheet, table in usable.items():
        if sheet and options.sheet and same_header(sheet, options.sheet):
            return replace(table, found=frozenset([options.sheet]))
    first, *others = usable.values()
    if others:
        sheets = ", ".join(quoted(str(sheet)) for sheet in usable)
        raise InputError(
            f"{first.name} has several tables: {sheets}.",
            option_hint="Choose one with --sheet.",
            options=("sheet",),
            choices=tuple(map(str, usable)),
        )
    for sheet, shape in headless.items():
        if sheet not in usable and _continues(shape, _shape(first.columns)):
            raise InputError(
                f"{first.name}: the sheet {quoted(str(sheet))} may be more of the same table.",
                option_hint="Give it the same header, or choose one with --sheet.",
                page_hint="Give it the same header, or choose one sheet.",
                options=("sheet",),
                choices=tuple(map(str, usable)),
            )
    if unread := ", ".join(quoted(str(s)) for s in {**tables, **headless} if s not in usable):
        return replace(first, notes=(f"{first.name}: sheets not read: {unread}.",))
    return first


def _shape(columns: Sequence[Column]) -> list[bool | None]:
    """Whether each is mostly numbers and dates. None if it is empty."""
    counts = [(int(c.matches(r"^\d").sum()), int((~c.blank).sum())) for c in columns]
    return [2 * numbers >= filled if filled else None for numbers, filled in counts]


def _continues(shape: Sequence[bool | None], other: Sequence[bool | None]) -> bool:
    pairs = [pair for pair in zip(shape, other, strict=False) if None not in pair]
    width = len(other) - other.count(None)
    is_as_wide = len(pairs) >= min(width, max(3, width - 1))
    return is_as_wide and pairs.count((True, True)) > 1 and all(a == b for a, b in pairs)


def _resembles(table: Table, other: Table) -> bool:
    """A sheet of the same kind, with a header or two spelt in some unknown way."""
    own, others = ({c.header.casefold() for c in t.columns} - {""} for t in (table, other))
    return 2 * len(own & others) + (len(own) == len(others)) > len(own)


def _name_given(header: str, options: ReadOptions) -> str | None:
    return next((name for name, given in options.columns if same_header(given, header)), None)


def _assign(table: Table, options: ReadOptions) -> Table:
    """Assign the columns that the user has named: by header, or by position, as in "#3"."""
    named = [
        (_name_given(f"#{c.position}", options) or _name_given(c.header, options), c)
        for c in table.columns
    ]
    own = [text for column in table.columns for text in (column.header, f"#{column.position}")]
    found = {given for _, given in options.columns for text in own if same_header(given, text)}
    return replace(
        table,
        columns=tuple(column for name, column in named if name is None),
        assigned=tuple((name, column) for name, column in named if name),
        found=table.found | found,
    )


def _filled_rows(columns: Sequence[Column]) -> Positions:
    """Rules such as "-----" and code fences are as empty as a blank line."""
    filled = np.zeros(len(columns[0]) if columns else 0, dtype=bool)
    for column in columns:
        if not filled.all():
            filled |= column.matches(r"[\pL\pN]") & ~column.matches("^```")
    return np.flatnonzero(filled)


def _named_table(name: str, columns: Sequence[Column]) -> Table:
    rows = _filled_rows(columns)
    numbered = (replace(c.take(rows), position=i) for i, c in enumerate(columns, 1))
    return Table(name, tuple(numbered), rows + 1, np.zeros(len(rows), bool))


def _top(grid: Grid, filled: Positions) -> list[list[str]]:
    return [[column[row] for column in grid.columns] for row in filled[:ROWS_SEARCHED]]


def _under_header(
    name: str, grid: Grid, filled: Positions, header: Header, layout: Layout
) -> Table:
    top, rows = _top(grid, filled[: header.last_row + 1]), filled[header.last_row + 1 :]
    columns = [
        replace(column.take(rows), header=text, position=position)
        for position, (column, text) in enumerate(zip(grid.columns, header.names, strict=True), 1)
    ]
    shifted = np.zeros(len(rows), dtype=bool)
    if grid.row_lengths is not None:
        named = max(position for position, text in enumerate(header.names, 1) if text)
        width = max(named, int(grid.row_lengths[filled[header.last_row]]))
        shifted = _shifted(columns, width, grid.row_lengths[rows] > width)
        shifted |= _spilt_into_notes(columns[:width])
        columns = _with_whole_note(columns, width)
    heading = frozenset(cell for row in top for cell in row)
    table = Table(name, tuple(columns), grid.rows_above + rows + 1, shifted, heading=heading)
    _refuse_second_header(table, top[header.last_row], layout)
    return table


def _refuse_second_header(table: Table, header: Sequence[str], layout: Layout) -> None:
    """Under another header, a column may hold another slot or another unit."""
    wordy = np.ones(len(table), dtype=bool)
    for column in table.columns:
        wordy &= ~column.matches(r"^\d[^\pL]*(?:T\d|$)")
        if not wordy.any():
            return
    for i in np.flatnonzero(wordy)[:_WORDY_ROWS_CHECKED]:
        row = [column[i] for column in table.columns]
        is_header = sum(map(layout.recognises, filter(None, row))) > 1 and layout.suffices(row)
        if is_header and not all(map(same_header, row, header)):
            raise InputError(
                f"{table.name}, row {table.rows[i]}: a second table starts here, with another "
                "header. Save each table as a file of its own."
            )


def _with_whole_note(columns: Sequence[Column], width: int) -> list[Column]:
    """Return the header's columns. If the last is a note, the cells past it are the rest of it."""
    *others, last = columns[:width]
    if len(columns) > width and says(last.header, NOTES):
        whole = reduce(Column.joined, columns[width:], last)
        last = replace(whole, header=last.header, position=last.position)
    return [*others, last]


def _spilt_into_notes(columns: Sequence[Column]) -> Mask:
    """An unquoted "5,9" makes no row too long where the cell after it was left off."""
    spilt = np.zeros(len(columns[0]), dtype=bool)
    for left, right in pairwise(columns):
        if not right.header or says(right.header, (*NOTES, "tag", "meal")):
            spilt |= right.matches(r"^\d$") & left.matches(r"^\d\d?$")
    return spilt


def _shifted(columns: Sequence[Column], width: int, too_long: Mask) -> Mask:
    """Long rows, but for those that a trailing separator or a comma in a last note explains."""
    suspect = np.zeros(len(too_long), dtype=bool)
    if not too_long.any():
        return suspect
    if not says(columns[width - 1].header, NOTES):
        for column in columns[width:]:
            suspect |= ~column.blank
    for left, right in pairwise(columns):
        suspect |= left.matches(r"^\d\d?$") & right.matches(r"^\d$")
        suspect |= left.matches(r"^\d$") & right.matches(r"^\d\d$")
    return suspect & too_long
