"""The values in an Observation or one of its components: a quantity, a text or a sampled trace."""

import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from gravida.clinical.inputs import GLUCOSE
from gravida.clinical.problems import Fault
from gravida.clinical.quantities import split_unit
from gravida.intake.devices.formats import HIGH, LOW
from gravida.intake.devices.json_values import at, number, text
from gravida.intake.fhir.codes import codes_in, words_in
from gravida.intake.json_cells import cell, iso_time
from gravida.intake.parsers.glucose import Holds, read_glucose
from gravida.intake.tables.columns import Column

# What a trace has in place of a number: an error, and below or above the device's range.
ERROR = "E"
_MARKS = {"L": LOW, "U": HIGH}
_OFF_SCALE = {"positive-infinity": HIGH, "negative-infinity": LOW}
_SHORTEST_PERIOD_MS, _LONGEST_PERIOD_MS = 1_000, 86_400_000
_DECIMAL = re.compile(r"[+-]?\d{1,9}(?:\.\d{1,20})?(?:[eE][+-]?\d\d?)?")


class Measurement(NamedTuple):
    """One value, as text. `result` names a laboratory's, such as `two_hour`, if it is known."""

    time: str
    value: str
    unit: str
    result: str = ""

    @property
    def written(self) -> str:
        """Its value with its unit."""
        has_unit = not self.value or split_unit(self.value)[1]
        return self.value if has_unit else f"{self.value} {self.unit}".strip()


def has_value(part: Any) -> bool:
    """Return whether an Observation or component gives a value that could be a glucose."""
    kinds = ("valueQuantity", "valueSampledData", "valueString", "valueInteger", "valueRange")
    return any(at(part, kind) is not None for kind in kinds)


def any_is_glucose(values: Sequence[Measurement]) -> bool:
    """Return whether any value is HI, LO or a plausible glucose in its unit."""
    cells = read_glucose(Column.from_texts(own.value for own in values))
    units = np.array([own.unit for own in values])
    fits = (GLUCOSE.fits(cells.number, unit) & (units == unit) for unit in GLUCOSE.ranges)
    return bool(np.isin(cells.holds, (Holds.HIGH, Holds.LOW)).any() or any(map(np.any, fits)))


def unit_of(part: Any) -> str:
    """Return the unit of its value. The code for it counts before the words, if it is known."""
    amount = at(part, "valueQuantity") or at(part, "valueSampledData", "origin")
    given = [unit for key in ("code", "unit") if (unit := cell(amount, key))]
    known = (split_unit(unit[:40])[1] for unit in (*given, cell(part, "valueString")))
    return next(filter(None, known), given[0] if given else "")


def single(part: Any, time: str, result: str = "") -> Measurement:
    """Return the one value of an Observation or component."""
    amount, absent = at(part, "valueQuantity"), codes_in(part, "dataAbsentReason")
    given = (
        next((word for code, word in _OFF_SCALE.items() if code in absent), ""),
        cell(amount, "value") and cell(amount, "comparator") + cell(amount, "value"),
        cell(part, "valueString"),
        cell(part, "valueInteger"),
        cell(words_in(part, "valueCodeableConcept")),
    )
    return Measurement(time, next(filter(None, given), ""), unit_of(part), result)


def trace(part: Any, start: str, most: int) -> list[Measurement] | Fault:
    """Return the points of a `valueSampledData`, or why it cannot be read."""
    sampled, began = at(part, "valueSampledData"), iso_time(start)
    origin, period = number(sampled, "origin", "value"), number(sampled, "period")
    factor = 1.0 if at(sampled, "factor") is None else number(sampled, "factor")
    points = text(sampled, "data").split(maxsplit=most)
    if len(points) > most:
        return Fault("trace_too_long")
    if not (
        points
        and isinstance(began, datetime)
        and math.isfinite(origin + factor)
        and factor > 0
        and _SHORTEST_PERIOD_MS <= period <= _LONGEST_PERIOD_MS
        and (at(sampled, "dimensions") is None or number(sampled, "dimensions") == 1)
    ):
        return Fault("trace_unreadable")

    def value(point: str) -> str:
        if _DECIMAL.fullmatch(point):
            return f"{origin + factor * float(point):.6g}"
        return _MARKS.get(point) or cell(point)

    step, unit = timedelta(milliseconds=period), unit_of(part)
    return [
        Measurement((began + i * step).isoformat(timespec="seconds"), value(point), unit)
        for i, point in enumerate(points)
    ]
