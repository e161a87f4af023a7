"""The steps by which any kind of table has its columns placed.

A person's answer comes first, then an answer that is remembered, a known heading, and a heading
whose words the cells bear out. Each kind of table then says which of the rest it must ask about.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from gravida.clinical.inputs import InputSpec
from gravida.intake.options import ReadOptions
from gravida.intake.placing.cells import Cells
from gravida.intake.placing.placement import IGNORE, Basis, Concern, Doubt, PlacedColumn, Placement
from gravida.intake.tables.columns import Column, Mask, shortened
from gravida.intake.tables.headers import key, mentions
from gravida.intake.tables.table import Table

_VALUES_KEPT = 40


@dataclass(frozen=True)
class Role:
    """Something that a column can hold. One with no `label` is not offered in a list.

    Besides the names in its `spec`, a heading suggests it if `words` is found there and `unless` is
    not, and the cells then have to pass `fits`. Of several, one with `preferred` in
    its heading wins. These three are regular expressions.
    """

    spec: InputSpec
    label: str
    words: str = ""
    fits: Callable[[Cells], bool] = lambda _: True
    unless: str = ""
    takes_several: bool = False
    preferred: str = ""

    @property
    def name(self) -> str:
        return self.spec.name

    def is_suggested_by(self, cells: Cells) -> bool:
        """Return whether a column's heading suggests this role, and its cells bear that out."""
        is_ruled_out = cells.says(self.unless) or mentions(cells.column.header, self.spec.unless)
        return cells.says(self.words) and not is_ruled_out and self.fits(cells)


class Placer:
    """One table's columns while they are being given roles. `kind` names the kind of table.

    A column that was set aside in an earlier file is looked at afresh if it `matters_now`.
    """

    def __init__(
        self,
        table: Table,
        kind: str,
        roles: Sequence[Role],
        options: ReadOptions,
        matters_now: Callable[[Cells], bool] = lambda _: False,
    ) -> None:
        self.table, self.kind, self.clinic = table, kind, options.clinic
        self.roles = {role.name: role for role in roles}
        is_record = cache(partial(_have_several_cells, table))
        self.columns = [Cells(column, is_record) for column in table.every_column]
        self._placed: dict[Cells, tuple[str, Basis]] = {}
        self._doubts: dict[Cells, Doubt] = {}
        self._examples: dict[Cells, Column] = {}
        self._harmless: set[Cells] = set()
        self._missing: list[str] = []
        counts = Counter(cells.column.header.casefold() for cells in self.columns)
        self._headings = {
            cells: header if header and counts[header.casefold()] == 1 else f"{header}#{position}"
            for cells in self.columns
            for header, position in [(cells.column.header, cells.column.position)]
        }
        self._take_answers(matters_now)

    def _take_answers(self, matters_now: Callable[[Cells], bool]) -> None:
        names = {key(name): name for name in (*self.roles, IGNORE)}
        answers = {column: names.get(key(name)) for name, column in self.table.assigned}
        for cells in self.columns:
            if name := answers.get(cells.column):
                self.place(cells, name, Basis.ANSWERED)
        if self.clinic is None:
            return
        headed = {self._headings[c].casefold(): c for c in self.columns if c.column.header}
        answered = {name for name, _ in self._placed.values()}
        for heading, name in self.clinic.recall(self.kind, frozenset(headed)).items():
            role = self.roles.get(name)
            is_open = role and (role.takes_several or name not in answered)
            is_open = is_open or (name == IGNORE and not matters_now(headed[heading]))
            if is_open and headed[heading] not in self._placed:
                self.place(headed[heading], name, Basis.REMEMBERED)

    @property
    def free(self) -> list[Cells]:
        """The columns that have no role, and about which nothing has been decided."""
        decided = {*self._placed, *self._doubts, *self._harmless}
        return [cells for cells in self.columns if cells not in decided]

    @property
    def unread(self) -> list[Cells]:
        """Those of the free columns that hold anything."""
        return [cells for cells in self.free if not cells.are_blank]

    def holding(self, *names: str) -> list[Cells]:
        """Return the columns that have any of these roles, in the file's order."""
        return [cells for cells in self.columns if self._placed.get(cells, ("",))[0] in names]

    def was_answered(self, cells: Cells) -> bool:
        """Return whether a person gave a column its role, now or in an earlier file."""
        return self._placed.get(cells, ("", None))[1] in (Basis.ANSWERED, Basis.REMEMBERED)

    def place(self, cells: Cells, name: str, basis: Basis = Basis.HEADING) -> None:
        self._placed[cells] = name, basis

    def free_again(self, cells: Cells) -> None:
        """Take back whatever was decided about a column."""
        self._placed.pop(cells, None)
        self._doubts.pop(cells, None)
        self._harmless.discard(cells)

    def pass_over(self, cells: Cells) -> None:
        """Leave a column unread, as it is known to hold nothing that is needed."""
        self._placed.pop(cells, None)
        self._harmless.add(cells)

    def doubt(
        self, cells: Cells, concern: Concern, *likely: str, where: Mask | None = None
    ) -> None:
        """Stop the table from being read until this column is placed or set aside.

        It is `likely` to have one of these roles. `where` marks the cells that are the reason.
        """
        self._placed.pop(cells, None)
        self._doubts[cells] = Doubt(concern, tuple(name for name in likely if name in self.roles))
        if where is not None and where.any():
            self._examples[cells] = cells.column.take(where)

    def require(self, name: str, *others: str) -> None:
        """Stop the table from being read unless a column has this role, or one of the others."""
        if not self.holding(name, *others):
            self._missing.append(name)

    def headed(self, spec: InputSpec) -> list[Cells]:
        """Return the free columns that have one of an input's names, or else a vague one."""
        free = {cells.column: cells for cells in self.free}
        named = replace(self.table, columns=tuple(free), assigned=()).all_named(spec)
        return [free[column] for column in named]

    def by_heading(self, *names: str) -> None:
        """Place the columns that have one of these roles' known names."""
        for role in self._open(names):
            named = self.headed(role.spec)
            named += [c for c in self.unread if c not in named and _is_preferred(c, role) and named]
            named = [cells for cells in named if not cells.are_blank] or named[:1]
            named = [cells for cells in named if cells.says(role.preferred)] or named
            for cells in named:
                if len(named) > 1 and not role.takes_several:
                    self.doubt(cells, Concern.AMBIGUOUS, role.name)
                else:
                    self.place(cells, role.name)

    def by_cells(self, *names: str) -> None:
        """Place the columns whose headings suggest one of these roles, if their cells agree."""
        for role in self._open(names):
            suggested = [cells for cells in self.unread if role.is_suggested_by(cells)]
            suggested = [cells for cells in suggested if cells.says(role.preferred)] or suggested
            for cells in suggested:
                if len(suggested) == 1 or role.takes_several:
                    self.place(cells, role.name, Basis.CELLS)
                elif self.clinic:
                    self.doubt(cells, Concern.AMBIGUOUS, role.name)

    def _open(self, names: Iterable[str]) -> Iterable[Role]:
        """Yield those of these roles that can take another column."""
        for role in (self.roles[name] for name in names if name in self.roles):
            is_doubted = any(doubt.likely == (role.name,) for doubt in self._doubts.values())
            if role.takes_several or not (is_doubted or self.holding(role.name)):
                yield role

    def settled(self) -> Table:
        """Return the table with every column assigned. Raise `InputError` if any is in doubt."""
        for role in (role for role in self.roles.values() if not role.takes_several):
            for cells in own if len(own := self.holding(role.name)) > 1 else ():
                self.doubt(cells, Concern.AMBIGUOUS, role.name)
        labels = {name: role.label for name, role in self.roles.items() if role.label}
        placed = tuple(map(self._described, self.columns))
        placement = Placement(self.table.name, self.kind, placed, labels, tuple(self._missing))
        if self.clinic:
            self.clinic.review(placement)
        if not placement.is_settled:
            raise placement.question()
        assigned = [
            (own.role or IGNORE, c.column) for own, c in zip(placed, self.columns, strict=True)
        ]
        notes = (*self.table.notes, *placement.notes())
        return replace(self.table, columns=(), assigned=tuple(assigned), notes=notes)

    def _described(self, cells: Cells) -> PlacedColumn:
        column = cells.column
        role, basis = self._placed.get(cells, (None, None))
        return PlacedColumn(
            column.position,
            column.header,
            self._headings[cells],
            tuple(
                dict.fromkeys(
                    _first_values(self._examples.get(cells, column)) + _first_values(column)
                )
            ),
            bool(column.blank.any()),
            role,
            basis,
            self._doubts.get(cells),
        )


def _is_preferred(cells: Cells, role: Role) -> bool:
    return cells.says(role.preferred) and role.is_suggested_by(cells)


def _have_several_cells(table: Table) -> Mask:
    """Mark the rows that show what a column holds. Headings and footers do not."""
    filled = np.zeros(len(table), np.int16)
    for column in table.every_column:
        filled += ~column.blank
    is_record = (filled > 1) & ~table.header_again()
    return is_record if is_record.any() else filled > 0


def _first_values(column: Column) -> tuple[str, ...]:
    texts = column.distinct[: _VALUES_KEPT + 1].to_pylist()
    return tuple(shortened(text) for text in texts if text)
