"""Read Apple Health's export.xml, alone or in its zip."""

import re
from collections.abc import Iterator

from gravida.clinical.readings import Kind
from gravida.intake.devices.formats import (
    AFTER,
    BEFORE,
    SMALLEST_MEAL_GRAMS,
    Aside,
    Element,
    Record,
    XmlFormat,
)
from gravida.intake.devices.json_values import number

_GLUCOSE, _FOOD = (
    "HKQuantityTypeIdentifierBloodGlucose",
    "HKQuantityTypeIdentifierDietaryCarbohydrates",
)
_MEAL_TIMES = {"1": BEFORE, "2": AFTER}
_OTHER = Record(0, aside=Aside.NOT_GLUCOSE)


def _records(elements: Iterator[Element]) -> Iterator[Record]:
    """A record is held back until its metadata has been seen."""
    held = None
    for line, _, name, given in elements:
        if name == "MetadataEntry":
            if held and given.get("key") == "HKBloodGlucoseMealTime":
                tag = _MEAL_TIMES.get(given.get("value", ""), "")
                held = held._replace(tag=tag, meaning=tag)
            elif held and given.get("key") == "HKWasUserEntered" and given.get("value") == "1":
                held = held._replace(kind=Kind.METER)
            continue
        if held:
            yield held
            held = None
        if name != "Record":
            continue
        if given.get("type") == _GLUCOSE:
            unit = re.sub("<.*>", "", given.get("unit", "")[:99])
            time, value = given.get("startDate", ""), given.get("value", "")
            held = Record(line, time, value, unit, device=given.get("sourceName", ""))
        elif given.get("type") == _FOOD and number(given, "value") >= SMALLEST_MEAL_GRAMS:
            yield Record(line, given.get("startDate", ""), aside=Aside.MEAL)
        else:
            yield _OTHER
    if held:
        yield held


XML = XmlFormat("Apple Health", "HealthData", _records)
# Its name is translated.
ZIPPED = re.compile(r"(?!.*_cda\.)[^.]+\.xml", re.IGNORECASE)
DOCUMENTS = re.compile(r".*_cda\.xml", re.IGNORECASE)
