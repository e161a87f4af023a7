"""Read Glooko's tables of meter and CGM values, alone or in its zip."""

import re
from functools import partial

from gravida.clinical.readings import Kind
from gravida.clinical.units import Limit
from gravida.intake.devices.formats import (
    Export,
    Fields,
    TableFormat,
    dotted_is_day_first,
    off_scale,
)
from gravida.intake.tables.columns import Column

_LO, _HI = Limit(0.1, 1), Limit(111.1, 2001)
_TIME = ("Timestamp", "Zeitstempel")


def _convert(kind: Kind, fields: Fields, _: frozenset[str]) -> Export:
    time = fields["time"]
    return Export(
        time=time,
        value=off_scale(fields["value"], _LO, _HI),
        kind=Column.repeating(kind, len(time)),
        aside=Column.repeating("", len(time)),
        order=dotted_is_day_first(time),
    )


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
