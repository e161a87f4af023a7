"""Read the Contour Diabetes app's CSV."""

from gravida.clinical.remarks import RemarkKind
from gravida.intake.devices.formats import (
    AFTER,
    BEFORE,
    FASTING,
    Aside,
    Export,
    Fields,
    TableFormat,
    dotted_is_day_first,
    is_a_meal,
    labelled,
    meals,
    translated,
)
from gravida.intake.readings.remarks import RemarkColumn

_POLISH = {"na czczo": FASTING, "przed posiłkiem": BEFORE, "po posiłku": AFTER}


def _convert(fields: Fields, _: frozenset[str]) -> Export:
    value, marker = fields["value"], fields["tag"]
    aside = {
        Aside.CONTROL: marker.matches("^control(?: solution| test)*$"),
        Aside.MEAL: value.blank & is_a_meal(fields["grams"]),
        Aside.NOT_GLUCOSE: value.blank,
    }
    return Export(
        time=fields["time"],
        value=value,
        tag=marker,
        meaning=translated(marker, _POLISH),
        aside=labelled(aside),
        order=dotted_is_day_first(fields["time"]),
        remarks=(
            meals(fields["grams"]),
            RemarkColumn(RemarkKind.NOTE, fields["notes"]),
            RemarkColumn(RemarkKind.NOTE, fields["medication"], "medication"),
        ),
    )


CSV = TableFormat(
    "Contour",
    needs={
        "time": ("Date and Time", "Data i godzina"),
        "value": ("BGValue", "Readings"),
        "tag": ("Meal Marker", "Znacznik posiłku"),
    },
    may_have={
        "grams": ("Meal[g]", "Posiłek[g]"),
        "notes": ("Notes", "Uwagi"),
        "medication": ("Medication", "Leki"),
    },
    convert=_convert,
)
