"""What each of a table's columns was taken for, and what is still in doubt."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum

from gravida.errors import InputError
from gravida.intake.tables.columns import quoted

IGNORE = "ignore"
_NAMED = 12


class Basis(StrEnum):
    """Why a column has its role."""

    HEADING = "heading"
    CELLS = "cells"
    ANSWERED = "answered"
    REMEMBERED = "remembered"


class Concern(Enum):
    """Why a column cannot be passed over. Each value follows the column's name in a sentence."""

    AMBIGUOUS = "and others could each be the {role}"
    READINGS = "may hold readings"
    READINGS_TWICE = "may hold readings, so there are values under both it and another heading"
    WHICH_SIDE = "may be before or after the meal"
    WHICH_SLOT = "may say which readings are fasting, or are before or after a meal"
    RESULT = "may hold a glucose or HbA1c result"
    WHICH_TEST = (
        "may say what was measured, but never says glucose: write 'Glucose' in the rows that are "
        "blood glucose, or set it aside if all are"
    )
    TREATMENT = "names a treatment"
    TREATMENT_ELSEWHERE = "names a treatment, which only a caseload can record"
    RESULT_ELSEWHERE = "may hold a glucose or HbA1c result, which only tests or readings can record"
    OUTCOME = "may say how a pregnancy ended"
    WHICH_OUTCOME = "has codes that may mean either a loss or a live birth"
    WHICH_TARGET = "may be a target, and it is not clear which target"
    RISK_FACTOR = "may be a risk factor"
    WOMEN = "may tell women apart, and there is no id column"
    BETTER_NUMBER = "may be the hospital number"
    ROW_NUMBERS = "is different in every row, so it may number the rows and not the women"
    RECORD_NUMBERS = "numbers the device's records, and is no woman's id"
    NOT_IN_EXPORT = (
        "is no part of the device's export, and may hold readings: if so, move it to a file of its "
        "own, with their times"
    )
    NOT_NUMBERS = "is headed as an id, but seems to hold measurements or dates"
    NAMES = "holds names, and not hospital numbers"


@dataclass(frozen=True)
class Doubt:
    """A concern, with the roles that the column most likely has, if any."""

    concern: Concern
    likely: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.concern.value.format(role=" or ".join(self.likely))


@dataclass(frozen=True)
class PlacedColumn:
    """One column. It has no `role` if it is not read, and `IGNORE` if it was set aside.

    `heading` tells it from the table's other columns, and `values` are its first distinct cells.
    """

    position: int
    header: str
    heading: str
    values: tuple[str, ...]
    has_gaps: bool
    role: str | None
    basis: Basis | None
    doubt: Doubt | None

    @property
    def name(self) -> str:
        """How a message names it."""
        if self.heading == self.header:
            return quoted(self.header)
        return f"column {self.position} ({quoted(self.header) if self.header else 'no heading'})"

    @property
    def as_typed(self) -> str:
        """How a command names it: by position, where a shell or a twin would spoil its header."""
        is_plain = self.heading == self.header and not set(self.header) & set('"$`\\!%')
        return self.header if is_plain else f"#{self.position}"


@dataclass(frozen=True)
class Placement:
    """A table's columns. `roles` has a label for each role, and `missing` those that it lacks."""

    file: str
    kind: str
    columns: tuple[PlacedColumn, ...]
    roles: Mapping[str, str]
    missing: tuple[str, ...]

    @property
    def headings(self) -> frozenset[str]:
        """The headings by which a later file is known to be laid out like this one."""
        return frozenset(column.heading.casefold() for column in self.columns if column.header)

    @property
    def answers(self) -> dict[str, str]:
        """The roles that a person gave, now or earlier, to columns that have a header."""
        return {
            column.heading.casefold(): column.role
            for column in self.columns
            if column.header and column.role and column.basis in (Basis.ANSWERED, Basis.REMEMBERED)
        }

    @property
    def is_settled(self) -> bool:
        return not self.missing and not any(column.doubt for column in self.columns)

    def notes(self) -> list[str]:
        """Say which columns were placed by more than their headings, and which were not read."""
        notes = []
        for basis, how in [(Basis.CELLS, "by their cells"), (Basis.REMEMBERED, "as remembered")]:
            own = [column for column in self.columns if column.basis is basis]
            pairs = [f"{c.name} as {'set aside' if c.role == IGNORE else c.role}" for c in own]
            notes += [f"columns taken {how}: {', '.join(pairs)}"] * bool(pairs)
        unread = [column.name for column in self.columns if not column.role and column.values]
        notes += [f"columns not read: {', '.join(unread)}"] * bool(unread)
        return [f"{self.file}: {note}." for note in notes]

    def question(self) -> InputError:
        """Return the error that asks about every doubt at once."""
        doubted = [(column, column.doubt) for column in self.columns if column.doubt][:_NAMED]
        unplaced = [name for name in self.missing if all(name not in d.likely for _, d in doubted)]
        causes = [f"{column.name} {doubt}" for column, doubt in doubted]
        hints = [_remedy(column, doubt) for column, doubt in doubted]
        asked = ["Say what each marked column holds, or set it aside."] * bool(doubted)
        asked += [f"Say which column holds {self._lower(name)}." for name in unplaced]
        in_page = f"{'; '.join(causes)}." if causes else ""
        if self.missing:
            names = [column.name for column in self.columns if column.header or column.values]
            among = ", ".join(names[:_NAMED]) + ", ..." * (len(names) > _NAMED)
            causes.append(f"it has no {' or '.join(self.missing)} column among {among}")
            hints += [f"Name the {name} column with --column {name}=HEADER." for name in unplaced]
        return InputError(
            f"{self.file}:",
            option_hint=f"{'; '.join(causes)}. {' '.join(hints)}",
            page_hint=" ".join(filter(None, (in_page[:1].upper() + in_page[1:], *asked))),
            options=("column",),
        )

    def _lower(self, role: str) -> str:
        return self.roles[role][0].lower() + self.roles[role][1:]


def _remedy(column: PlacedColumn, doubt: Doubt) -> str:
    set_aside = f'--column "{IGNORE}={column.as_typed}"'
    if not doubt.likely:
        return f"To set {column.name} aside, use {set_aside}."
    if len(doubt.likely) > 1:
        placed = f'--column "NAME={column.as_typed}" with one of {", ".join(doubt.likely)}'
        return f"For {column.name}, use {placed}; or else {set_aside}."
    placed = f'--column "{doubt.likely[0]}={column.as_typed}"'
    return f"If {column.name} holds the {doubt.likely[0]}, use {placed}; if not, {set_aside}."
