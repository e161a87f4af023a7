"""Read the Contour Diabetes app's CSV."""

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
    translated,
)

_POLISH = {"na czczo": FASTING, "przed posiłkiem": BEFORE, "po posiłku": AFTER}


def _convert(fields: Fields, _: frozenset[str]) -> Export:
    value, marker = fields["value"], fields["marker"]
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
    )


CSV = TableFormat(
    "Contour",
    needs={
        "time": ("Date and Time", "Data i godzina"),
        "value": ("BGValue", "Readings"),
        "marker": ("Meal Marker", "Znacznik posiłku"),
    },
    may_have={"grams": ("Meal[g]", "Posiłek[g]")},
    convert=_convert,
)
