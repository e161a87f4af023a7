"""Read Samsung Health's table of blood glucose, which is in mmol/L and UTC whatever it shows."""

from dataclasses import replace

from gravida.clinical.remarks import RemarkKind
from gravida.clinical.units import Unit
from gravida.intake.devices.formats import (
    AFTER,
    BEDTIME,
    BEFORE,
    FASTING,
    Export,
    Fields,
    TableFormat,
    as_measured,
    doses,
)
from gravida.intake.readings.remarks import RemarkColumn
from gravida.intake.tables.columns import Column

_MEAL_TYPES = {
    "80001": FASTING,
    "80002": AFTER,
    "80003": "before breakfast",
    "80004": "after breakfast",
    "80005": "before lunch",
    "80006": "after lunch",
    "80007": "before dinner",
    "80008": "after dinner",
    "80009": BEDTIME,
    "80010": "after snack",
    "80011": BEFORE,
    "80013": BEDTIME,
}
# It is not known which of the usual factors the app converts by.
_MG_DL_PER_MMOL_L = (18.0, 18.01559, 18.016, 18.0182, 18.02)
_UUID = r"^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$"


def _convert(fields: Fields, _: frozenset[str]) -> Export:
    time, value = fields["time"], fields["value"]
    meal = fields["tag"].rewritten(lambda code: _MEAL_TYPES.get(code.removesuffix(".0"), ""))
    return Export(
        time=replace(time, header=f"{time.header} (UTC)"),
        value=value.rewritten(lambda text: _as_measured(text)[0]),
        unit=value.rewritten(lambda text: _as_measured(text)[1]),
        tag=meal,
        meaning=meal,
        aside=Column.repeating("", len(time)),
        remarks=(doses(fields["insulin"], ""), RemarkColumn(RemarkKind.NOTE, fields["notes"])),
        # Every row ends in a separator that the header lacks.
        aligned=fields["offset"].matches("^utc") & fields["record"].matches(_UUID),
    )


def _as_measured(value: str) -> tuple[str, str]:
    return as_measured(value, Unit.MMOL_L, _MG_DL_PER_MMOL_L)


def _named(name: str) -> tuple[str, str]:
    return name, f"com.samsung.health.blood_glucose.{name}"


CSV = TableFormat(
    "Samsung Health",
    needs={
        "time": _named("start_time"),
        "value": _named("glucose"),
        "offset": _named("time_offset"),
    },
    may_have={
        "record": _named("datauuid"),
        "tag": _named("meal_type"),
        "insulin": _named("insulin_injected"),
        "notes": _named("comment"),
    },
    convert=_convert,
)
