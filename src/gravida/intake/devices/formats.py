"""The types with which a device's format is declared, and helpers for converting its rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from gravida.clinical.inputs import GLUCOSE
from gravida.clinical.units import Limit, Unit, find_unit
from gravida.intake.options import DateOrder
from gravida.intake.parsers.glucose import read_glucose
from gravida.intake.tables.columns import Column, Mask
from gravida.intake.tables.headers import says
from gravida.intake.tables.table import Table

HIGH, LOW = "HI", "LO"
BEFORE, AFTER, FASTING, BEDTIME = "before meal", "after meal", "fasting", "bedtime"
# Less is a snack, or treatment for a low.
SMALLEST_MEAL_GRAMS = 20


class Aside(StrEnum):
    """The reasons why a row is not a reading. The last three are also faults' codes."""

    NOT_GLUCOSE = "not glucose"
    MEAL = "meals"
    CONTROL = "control tests"
    WITHDRAWN = "withdrawn"
    ERROR = "device_error_code"
    MORE_PAGES = "export_has_more_pages"
    UNKNOWN = "unknown_record_type"


@dataclass(frozen=True)
class Export:
    """A format's rows as text. `tag` is as the file has it, and `meaning` in Gravida's words.

    The value's header may hold the unit. `order` is that of the dates, where the format settles it.
    `device` tells a meter's values from a sensor's where `kind` does not, and is not kept.
    """

    time: Column
    value: Column
    aside: Column
    date: Column | None = None
    unit: Column | None = None
    kind: Column | None = None
    tag: Column | None = None
    meaning: Column | None = None
    id: Column | None = None
    device: Column | None = None
    order: DateOrder | None = None


class Record(NamedTuple):
    """One row of an `Export`. `row` is its line, or its place in a list."""

    row: int
    time: str = ""
    value: str = ""
    unit: str = ""
    kind: str = ""
    tag: str = ""
    meaning: str = ""
    id: str = ""
    aside: str = ""
    device: str = ""


class Element(NamedTuple):
    """The start tag of an XML element, with its line and its parent's name."""

    line: int
    parent: str
    name: str
    attributes: dict[str, str]


Fields = Mapping[str, Column]


@dataclass(frozen=True)
class TableFormat:
    """A device's CSV or workbook format: its headers, and how to convert its rows.

    `needs` and `may_have` give each field's headers, in every language. `convert` is given every
    field, blank where it is absent, and the cells above the header.
    """

    name: str
    needs: Mapping[str, tuple[str, ...]]
    may_have: Mapping[str, tuple[str, ...]]
    convert: Callable[[Fields, frozenset[str]], Export]
    spans_sheets: bool = False

    def recognises(self, header: str) -> bool:
        """Return whether a header is one of this format's."""
        return any(says(header, names) for names in (*self.needs.values(), *self.may_have.values()))

    def fits(self, headers: Sequence[str]) -> bool:
        """Return whether these headers include every field that the format needs."""
        return all(any(says(header, names) for header in headers) for names in self.needs.values())

    def export(self, table: Table) -> Export:
        """Pick the format's fields from a table, and convert them."""
        blank = Column.repeating("", len(table))
        fields = {
            field: next((c for c in table.every_column if says(c.header, names)), blank)
            for field, names in {**self.needs, **self.may_have}.items()
        }
        return self.convert(fields, table.heading)


@dataclass(frozen=True)
class JsonFormat:
    """A JSON export's format: how to recognise its tree, and how to list its records."""

    name: str
    fits: Callable[[Any], bool]
    records: Callable[[Any], Iterator[Record]]


@dataclass(frozen=True)
class XmlFormat:
    """An XML export's format: its root element, and how to turn elements into records."""

    name: str
    root: str
    records: Callable[[Iterator[Element]], Iterator[Record]]


def labelled(masks: Mapping[Any, Mask], otherwise: str = "") -> Column:
    """Build a column that has, for each row, the first label whose mask is true."""
    codes = np.select(list(masks.values()), range(len(masks)), len(masks))
    return Column.from_texts([*map(str, masks), otherwise]).take(codes)


def is_one_of(column: Column, *texts: str) -> Mask:
    """Mark the cells that equal one of these lower-case texts, in any letter case."""
    return column.map(lambda text: text.casefold() in texts, bool)


def translated(column: Column, words: Mapping[str, str]) -> Column:
    """Replace each listed word with its translation, and leave other cells as they are."""
    return column.rewritten(lambda text: words.get(text.casefold(), text))


def off_scale(value: Column, low: Limit, high: Limit, among: Mask | bool = True) -> Column:
    """Replace the two numbers that a device writes for LO and HI with those words."""
    number, stated = read_glucose(value).number, find_unit(value.header)
    unit = stated or next(map(Unit, GLUCOSE.units_that_fit(number[~np.isnan(number)])), Unit.MMOL_L)
    words = labelled({LOW: among & (number == low[unit]), HIGH: among & (number == high[unit])})
    return value.where(words.blank, words)


def is_a_meal(grams: Column) -> Mask:
    """Mark the rows with enough grams of carbohydrate to count as a meal."""
    return np.asarray(read_glucose(grams).number >= SMALLEST_MEAL_GRAMS)


def dotted_is_day_first(dates: Column) -> DateOrder | None:
    """Return day-first order if any date is written with dots, as 03.04.2025 is."""
    return DateOrder.DMY if dates.matches(r"^\d\d?\.\d\d?\.\d").any() else None
