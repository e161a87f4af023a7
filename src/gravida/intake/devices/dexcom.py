"""Read Dexcom Clarity's CSV."""

from gravida.clinical.readings import Kind
from gravida.intake.devices.formats import (
    Aside,
    Export,
    Fields,
    TableFormat,
    is_a_meal,
    is_one_of,
    labelled,
)

_OTHER_EVENTS = ("alert", "insulin", "carbs", "exercise", "health", "activity", "sensor", "device")


def _convert(fields: Fields, _: frozenset[str]) -> Export:
    event, value = fields["event"], fields["value"]
    kind = labelled(
        {
            Kind.SENSOR: is_one_of(event, "egv"),
            Kind.METER: is_one_of(event, "calibration"),
            # It is not known what this measures, so it can raise an alarm but is no test.
            Kind.SCAN: is_one_of(event, "fasting glucose"),
        }
    )
    # An alert's row has its limit where a reading would be.
    is_other = kind.blank & (value.blank | is_one_of(event, *_OTHER_EVENTS))
    aside = {
        Aside.MEAL: is_other & is_a_meal(fields["grams"]),
        Aside.NOT_GLUCOSE: is_other,
        Aside.UNKNOWN: kind.blank,
    }
    is_off_scale = is_one_of(fields["subtype"], "high", "low")
    value = value.where(~is_off_scale, fields["subtype"])
    return Export(time=fields["time"], value=value, kind=kind, aside=labelled(aside))


CSV = TableFormat(
    "Dexcom Clarity",
    needs={
        "time": ("Timestamp",),
        "event": ("Event Type",),
        "subtype": ("Event Subtype",),
        "value": ("Glucose Value",),
    },
    may_have={"grams": ("Carb Value",)},
    convert=_convert,
)
