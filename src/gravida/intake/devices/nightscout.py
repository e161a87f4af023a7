"""Read Nightscout's entries, which are in mg/dL whatever the site shows."""

from collections.abc import Iterator
from typing import Any

from gravida.clinical.readings import Kind
from gravida.clinical.units import Unit
from gravida.intake.devices.formats import (
    HIGH,
    LOW,
    Aside,
    JsonFormat,
    Record,
)
from gravida.intake.devices.json_values import entries, number, text

_ERROR_CODES, _LO, _HI = range(13), 39, 401


def _fits(tree: Any) -> bool:
    return any(text(entry, "sgv") or text(entry, "mbg") for entry in entries(tree))


def _records(tree: Any) -> Iterator[Record]:
    for row, entry in enumerate(entries(tree), 1):
        # Its offset comes from whatever text the server was sent, so only the instant is used.
        time = text(entry, "date").partition(".")[0] or text(entry, "dateString")
        record, kind = Record(row, time, unit=Unit.MG_DL), text(entry, "type")
        if kind == "mbg" or text(entry, "mbg"):
            yield record._replace(value=text(entry, "mbg"), kind=Kind.METER)
        elif kind == "cal":
            yield record._replace(aside=Aside.NOT_GLUCOSE)
        elif (sgv := number(entry, "sgv")).is_integer() and int(sgv) in _ERROR_CODES:
            yield record._replace(aside=Aside.ERROR)
        else:
            value = (
                LOW
                if len(_ERROR_CODES) <= sgv <= _LO
                else HIGH
                if sgv >= _HI
                else text(entry, "sgv")
            )
            yield record._replace(value=value, kind=Kind.SENSOR)


JSON = JsonFormat("Nightscout", _fits, _records)
