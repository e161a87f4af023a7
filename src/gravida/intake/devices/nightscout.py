"""Read Nightscout's entries and treatments, as JSON or as its exporter's CSV.

The JSON's entries are in mg/dL, whatever the site shows.
"""

import math
from collections.abc import Iterator
from typing import Any

from gravida.clinical.readings import Kind
from gravida.clinical.remarks import RemarkKind
from gravida.clinical.units import Limit, Unit
from gravida.intake.devices.formats import (
    BOLUS,
    HIGH,
    LOW,
    Aside,
    Export,
    Fields,
    JsonFormat,
    Record,
    TableFormat,
    doses,
    is_a_meal,
    is_one_of,
    labelled,
    meal_record,
    meals,
    mostly,
    remark_record,
    unit_of,
)
from gravida.intake.devices.json_values import at, entries, number, text
from gravida.intake.readings.remarks import RemarkColumn
from gravida.intake.tables.columns import Column

_LAST_ERROR_CODE, _LO, _HI = Limit(0.7, 12), Limit(2.2, 39), Limit(22.3, 401)
# xDrip+ writes this when it has no value, but a sensor can also fall through it.
_XDRIP_ERROR = Limit(2.1, 38)


def _sensor_value(cell: str, unit: Unit) -> tuple[str, str]:
    """Return a sensor's value as a number, LO or HI, and any reason why it is no reading."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        value = math.nan
    if unit is Unit.MG_DL and value % 1 and value < _LAST_ERROR_CODE.mg_dl + 1:
        return cell, ""  # No code has a fraction. It may be in mmol/L, and is reported as such.
    if 0 <= value <= _LAST_ERROR_CODE[unit]:
        return cell, Aside.ERROR
    if _LAST_ERROR_CODE[unit] < value <= _LO[unit]:
        return LOW, Aside.LOW_OR_ERROR if value == _XDRIP_ERROR[unit] else ""
    return HIGH if _HI[unit] <= value < math.inf else cell, ""


def sensor_values(cells: Column, unit: Unit) -> tuple[Column, Column]:
    """Decode a column of a sensor's values. Return the values, and the reasons to set any aside."""
    return (
        cells.rewritten(lambda cell: _sensor_value(cell, unit)[0]),
        cells.rewritten(lambda cell: _sensor_value(cell, unit)[1]),
    )


def _listed(tree: Any) -> Iterator[Any]:
    """Iterate over the documents, which version 3 of the API wraps in a result."""
    return entries(tree, "result") if isinstance(tree, dict) else entries(tree)


def _fits(tree: Any) -> bool:
    return any(text(entry, "sgv") or text(entry, "mbg") for entry in _listed(tree)) or any(
        text(entry, "eventType") and text(entry, "created_at") for entry in _listed(tree)
    )


def _records(tree: Any) -> Iterator[Record]:
    for row, entry in enumerate(_listed(tree), 1):
        # Its offset comes from whatever text the server was sent, so only the instant is used.
        time = text(entry, "date").partition(".")[0] or text(entry, "dateString")
        record, kind = Record(row, time, unit=Unit.MG_DL), text(entry, "type")
        if at(entry, "isValid") is False:
            yield record._replace(aside=Aside.WITHDRAWN)
        elif kind == "mbg" or text(entry, "mbg"):
            yield record._replace(value=text(entry, "mbg"), kind=Kind.METER)
        elif kind == "cal":
            yield record._replace(aside=Aside.NOT_GLUCOSE)
        elif text(entry, "eventType") and not text(entry, "sgv"):
            logged = list(_treatment(row, text(entry, "created_at") or time, entry))
            yield from logged or [record._replace(aside=Aside.NOT_GLUCOSE)]
        else:
            value, aside = _sensor_value(text(entry, "sgv"), Unit.MG_DL)
            yield record._replace(value=value, kind=Kind.SENSOR, aside=aside)


def _treatment(row: int, time: str, entry: Any) -> Iterator[Record]:
    if number(entry, "glucose") > 0:
        kind = Kind.METER if text(entry, "glucoseType") == "Finger" else Kind.SCAN
        yield Record(row, time, text(entry, "glucose"), text(entry, "units"), kind)
    if (grams := number(entry, "carbs")) > 0:
        yield meal_record(row, time, grams)
    if dose := text(entry, "insulin"):
        yield remark_record(row, time, RemarkKind.INSULIN, dose, BOLUS)
    if note := text(entry, "notes"):
        yield remark_record(row, time, RemarkKind.NOTE, note)


def _convert_entries(fields: Fields, _: frozenset[str]) -> Export:
    is_sensor, is_meter = (is_one_of(fields["type"], name) for name in ("sgv", "mbg"))
    value, coded = sensor_values(fields["value"], unit_of(fields["value"]))
    other = {Aside.NOT_GLUCOSE: is_one_of(fields["type"], "cal"), Aside.UNKNOWN: ~is_meter}
    return Export(
        date=fields["date"],
        time=fields["time"],
        value=value.where(is_sensor, fields["value"]),
        kind=labelled({Kind.SENSOR: is_sensor, Kind.METER: is_meter}),
        aside=coded.where(is_sensor, labelled(other)),
    )


def _convert_treatments(fields: Fields, _: frozenset[str]) -> Export:
    time = fields["time"]
    # The table has no column for a finger-prick's value.
    is_test = is_one_of(fields["event"], "bg check")
    aside = {Aside.UNKNOWN: is_test, Aside.MEAL: is_a_meal(fields["grams"])}
    return Export(
        date=fields["date"],
        time=time,
        value=Column.repeating("", len(time)),
        aside=labelled(aside, Aside.NOT_GLUCOSE),
        remarks=(
            meals(fields["grams"]),
            doses(fields["insulin"], BOLUS),
            RemarkColumn(RemarkKind.NOTE, fields["notes"]),
        ),
    )


JSON = JsonFormat("Nightscout", _fits, _records)
_WHEN = {"date": ("Date",), "time": ("Time",)}
ENTRIES = TableFormat(
    "Nightscout",
    needs={**_WHEN, "value": ("Glucose",), "type": ("Type",), "trend": ("Trend",)},
    may_have={"record": ("ID",)},
    convert=_convert_entries,
    spans_sheets=True,
    confirms=lambda fields: mostly(is_one_of(fields["type"], "sgv", "mbg", "cal")),
)
TREATMENTS = TableFormat(
    "Nightscout",
    needs={
        **_WHEN,
        "event": ("Event Type",),
        "insulin": ("Insulin",),
        "grams": ("Carbs",),
        "record": ("ID",),
    },
    may_have={"notes": ("Notes",), "value": ("Glucose",)},
    convert=_convert_treatments,
    spans_sheets=True,
    confirms=lambda fields: "value" not in fields,
)
