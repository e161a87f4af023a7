"""Read mySugr's CSV."""

import re

from gravida.intake.devices.formats import (
    Aside,
    Export,
    Fields,
    TableFormat,
    is_a_meal,
    labelled,
)
from gravida.intake.options import DateOrder

_TAGS = {
    "before": ("before the meal", "før måltidet", "vor dem essen"),
    "after": ("after the meal", "efter måltidet", "nach dem essen"),
    "fasting": ("fasting", "fastende", "nüchtern"),
    "bedtime": ("bedtime", "sengetid", "schlafenszeit"),
    "night": ("at night", "om natten", "nachts"),
    "breakfast": ("breakfast", "morgenmad", "frühstück"),
    "lunch": ("lunch", "frokost", "mittagessen"),
    "dinner": ("dinner", "aftensmad", "abendessen"),
    "snack": ("snack", "mellemmåltid"),
}
_MEALS = frozenset(["breakfast", "lunch", "dinner"])


def _meaning(tags: str) -> str:
    """Moods are passed over. So is a meal alone, which may as well be before it as after."""
    given = {tag.strip() for tag in re.split("[,;]", tags.casefold())}
    words = [word for word, spellings in _TAGS.items() if given.intersection(spellings)]
    if "fasting" in words:
        return "fasting"
    # "After the meal" keeps its target, though it was bedtime too.
    if "after" in words or ("before" in words and _MEALS.intersection(words)):
        words = [word for word in words if word not in ("bedtime", "night")]
    return "" if set(words) <= _MEALS else " ".join(words)


def _convert(fields: Fields, _: frozenset[str]) -> Export:
    value, is_english = fields["value"], fields["date"].header.casefold() == "date"
    return Export(
        date=fields["date"],
        time=fields["time"],
        value=value,
        tag=fields["tags"],
        meaning=fields["tags"].rewritten(_meaning),
        aside=labelled(
            {Aside.MEAL: value.blank & is_a_meal(fields["grams"]), Aside.NOT_GLUCOSE: value.blank}
        ),
        order=None if is_english else DateOrder.DMY,
    )


CSV = TableFormat(
    "mySugr",
    needs={
        "date": ("Date", "Dato", "Datum"),
        "time": ("Time", "Tid", "Zeit"),
        "value": (
            "Blood Glucose Measurement",
            "Blood Sugar Measurement",
            "Blodsukkermåling",
            "Blutzuckermessung",
        ),
    },
    may_have={"tags": ("Tags",), "grams": ("Meal Carbohydrates", "Kulhydrater mad")},
    convert=_convert,
)
