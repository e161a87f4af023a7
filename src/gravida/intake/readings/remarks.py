"""Read the meals, ketones, insulin doses and notes that stand beside a file's readings."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

import numpy as np

from gravida.clinical.quantities import Quantity, Value
from gravida.clinical.remarks import Remark, RemarkKind
from gravida.clinical.units import UNIT_PATTERN, Unit, find_unit
from gravida.intake.parsers.numbers import missing_cells
from gravida.intake.parsers.times import Times
from gravida.intake.tables.columns import Column, Mask

LONGEST_NOTE, _LONGEST_LABEL = 2_000, 100
# No dose, meal or ketone runs to thousands, so a comma is a decimal mark.
_AMOUNT = re.compile(r"(\d{1,4}(?:[.,]\d*)?|[.,]\d+) ?(?:i?u|units?)?", re.IGNORECASE)
_UNITS = {RemarkKind.INSULIN: "units", RemarkKind.MEAL: "g"}


class RemarkColumn(NamedTuple):
    """A column of one kind of remark, blank in the rows that have none.

    `label` is one text for all of them, or a column with each one's own.
    """

    kind: RemarkKind
    cells: Column
    label: str | Column = ""

    @property
    def filled(self) -> Mask:
        """Whether each row has a remark."""
        return ~missing_cells(self.cells)

    def take(self, rows: Mask) -> "RemarkColumn":
        """Return these rows only."""
        label = self.label if isinstance(self.label, str) else self.label.take(rows)
        return RemarkColumn(self.kind, self.cells.take(rows), label)


def read_remarks(
    columns: Iterable[RemarkColumn], ids: Column, times: Times, now: datetime
) -> Iterator[tuple[str, Remark]]:
    """Yield each remark with the id of its woman. One with no usable id or date is left out."""
    is_usable = ~ids.blank & (times.at <= np.datetime64(now))
    for column in columns:
        rows = is_usable & column.filled
        if not rows.any():
            continue
        kind, cells, label = column.take(rows)
        labels = Column.repeating(label, len(cells)) if isinstance(label, str) else label
        values = [_value(kind, text[:LONGEST_NOTE], cells.header) for text in cells.texts]
        for id_, at, timed, code, text in zip(
            ids.take(rows).map(str).tolist(),
            times.at[rows].tolist(),
            times.timed[rows].tolist(),
            cells.codes.tolist(),
            labels.map(lambda text: text[:_LONGEST_LABEL]).tolist(),
            strict=True,
        ):
            yield id_, Remark(at, timed, kind, values[code], text)


def _value(kind: RemarkKind, text: str, header: str) -> Value:
    """Return a cell as a quantity, or as her words where it is more than a number and its unit."""
    is_ketones = kind is RemarkKind.KETONES
    amount = _AMOUNT.fullmatch(UNIT_PATTERN.sub("", text).strip() if is_ketones else text)
    if kind is RemarkKind.NOTE or amount is None:
        return text
    unit = _UNITS.get(kind) or str(find_unit(text) or find_unit(header) or Unit.MMOL_L)
    return Quantity.rounded(float(amount[1].replace(",", ".")), unit)
