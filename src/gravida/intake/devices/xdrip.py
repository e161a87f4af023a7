"""Read the SiDiary CSV that xDrip+ writes, alone or in its zip. It is always in mg/dL."""

import re

from gravida.clinical.readings import Kind
from gravida.clinical.remarks import RemarkKind
from gravida.clinical.units import Unit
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
)
from gravida.intake.devices.nightscout import sensor_values
from gravida.intake.readings.remarks import RemarkColumn
from gravida.intake.tables.columns import Column


def _convert(fields: Fields, _: frozenset[str]) -> Export:
    value, coded = sensor_values(fields["sensor"], Unit.MG_DL)
    other = {
        Aside.MEAL: is_a_meal(fields["grams"]),
        Aside.NOT_GLUCOSE: fields["meter"].blank,
    }
    return Export(
        date=fields["date"],
        time=fields["time"],
        value=value,
        unit=Column.repeating(Unit.MG_DL, len(value)),
        kind=Column.repeating(Kind.SENSOR, len(value)),
        more_values=(Measured(fields["meter"], Kind.METER),),
        aside=coded.where(~value.blank, labelled(other)),
        order=dotted_is_day_first(fields["date"]),
        remarks=(
            meals(fields["grams"]),
            doses(fields["bolus"], BOLUS),
            RemarkColumn(RemarkKind.NOTE, fields["notes"]),
        ),
    )


CSV = TableFormat(
    "xDrip+",
    needs={"date": ("DAY",), "time": ("TIME",), "sensor": ("UDT_CGMS",)},
    may_have={
        "meter": ("BG_LEVEL",),
        "grams": ("CH_GR",),
        "bolus": ("BOLUS",),
        "notes": ("REMARK",),
    },
    convert=_convert,
)
ZIPPED = re.compile(r"export(?:CSV)?\d{8}-\d{6}\.csv", re.IGNORECASE)
