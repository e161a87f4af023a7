"""Read Tidepool's export, as JSON or a workbook."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from gravida.clinical.readings import Kind
from gravida.clinical.units import Unit, find_unit
from gravida.intake.devices.formats import (
    SMALLEST_MEAL_GRAMS,
    Aside,
    Export,
    Fields,
    JsonFormat,
    Record,
    TableFormat,
    labelled,
)
from gravida.intake.devices.json_values import at, entries, number, text
from gravida.intake.tables.columns import Column

_MG_DL_PER_MMOL_L = 18.01559
_OUT_OF_RANGE = re.compile(
    r"out-of-range.*?\b(high|low)\b|\b(high|low)\b.*?out-of-range", re.IGNORECASE
)


def _kind(data_type: str, subtype: str, device: str) -> str:
    """Its uploader files a Libre's scans with the finger-pricks."""
    is_scan = subtype == "scanned" or ("libre" in device and subtype != "manual")
    return {"cbg": Kind.SENSOR, "smbg": Kind.SCAN if is_scan else Kind.METER}.get(data_type, "")


def _as_measured(value: str, unit: str, annotations: str) -> tuple[str, str]:
    """It stores 95 mg/dL as 5.27 mmol/L, which would pass under a target of 5.3."""
    if off := _OUT_OF_RANGE.search(annotations[:1_000]):
        return off[1] or off[2], unit
    if find_unit(unit) is Unit.MMOL_L and re.fullmatch(r"\d\d?[.,]\d{4,}", value):
        mmol_l = float(value.replace(",", "."))
        mg_dl = mmol_l * _MG_DL_PER_MMOL_L
        if abs(mg_dl - round(mg_dl)) < 0.002 and abs(mmol_l - round(mmol_l, 1)) > 1e-4:
            return str(round(mg_dl)), Unit.MG_DL
    return value, unit


def _local_time(entry: Any) -> str:
    try:
        stated = datetime.fromisoformat(text(entry, "time"))
        universal = stated - (stated.utcoffset() or timedelta())
        return f"{universal + timedelta(minutes=number(entry, 'timezoneOffset')):%Y-%m-%dT%H:%M:%S}"
    except (ValueError, OverflowError):
        return text(entry, "time") or text(entry, "deviceTime")


def _fits(tree: Any) -> bool:
    return any(text(entry, "type") in ("smbg", "cbg", "upload") for entry in entries(tree))


def _records(tree: Any) -> Iterator[Record]:
    for row, entry in enumerate(entries(tree), 1):
        if kind := _kind(*(text(entry, key).casefold() for key in ("type", "subType", "deviceId"))):
            annotations = str(at(entry, "annotations"))
            value, unit = _as_measured(text(entry, "value"), text(entry, "units"), annotations)
            yield Record(row, _local_time(entry), value, unit, kind)
        else:
            grams = number(entry, "carbInput"), number(entry, "nutrition", "carbohydrate", "net")
            ate = any(amount >= SMALLEST_MEAL_GRAMS for amount in grams)
            other = Aside.NOT_GLUCOSE if text(entry, "type") else Aside.UNKNOWN
            yield Record(row, _local_time(entry), aside=Aside.MEAL if ate else other)


def _convert(fields: Fields, _: frozenset[str]) -> Export:
    about = (fields[name].map(str.casefold) for name in ("type", "subtype", "device"))
    kind = Column.from_texts(map(_kind, *about))
    cells = (fields[name].map(str) for name in ("value", "unit", "annotations"))
    measured = list(map(_as_measured, *cells))
    value, unit = (Column.from_texts([pair[i] for pair in measured], "Value") for i in (0, 1))
    aside = labelled({Aside.NOT_GLUCOSE: kind.blank})
    return Export(time=fields["time"], value=value, unit=unit, kind=kind, aside=aside)


JSON = JsonFormat("Tidepool", _fits, _records)
WORKBOOK = TableFormat(
    "Tidepool",
    needs={"type": ("Tidepool Data Type",), "time": ("Local Time",), "value": ("Value",)},
    may_have={
        "subtype": ("Sub Type",),
        "device": ("Device Id",),
        "unit": ("Units",),
        "annotations": ("Annotations",),
    },
    convert=_convert,
    spans_sheets=True,
)
