"""The codes that say what an Observation measured: LOINC's, SNOMED's and ISO 11073's."""

import re
from typing import Any

from gravida.intake.devices.formats import AFTER, BEDTIME, BEFORE, FASTING
from gravida.intake.devices.json_values import at, entries, number, text

SENSOR = frozenset(["99504-3", "105272-9", "160212", "434910001"])
_FASTING_BY_METER = ("14770-2", "41604-0")
# These name a meter, a test strip or capillary blood, so they are readings in any category.
_BY_METER = ("14743-9", "41653-7", "32016-8", "2340-8", "72516-8", "160184", "160188", "160368")
METER = frozenset([*_FASTING_BY_METER, *_BY_METER])
# These do not say who measured it, so the category decides.
BLOOD = frozenset(["15074-8", "2339-0", "2345-7", "14749-6", "434911002", "434912009", "33747003"])
FASTING_PLASMA = frozenset(["1558-6", "14771-0", "77145-1"])
_RESULTS = {
    "fasting": (*FASTING_PLASMA, "1552-9", "14996-3", "1549-5"),
    "one_hour": ("1507-3", "51597-3", "1501-6"),
    "two_hour": ("1518-0", "14995-5", "1514-9", "14759-5", "20436-2"),
    "three_hour": ("1530-5", "20437-0"),
    "challenge": ("1504-0", "14754-6"),
    "hba1c": ("4548-4", "17856-6", "59261-8"),
    # An hour after an unstated load, which may be a challenge or a tolerance test.
    "": ("20438-8", "14756-1"),
}
RESULTS = {code: name for name, own in _RESULTS.items() for code in own}
CONTROL, MEAL_CONTEXT = "160208", "8417864"
KNOWN = frozenset([*SENSOR, *METER, *BLOOD, *RESULTS, CONTROL])
URINE = frozenset(["5792-7", "25428-4", "2350-7"])
# In blood, and then in urine.
KETONES = frozenset(["53061-8", "6873-4", "29512-1", "2514-8", "5797-6", "33903-6", "22702-5"])
LABORATORY = frozenset(["laboratory", "LAB", "CH"])

NAMES_GLUCOSE = re.compile(r"gluc|gluk|glyc[aeé]+m|sugar|gtt|a1c|\b[cfr]?[bp]g\b", re.IGNORECASE)
NAMES_KETONES = re.compile(r"keton|hydroxybutyr|\bbo?hb\b", re.IGNORECASE)
NAMES_OTHER_FLUID = re.compile(r"urin|\bcsf\b|spinal", re.IGNORECASE)

_MEANINGS = {
    **dict.fromkeys(
        ("8417876", "WAKE", "16985007", "fasting", *_FASTING_BY_METER, *FASTING_PLASMA), FASTING
    ),
    "ACM": "before breakfast",
    "ACD": "before lunch",
    "ACV": "before dinner",
    "PCM": "after breakfast",
    "PCD": "after lunch",
    "PCV": "after dinner",
    **dict.fromkeys(("8417868", "AC", "307165006"), BEFORE),
    **dict.fromkeys(("8417872", "PC", "24863003"), AFTER),
    **dict.fromkeys(("8417908", "HS"), BEDTIME),
}
_HOURS = {60.0: "1h ", 120.0: "2h "}


def codes_in(tree: Any, *keys: str) -> set[str]:
    """Return the codes of the CodeableConcept under these keys."""
    return {text(coding, "code") for coding in entries(tree, *keys, "coding")} - {""}


def words_in(tree: Any, *keys: str) -> str:
    """Return the words for a person in the CodeableConcept under these keys."""
    displays = (text(coding, "display") for coding in entries(tree, *keys, "coding"))
    return " ".join(filter(None, (text(tree, *keys, "text"), *displays)))


def categories(resource: Any) -> set[str]:
    """Return the codes of a resource's categories. Before R4, some had one and not a list."""
    given = [*entries(resource, "category"), at(resource, "category")]
    return {code for category in given for code in codes_in(category)}


def meal_tag(observation: Any) -> str:
    """Return the meal tag that an Observation's code, components or extensions give, if any."""
    extensions = list(entries(observation, "extension"))
    inner = [part for extension in extensions for part in entries(extension, "extension")]
    parts = [observation, *entries(observation, "component"), *extensions, *inner]
    given = {
        code
        for part in parts
        for key in ("code", "valueCodeableConcept")
        for code in codes_in(part, key)
    }
    tag = next((tag for code, tag in _MEANINGS.items() if code in given), "")
    offsets = (number(p, "valueQuantity", "value") for p in parts if text(p, "url") == "offset")
    return _HOURS.get(next(offsets, 0), "") + tag if tag.startswith("after") else tag
