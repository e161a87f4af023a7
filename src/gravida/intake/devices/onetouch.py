"""Read OneTouch Reveal's CSV, where insulin, food and glucose share one column."""

from gravida.intake.devices.formats import (
    Aside,
    Export,
    Fields,
    TableFormat,
    is_a_meal,
    is_one_of,
    labelled,
)
from gravida.intake.parsers.meal_tags import without_comments


def _convert(fields: Fields, _: frozenset[str]) -> Export:
    item, value, unit = fields["item"], fields["value"], fields["unit"]
    is_glucose = is_one_of(item, "blood sugar reading", "blood glucose")
    aside = {
        Aside.CONTROL: item.matches("control")
        | fields["tag"].matches("^control(?: solution| test)*$"),
        Aside.MEAL: is_one_of(item, "carbs") & is_a_meal(value),
        Aside.UNKNOWN: ~is_glucose & unit.matches("mg|mmol") & ~item.matches("ketone|a1c"),
        Aside.NOT_GLUCOSE: ~is_glucose,
    }
    # The same cell may hold a note, which is not kept.
    tag = fields["tag"].rewritten(without_comments)
    return Export(
        time=fields["time"], value=value, unit=unit, tag=tag, meaning=tag, aside=labelled(aside)
    )


CSV = TableFormat(
    "OneTouch Reveal",
    needs={"item": ("Item Type",), "time": ("Date and Time",), "value": ("Value",)},
    may_have={"unit": ("Unit",), "tag": ("Additional Value", "Additional Notes")},
    convert=_convert,
)
