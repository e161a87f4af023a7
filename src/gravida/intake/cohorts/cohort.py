"""A table with a row for each woman, from which inputs and outcomes are read as needed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gravida.clinical.inputs import ID, YES, InputSpec
from gravida.clinical.measured import Measured
from gravida.clinical.pregnancies import SIMULATED_PREFIX
from gravida.clinical.problems import Fault, Problem
from gravida.clinical.quantities import split_unit
from gravida.errors import InputError
from gravida.intake import limits
from gravida.intake.cohorts.outcomes import read_outcomes
from gravida.intake.formats.grid import NoHeaderError
from gravida.intake.options import ReadOptions
from gravida.intake.parsers.ids import refuse_rounded_ids
from gravida.intake.parsers.values import YES_OR_NO, read_amounts, read_choices
from gravida.intake.placing.placement import IGNORE
from gravida.intake.readings import layouts
from gravida.intake.tables.columns import LETTER, Column, Mask, quoted
from gravida.intake.tables.footers import NO_ID
from gravida.intake.tables.headers import key, names_input, same_header, says
from gravida.intake.tables.opening import open_table
from gravida.intake.tables.table import SHIFTED, Layout, Source, Table, listed

_UNIT = ("unit", "units")


class Cohort:
    """A table with a row for each woman, opened so that its columns can be read as inputs.

    `specs` and `headers` are what will be asked for; they tell the header row from a title.
    `problems` and `notes` grow as columns are read. `derived` holds inputs made from other files.
    """

    def __init__(
        self,
        source: Source | Table,
        options: ReadOptions,
        specs: Sequence[InputSpec] = (),
        headers: Sequence[str] = (),
        with_readings: bool = False,
    ) -> None:
        options = options.for_another_file() if with_readings else options
        self.derived: dict[str, Measured] = {}
        more = layouts.NAMES if with_readings else ()
        table = (
            source
            if isinstance(source, Table)
            else open_cohort(source, options, specs, headers, more)
        )
        self.name, self.options, self.notes = table.name, options, list(table.notes)
        if not table.every_column:
            raise InputError(f"{self.name} has no columns. Export it again.")
        extra = table.not_records() | _footers(table) | _units_row(table)
        self.problems = [
            Problem(self.name, row, None, Fault("not_a_woman"))
            for row in table.rows[extra].tolist()
        ]
        self.table = table.take(~extra) if extra.any() else table
        if not len(self):
            raise InputError(f"{self.name} has no rows. Export it again.")
        self.id_column = self.table.column(ID)
        self.ids = self._ids()
        # So that results line up with a data frame whose empty rows were passed over.
        self.index: pd.Index[Any] = (
            source.index[self.table.rows - 1]
            if isinstance(source, pd.DataFrame)
            else pd.RangeIndex(len(self))
        )
        self._shifted = dict.fromkeys(np.flatnonzero(self.table.shifted).tolist(), SHIFTED)
        self.report(None, self._shifted)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def simulated(self) -> Mask:
        """Whether each row's id marks a simulated woman."""
        return np.array([id_.startswith(SIMULATED_PREFIX) for id_ in self.ids])

    @property
    def columns(self) -> list[Column]:
        """Every column with a header, except those that the user said to ignore."""
        named = [column for name, column in self.table.assigned if name != IGNORE]
        return [column for column in (*named, *self.table.columns) if column.header]

    def sorted_problems(self) -> tuple[Problem, ...]:
        """Return each problem once, by file and row, with this table's first."""
        return tuple(
            sorted(dict.fromkeys(self.problems), key=lambda p: (p.file != self.name, p.file, p.row))
        )

    def report(self, column: Column | None, faults: Mapping[int, Fault]) -> None:
        """Add a problem for each fault, which is keyed by its row's position in the cohort."""
        header = None if column is None else column.header
        count = len(self.problems) + len(faults)
        limits.refuse_over(limits.PROBLEMS, count, "unusable cells", self.name)
        self.problems += [
            Problem(self.name, int(self.table.rows[i]), header, fault, self.ids[i])
            for i, fault in faults.items()
        ]

    def where(self, column: Column) -> str:
        """Name the file and column, for the start of a message."""
        return f"{self.name}, column {quoted(column.header)}"

    def headed(self, header: str, option: str) -> Column:
        """Return the column whose header the user gave to a command-line option."""
        for match in (str.__eq__, same_header, lambda a, b: key(a) == key(b), _names):
            if found := [column for column in self.columns if match(column.header, header)]:
                break
        if len(found) == 1:
            return found[0]
        options = (option.removeprefix("--"),)
        if found:
            raise InputError(
                f"{self.name}: {listed(found)}",
                option_hint=f"could each be {option}. Rename one.",
                page_hint=f"could each be {quoted(header)}. Rename one.",
                options=options,
            )
        raise InputError(
            f"{self.name} has no column {quoted(header)} among {listed(self.columns)}.",
            option_hint=f"Check {option}.",
            options=options,
        )

    def require(self, specs: Iterable[InputSpec]) -> None:
        """Raise `InputError` unless each of these inputs has a column.

        A column that is plainly one input's cannot stand in for another.
        """
        specs = list(specs)
        claimed = {spec.header.casefold() for spec in specs} - {""}

        def is_borrowed(spec: InputSpec) -> bool:
            headers = {column.header.casefold() for column in self.table.all_named(spec)}
            return bool(headers & (claimed - {spec.header.casefold()}))

        if absent := [spec.name for spec in specs if not self.has(spec) or is_borrowed(spec)]:
            raise InputError(
                f"{self.name} has no column for {', '.join(absent)} among {listed(self.columns)}.",
                option_hint=f"Add what is missing, or name it with --column {absent[0]}=HEADER.",
                page_hint="Add what is missing, or say which column holds it.",
                options=("column",),
            )

    def has(self, spec: InputSpec) -> bool:
        """Return whether the input has a column, or can be derived or implied."""
        return bool(spec.name in self.derived or self.table.all_named(spec) or self._implying(spec))

    def measured(self, spec: InputSpec) -> Measured:
        """Find and read an input. Every value is missing if the table has no column for it."""
        if spec.name in self.derived:
            return replace(self.derived[spec.name], spec=spec)
        column = self.table.column(spec)
        if column is None:
            found = Measured.of(spec, np.full(len(self), np.nan))
        else:
            found = self.read(column, spec)
        for other in self.table.columns if spec.choices else ():
            if other is not column and says(other.header, spec.vague_synonyms):
                fallback = read_choices(other, spec, self.options.missing).given
                is_gap = ~found.known & ~found.unusable
                found = replace(found, given=np.where(is_gap, fallback, found.given))
        for other in self._implying(spec):
            found = self._with_implied(found, other)
        return found

    def _with_implied(self, found: Measured, other: Column) -> Measured:
        self.notes.append(f"{self.where(other)}: a yes counts as a yes to {found.spec.name}.")
        implied, yes = self.read(other, found.spec), list(found.spec.choices).index(YES)
        in_doubt = np.where(implied.unusable & (found.given != yes), np.nan, found.given)
        given = np.where(implied.given == yes, yes, in_doubt)
        return replace(found, given=given, objections={**implied.objections, **found.objections})

    def read(self, column: Column, spec: InputSpec, codes: Sequence[str] = ()) -> Measured:
        """Read a column as an input, and report its unusable cells. `codes` mean missing."""
        missing, where = (*self.options.missing, *codes), self.where(column)
        if spec.choices:
            found = read_choices(column, spec, missing)
        else:
            cells, units = self._unit_cells(column, spec), self.options.units
            found, inferred = read_amounts(column, spec, cells, units, missing, where)
            if inferred:
                self.notes.append(f"{where} states no unit; {inferred} was inferred.")
        self.report(column, self._unshifted(found.objections))
        given = np.where(self.table.shifted, np.nan, found.given)
        shifted = dict.fromkeys(self._shifted, Fault("value_in_shifted_row"))
        objections = {**found.objections, **shifted}
        floors = {row: x for row, x in found.floors.items() if not self.table.shifted[row]}
        return replace(found, given=given, objections=objections, floors=floors)

    def outcomes(self, column: Column, positive: Sequence[str]) -> NDArray[np.float64]:
        """Read a column as outcomes: 1, 0, or NaN where the outcome is not known."""
        found = read_outcomes(column, positive, self.options.missing, self.where(column))
        self.report(column, self._unshifted(found.objections))
        if not {text.casefold() for text in found.positive} <= set(YES_OR_NO[YES]):
            values = ", ".join(map(quoted, found.positive))
            self.notes.append(f"{self.where(column)}: {values} counts as having the outcome.")
        return np.where(self.table.shifted, np.nan, found.value)

    def _unshifted(self, objections: Mapping[int, Fault]) -> dict[int, Fault]:
        return {row: fault for row, fault in objections.items() if row not in self._shifted}

    def _implying(self, spec: InputSpec) -> list[Column]:
        return [column for column in self.table.columns if says(column.header, spec.implied_by)]

    def _unit_cells(self, column: Column, spec: InputSpec) -> Column | None:
        own = tuple(f"{name} {word}" for name in (column.header, spec.name) for word in _UNIT)
        if spec.quantity == "glucose" and (placed := self.table.assigned_to("unit")):
            return placed[0]
        for names in (own, (*_UNIT, "glucose unit") if spec.quantity == "glucose" else ()):
            for other in self.table.columns:
                # "Unit" may as well be the maternity unit.
                if (
                    says(other.header, names)
                    and other.map(lambda t: bool(split_unit(t)[1]), bool).any()
                ):
                    return other
        return None

    def _ids(self) -> list[str]:
        """A woman with no id is known by her row."""
        rows = self.table.rows.tolist()
        if self.id_column is None:
            return [f"row {row}" for row in rows]
        refuse_rounded_ids(self.id_column, self.name)
        ids = np.where(self.id_column.matches(NO_ID), "", self.id_column.map(str)).tolist()
        return [id_ or f"row {row}" for id_, row in zip(ids, rows, strict=True)]


def open_cohort(
    source: Source,
    options: ReadOptions,
    specs: Sequence[InputSpec],
    headers: Sequence[str] = (),
    other_names: Sequence[str] = (),
) -> Table:
    """Open a table with a row for each woman, and check the columns that the user named."""
    options.check_column_names([*(spec.name for spec in (ID, *specs)), *other_names])
    try:
        table = open_table(source, _layout(specs, headers), options)
    except NoHeaderError:
        # Any row of words will do, so that a message can say which columns there are.
        any_words = Layout("a header row", lambda text: text[:1].isalpha(), lambda _: True)
        table = open_table(source, any_words, options)
    options.check_all_found(table.found)
    return table


def _names(header: str, wanted: str) -> bool:
    return says(header, (wanted,))


def _layout(specs: Sequence[InputSpec], headers: Sequence[str]) -> Layout:
    def is_wanted(header: str) -> bool:
        return (
            says(header, tuple(headers))
            or any(names_input(header, spec) for spec in specs)
            or any(same_header(header, wanted) for wanted in headers)
        )

    wanted = ", ".join([*map(quoted, headers), *(spec.name for spec in specs)][:8])
    return Layout(
        f"a row for each woman, under headers such as {wanted}",
        lambda header: is_wanted(header) or names_input(header, ID),
        lambda found: (
            sum(map(is_wanted, found)) >= min(len(specs) + len(headers), 2)
            or (any(map(is_wanted, found)) and any(names_input(header, ID) for header in found))
        ),
        is_asked_about=True,
    )


def _footers(table: Table) -> Mask:
    """A sentence alone in the first column, such as "Printed by ward 4"."""
    columns = table.every_column
    alone = np.sum([~column.blank for column in columns], axis=0) == 1
    return np.asarray(alone & columns[0].matches(rf"{LETTER}.* .* ") & (len(columns) > 1))


def _units_row(table: Table) -> Mask:
    """A first row of nothing but units and dashes."""
    cells = [column[0].strip("-()[]") for column in table.every_column] if len(table) else []
    units = [split_unit(cell) for cell in cells if cell]
    is_units = bool(units) and all(unit and not rest for rest, unit in units)
    return np.asarray((np.arange(len(table)) == 0) & is_units)
