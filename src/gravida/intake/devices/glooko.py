"""Read Glooko's tables of meter and CGM values, and the doses and notes in its zip."""

import re
from functools import partial
from pathlib import PurePosixPath

from gravida.clinical.readings import Kind
from gravida.clinical.remarks import RemarkKind
from gravida.clinical.units import Limit
from gravida.intake.devices.formats import (
    BOLUS,
    Aside,
    Export,
    Fields,
    Measured,
    TableFormat,
    doses,
    dotted_is_day_first,
    is_a_meal,
    labelled,
    meals,
    off_scale,
    without_zeros,
)
from gravida.intake.readings.remarks import RemarkColumn
from gravida.intake.tables.columns import Column

_LO, _HI = Limit(0.1, 1), Limit(111.1, 2001)
_TIME = ("Timestamp", "Zeitstempel")
_VALUE = ("Value", "Wert")
_LOGS: dict[str, dict[str, tuple[str, ...]]] = {
    "bolus": {
        "scan": ("Blood Glucose Input", "Blutzuckereingabe"),
        "grams": ("Carbs Input", "Kohlenhydrataufnahme"),
        "bolus": ("Insulin Delivered", "Abgegebenes Insulin"),
    },
    "manual_insulin": {"dose": _VALUE, "name": ("Name",)},
    "notes": {"notes": _VALUE},
}
_LOG_NAME = re.compile(rf"({'|'.join(_LOGS)})_data(?:_\d+)?\.csv", re.IGNORECASE | re.ASCII)


def _convert(kind: Kind, fields: Fields, _: frozenset[str]) -> Export:
    time = fields["time"]
    return Export(
        time=time,
        value=off_scale(fields["value"], _LO, _HI),
        kind=Column.repeating(kind, len(time)),
        aside=Column.repeating("", len(time)),
        order=dotted_is_day_first(time),
    )


def _convert_log(fields: Fields, _: frozenset[str]) -> Export:
    time = fields["time"]
    # It often comes from the sensor, so it can raise an alarm but is no test.
    entered = off_scale(without_zeros(fields["scan"]), _LO, _HI)
    return Export(
        time=time,
        value=Column.repeating("", len(time)),
        more_values=(Measured(entered, Kind.SCAN),),
        aside=labelled({Aside.MEAL: is_a_meal(fields["grams"]), Aside.NOT_GLUCOSE: entered.blank}),
        order=dotted_is_day_first(time),
        remarks=(
            meals(fields["grams"]),
            doses(fields["bolus"], BOLUS),
            doses(fields["dose"], fields["name"]),
            RemarkColumn(RemarkKind.NOTE, fields["notes"]),
        ),
    )


def log_format(member: str) -> TableFormat | None:
    """Return the format of a table of doses or notes in the zip, which only its name tells."""
    match = _LOG_NAME.fullmatch(PurePosixPath(member).name)
    return match and TableFormat("Glooko", {"time": _TIME}, _LOGS[match[1].lower()], _convert_log)


def is_log_of(folder: PurePosixPath, member: str) -> bool:
    """Return whether a zip's member holds the doses or notes of the export in this folder."""
    return log_format(member) is not None and folder in PurePosixPath(member).parents[:2]


SENSOR = TableFormat(
    "Glooko",
    needs={"time": _TIME, "value": ("CGM Glucose Value", "CGM-Glukosewert")},
    may_have={},
    convert=partial(_convert, Kind.SENSOR),
)
METER = TableFormat(
    "Glooko",
    needs={
        "time": _TIME,
        "value": ("Glucose Value", "Glukosewert"),
        "serial": ("Serial Number", "Seriennummer"),
    },
    may_have={},
    convert=partial(_convert, Kind.METER),
)
ZIPPED = re.compile(r"(?:bg|cgm)_data[\d_ ()]*\.csv", re.IGNORECASE)
OTHER_TABLES = re.compile(r"(?!bg_|cgm_)[a-z_]+_data(?:_\d+)?\.csv", re.IGNORECASE)
