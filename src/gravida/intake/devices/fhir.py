"""Read FHIR R4 Observations of glucose, in a bundle or alone."""

import re
from collections.abc import Iterator
from typing import Any

from gravida.clinical.readings import Kind
from gravida.clinical.units import find_unit
from gravida.errors import InputError
from gravida.intake.devices.formats import (
    AFTER,
    BEDTIME,
    BEFORE,
    FASTING,
    HIGH,
    LOW,
    Aside,
    JsonFormat,
    Record,
)
from gravida.intake.devices.json_values import at, entries, number, text

# LOINC, SNOMED, and the Personal Health Device guide's ISO 11073 codes.
_FASTING = {"14770-2", "41604-0", "1558-6", "14771-0"}
_SENSOR = {"99504-3", "105272-9", "160212"}
_BLOOD = {
    "14743-9",
    "41653-7",
    "15074-8",
    "2339-0",
    "2345-7",
    "14749-6",
    "32016-8",
    "160184",
    "434912009",
    "434910001",
    "434911002",
    "33747003",
    "160368",
}
_CONTROL, _MEAL_CONTEXT = "160208", "8417864"
_GLUCOSE = {*_FASTING, *_SENSOR, *_BLOOD, _CONTROL}
_MEANINGS = {
    **dict.fromkeys(("8417876", "WAKE", "16985007", "fasting", *_FASTING), FASTING),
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


def _codes(tree: Any, key: str) -> set[str]:
    return {text(coding, "code") for coding in entries(tree, key, "coding")}


def _parts(observation: Any) -> list[Any]:
    """Itself, its components and its extensions, any of which may hold the value or the meal."""
    extensions = list(entries(observation, "extension"))
    inner = [part for extension in extensions for part in entries(extension, "extension")]
    return [observation, *entries(observation, "component"), *extensions, *inner]


def _meaning(observation: Any) -> str:
    parts = _parts(observation)
    codes = {
        c for part in parts for key in ("code", "valueCodeableConcept") for c in _codes(part, key)
    }
    meaning = next((meaning for code, meaning in _MEANINGS.items() if code in codes), "")
    offsets = (number(p, "valueQuantity", "value") for p in parts if text(p, "url") == "offset")
    return _HOURS.get(next(offsets, 0), "") * meaning.startswith("after") + meaning


def _whose_and_when(observation: Any) -> tuple[str, str]:
    times = (("effectiveDateTime",), ("effectiveInstant",), ("effectivePeriod", "start"))
    subject = text(observation, "subject", "reference").partition("/_history")[0]
    # A reference such as "#p" means something only inside its own resource.
    subject = "" if subject.startswith("#") else subject
    return (
        re.split("[/:]", subject)[-1] or text(observation, "subject", "identifier", "value"),
        next(filter(None, (text(observation, *keys) for keys in times)), ""),
    )


def _records(tree: Any) -> Iterator[Record]:
    if any(text(link, "relation") == "next" for link in entries(tree, "link")):
        yield Record(0, aside=Aside.MORE_PAGES)
    resources = [at(entry, "resource") for entry in entries(tree, "entry")] or [tree]
    nameless = {
        str((at(r, "subject"), at(r, "contained")))
        for r in resources
        if at(r, "subject") and not _whose_and_when(r)[0]
    }
    if len(nameless) > 1:
        raise InputError("The FHIR bundle seems to hold several women, but gives them no ids.")
    contexts = {
        _whose_and_when(r): _meaning(r)
        for r in resources
        if _MEAL_CONTEXT in _codes(r, "code") and not _is_withdrawn(r)
    }
    for row, resource in enumerate(resources, 1):
        id_, time = _whose_and_when(resource)
        record = Record(row, time, id=id_)
        found = [part for part in _parts(resource) if _codes(part, "code") & _GLUCOSE]
        if text(resource, "resourceType") != "Observation" or not found:
            yield record._replace(
                aside=Aside.UNKNOWN if _may_be_glucose(resource) else Aside.NOT_GLUCOSE
            )
        elif _is_withdrawn(resource):
            yield record._replace(aside=Aside.WITHDRAWN)
        else:
            meaning = _meaning(resource) or contexts.get((id_, time), "")
            measured = [part for part in found if at(part, "valueQuantity")] or found[:1]
            yield from (
                _measured(part, record._replace(tag=meaning, meaning=meaning)) for part in measured
            )


def _is_withdrawn(resource: Any) -> bool:
    return text(resource, "status") in ("entered-in-error", "cancelled")


def _may_be_glucose(resource: Any) -> bool:
    unit = text(resource, "valueQuantity", "code") + text(resource, "valueQuantity", "unit")
    code = str(at(resource, "code")).casefold()
    return bool(find_unit(unit)) and ("gluc" in code or "loinc" not in code)


def _measured(part: Any, record: Record) -> Record:
    codes, amount = _codes(part, "code"), at(part, "valueQuantity")
    absent = _codes(part, "dataAbsentReason")
    value = text(amount, "comparator") + text(amount, "value") or text(part, "valueString")
    return record._replace(
        value=HIGH
        if "positive-infinity" in absent
        else LOW
        if "negative-infinity" in absent
        else value,
        unit=text(amount, "code") or text(amount, "unit"),
        kind=Kind.SENSOR if codes & _SENSOR else "",
        aside=Aside.CONTROL if _CONTROL in codes else "",
    )


JSON = JsonFormat(
    "FHIR", lambda tree: text(tree, "resourceType") in ("Bundle", "Observation"), _records
)
