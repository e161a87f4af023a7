"""Read the ketones, insulin doses and notes that stand beside a file's readings."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

import numpy as np

from gravida.clinical.quantities import Quantity, Value
from gravida.clinical.remarks import Remark, RemarkKind
from gravida.clinical.units import Unit, find_unit
from gravida.intake.parsers.numbers import missing_cells, read_numbers
from gravida.intake.parsers.times import Times
from gravida.intake.tables.columns import Column

LONGEST_NOTE = 2_000


class RemarkColumn(NamedTuple):
    """A column of one kind of remark, blank in the rows that have none."""

    kind: RemarkKind
    cells: Column
    label: str = ""


def read_remarks(
    columns: Iterable[RemarkColumn], ids: Column, times: Times, now: datetime
) -> Iterator[tuple[str, Remark]]:
    """Yield each remark with the id of its woman. One with no usable id or date is left out."""
    is_usable = ~ids.blank & (times.at <= np.datetime64(now))
    for kind, cells, label in columns:
        rows = np.flatnonzero(is_usable & ~missing_cells(cells))
        own = cells.take(rows)
        values = _values(kind, own)
        for id_, at, timed, code in zip(
            ids.take(rows).map(str).tolist(),
            times.at[rows].tolist(),
            times.timed[rows].tolist(),
            own.codes.tolist(),
            strict=True,
        ):
            yield id_, Remark(at, timed, kind, values[code], label)


def _values(kind: RemarkKind, cells: Column) -> list[Value]:
    """Return the value of each of a column's distinct cells."""
    texts = [text[:LONGEST_NOTE] for text in cells.texts]
    if kind is RemarkKind.NOTE:
        return list(texts)
    numbers = read_numbers(Column.from_texts(texts)).value.tolist()
    in_header = find_unit(cells.header) or Unit.MMOL_L
    return [
        text
        if np.isnan(number)
        else Quantity.rounded(
            number, "units" if kind is RemarkKind.INSULIN else str(find_unit(text) or in_header)
        )
        for text, number in zip(texts, numbers, strict=True)
    ]
