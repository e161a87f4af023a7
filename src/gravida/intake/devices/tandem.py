"""Read Tandem's tables of CGM values, finger-pricks and boluses, apart or in one file."""

from dataclasses import replace

from gravida.clinical.readings import Kind
from gravida.clinical.remarks import RemarkKind
from gravida.intake.devices.formats import (
    BOLUS,
    Aside,
    Export,
    Fields,
    Measured,
    TableFormat,
    doses,
    is_a_meal,
    is_one_of,
    labelled,
    meals,
    without_zeros,
)
from gravida.intake.readings.remarks import RemarkColumn
from gravida.intake.tables.columns import Column

_TIME = ("Event Date Time",)


def _convert_glucose(fields: Fields, _: frozenset[str]) -> Export:
    description = fields["description"]
    is_meter = description.matches(r"\bbgm?\b|calibration") | ("meter" in fields)
    kind = labelled({Kind.SENSOR: is_one_of(description, "egv"), Kind.METER: is_meter})
    return Export(
        time=fields["time"],
        value=fields["meter" if "meter" in fields else "value"],
        kind=kind,
        aside=labelled({Aside.UNKNOWN: kind.blank}),
        remarks=(RemarkColumn(RemarkKind.NOTE, fields["notes"]),),
    )


def _convert_other(fields: Fields, _: frozenset[str]) -> Export:
    time = fields["time"]
    # It often comes from the sensor, so it can raise an alarm but is no test.
    entered = without_zeros(fields["scan"])
    return Export(
        time=time.where(~time.blank, fields["requested"]),
        value=Column.repeating("", len(time)),
        more_values=(Measured(entered, Kind.SCAN),),
        aside=labelled({Aside.MEAL: is_a_meal(fields["grams"]), Aside.NOT_GLUCOSE: entered.blank}),
        remarks=(
            meals(fields["grams"]),
            doses(fields["delivered"], BOLUS),
        ),
    )


_ABOUT = {"serial": ("Serial Number",), "description": ("Description",), "time": _TIME}
SENSOR = TableFormat(
    "Tandem",
    needs={**_ABOUT, "value": ("Readings",)},
    may_have={"notes": ("Note",)},
    convert=_convert_glucose,
    spans_sheets=True,
)
METER = replace(SENSOR, needs={**_ABOUT, "meter": ("BG",)})
BOLUSES = TableFormat(
    "Tandem",
    needs={"time": ("Completion Date Time",), "delivered": ("Insulin Delivered",)},
    may_have={
        "requested": ("Request Date Time",),
        "scan": ("BG",),
        "grams": ("Carb Size",),
        "target": ("Target BG",),
        "factor": ("Correction Factor",),
    },
    convert=_convert_other,
    spans_sheets=True,
)
PUMP_STATE = replace(
    BOLUSES, needs={"type": ("Type",), "time": _TIME, "state": ("IOB", "Basal Rate")}
)
