"""Raise a doubt wherever an unread column could hide a reading, or say that a value is none."""

import numpy as np

from gravida.clinical.inputs import GLUCOSE, ID
from gravida.clinical.slots import Slot, Tag, parse_tag
from gravida.clinical.units import UNITS, find_unit
from gravida.intake.parsers.analytes import GLUCOSE_WORDS
from gravida.intake.parsers.meal_tags import understood
from gravida.intake.placing.cells import Cells
from gravida.intake.placing.measurements import (
    NO_RESULT,
    OTHER_MEASURES,
    TEST,
    may_name_tests,
)
from gravida.intake.placing.placement import Concern
from gravida.intake.placing.placer import Placer
from gravida.intake.readings import layouts
from gravida.intake.readings.layouts import SLOT, VALUES
from gravida.intake.readings.one_woman import DESCRIBES_A_READING
from gravida.intake.readings.values_and_times import CLOCK
from gravida.intake.tables.columns import LETTER
from gravida.intake.tables.headers import key, without_unit

_SAYS_GLUCOSE = rf"{GLUCOSE_WORDS}|hypo|\blows?\b"
_CLOCK_OR_READING = r"^[1-9]\d?\.\d\d$"


def doubt_unread(placer: Placer, is_diary: bool) -> None:
    """Raise a doubt over each column that may hold readings, or may say that a value is none."""
    values, ids = placer.holding(*VALUES), next(iter(placer.holding(ID.name)), None)
    slots = {(layouts.diary_tag(cells.column.header) or Tag()).slot for cells in values}
    is_vague = not is_diary and not any(cells.says(GLUCOSE_WORDS) for cells in values)
    for cells in (cells for cells in placer.unread if not _repeats_in_other_unit(cells, values)):
        if _may_hold_readings(cells, is_diary, slots) and (is_diary or _varies(cells, ids, values)):
            is_sensor = cells.says(r"sensor|cgm|historic|\bsgv\b")
            likely = "sensor" if is_sensor else Slot.OTHER if is_diary else GLUCOSE.name
            placer.doubt(cells, Concern.READINGS, likely)
        elif values and is_vague and not placer.holding(TEST.name) and _may_say_what(cells, ids):
            placer.doubt(cells, Concern.WHICH_TEST)
        elif not is_diary and _has_some_tags(cells):
            placer.doubt(cells, Concern.WHICH_SLOT, SLOT.name)


def _repeats_in_other_unit(cells: Cells, values: list[Cells]) -> bool:
    """Return whether a column is one that is read already, under the other unit."""
    own = cells.column
    return any(
        {find_unit(own.header), find_unit(other.header)} == set(UNITS)
        and key(without_unit(own.header)) == key(without_unit(other.header))
        and not (other.blank & ~own.blank).any()
        for other in (value.column for value in values)
    )


def _may_hold_readings(cells: Cells, is_diary: bool, slots: set[Slot | None]) -> bool:
    header = cells.column.header
    if cells.says(NO_RESULT) or cells.column.matches(rf"^(?:{LETTER}+|[01]|)$").all():
        return not cells.says(rf"{NO_RESULT}|flag") and cells.any(r"^(?:hi|lo)$")
    if "time" in header.lower() and cells.column.matches(CLOCK).all():
        # Under "Night time", 2.40 is a clock only if the night's reading is in another column.
        tag = header.lower().endswith("time") and parse_tag(header[: -len("time")])
        return bool(tag and tag.slot and tag.slot not in slots and cells.any(_CLOCK_OR_READING))
    if cells.says(_SAYS_GLUCOSE):
        return cells.are_numbers or cells.any(r"^\W*\d")
    if cells.says(rf"{OTHER_MEASURES}|a1c|(?<!\d )\bmins?$") or (
        cells.column.position == 1 and not header
    ):
        return False
    if cells.count_rows and len(cells.column) > 2:
        return False
    if is_diary or find_unit(header) or cells.says(r"\b(?:value|reading|result)\b"):
        return cells.are_numbers or cells.any(r"^\d\d?[.,]\d$")
    return cells.are_like_glucose


def _varies(cells: Cells, ids: Cells | None, values: list[Cells]) -> bool:
    """Return whether a column differs between one woman's rows, as her age does not."""
    women = ids.column.codes if ids else np.zeros(len(cells.column), np.int32)
    hers = np.zeros(women.max() + 1, cells.column.codes.dtype)
    hers[women] = cells.column.codes
    has_few_rows = len(women) < 3 * len(hers)
    is_fixed = (hers[women] == cells.column.codes).all() and not has_few_rows
    return not is_fixed or not values or cells.says(_SAYS_GLUCOSE)


def _may_say_what(cells: Cells, ids: Cells | None) -> bool:
    """Return whether a column may name tests, in a table whose values are not headed as glucose."""
    if may_name_tests(cells):
        return True
    if not ids or cells.says(DESCRIBES_A_READING) or not cells.fill_the_column:
        return False
    pairs = ids.column.codes.astype(np.int64) * len(cells.column.distinct) + cells.column.codes
    differs = len(np.unique(pairs)) > len(ids.column.distinct)
    return differs and cells.mostly(rf"^{LETTER}") and not (cells.are_dates or cells.are_yes_or_no)


def _has_some_tags(cells: Cells) -> bool:
    """Return whether a column marks some readings as fasting, among words that are not known."""
    is_marker = cells.fill_the_column and len(cells.column.distinct) <= 12
    slots = ((understood(text) or Tag()).slot for text in cells.sample.texts) if is_marker else ()
    return Slot.FASTING in slots
