"""What an Observation holds: home readings, a laboratory's results, or something else."""

from enum import Enum, auto
from typing import Any

from gravida.clinical.units import find_unit
from gravida.intake.devices.formats import FASTING
from gravida.intake.devices.json_values import at, entries, text
from gravida.intake.fhir import codes, measurements
from gravida.intake.fhir.codes import codes_in, words_in


class Holds(Enum):
    """What an Observation holds. `UNKNOWN` may be blood glucose, and `UNCODED` does not say."""

    READINGS = auto()
    RESULTS = auto()
    UNKNOWN = auto()
    UNCODED = auto()
    MEAL = auto()
    CONTROL = auto()
    NOT_GLUCOSE = auto()


def of(tree: Any, categories: set[str]) -> tuple[Holds, list[Any]]:
    """Return what an Observation holds, and which of itself and its components hold it."""
    parts = [tree, *entries(tree, "component")]
    own_codes, is_laboratory = codes_in(tree, "code"), bool(categories & codes.LABORATORY)
    described = f"{words_in(tree, 'code')} {text(tree, 'specimen', 'display')}"
    if own_codes & codes.URINE or (
        codes.NAMES_OTHER_FLUID.search(described) and not own_codes & codes.KNOWN - codes.BLOOD
    ):
        return Holds.NOT_GLUCOSE, []
    known = [part for part in parts if codes_in(part, "code") & codes.KNOWN]
    given = {code for part in known for code in codes_in(part, "code") & codes.KNOWN}
    unknown = [part for part in parts if _may_be_glucose(part, is_laboratory)]
    if not known:
        if unknown:
            return Holds.RESULTS if is_laboratory else Holds.UNKNOWN, unknown
        if codes.MEAL_CONTEXT in own_codes:
            return Holds.MEAL, []
        return Holds.NOT_GLUCOSE if at(tree, "code") else Holds.UNCODED, []
    if codes.CONTROL in given:
        return Holds.CONTROL, []
    # A component needs no glucose code of its own if the Observation has one, and no value.
    measured = [part for part in known if part is not tree or measurements.has_value(part)]
    measured = measured or unknown or known
    is_self_test = bool(categories) and not is_laboratory
    tests = given & codes.RESULTS.keys() - (codes.FASTING_PLASMA if is_self_test else frozenset())
    is_by_device = given & (codes.SENSOR | codes.METER) and not tests - codes.FASTING_PLASMA
    return Holds.RESULTS if (
        tests or is_laboratory
    ) and not is_by_device else Holds.READINGS, measured


def _may_be_glucose(part: Any, is_laboratory: bool) -> bool:
    """Return whether a value whose code is not known could be a blood glucose or an HbA1c."""
    words, unit = words_in(part, "code"), measurements.unit_of(part)
    given = codes_in(part, "code")
    if not measurements.has_value(part) or given & codes.URINE or is_ketones(part):
        return False
    if codes.NAMES_GLUCOSE.search(f"{words} {' '.join(given)}"):
        is_likely_unit = find_unit(unit) or unit in ("", "mmol/mol") or "a1c" in words.lower()
        return bool(is_likely_unit or is_laboratory) and not codes.NAMES_OTHER_FLUID.search(words)
    is_loinc = any("loinc" in text(own, "system") for own in entries(part, "code", "coding"))
    return bool(find_unit(unit)) and not is_loinc and not (is_laboratory and words)


def is_glucose(part: Any) -> bool:
    """Return whether its code or its words say that it measures glucose."""
    is_named = codes.NAMES_GLUCOSE.search(words_in(part, "code"))
    return bool(is_named or codes_in(part, "code") & codes.KNOWN)


def is_ketones(part: Any) -> bool:
    """Return whether an Observation or component measures ketones, in blood or urine."""
    is_named = codes.NAMES_KETONES.search(words_in(part, "code")) and not is_glucose(part)
    return bool(is_named or codes_in(part, "code") & codes.KETONES)


def result_named(given: set[str], tag: str) -> str:
    """Return which result of a test a laboratory's codes and meal tag name, if any."""
    named = {codes.RESULTS[code] for code in given if code in codes.RESULTS} - {""}
    if len(named) == 1:
        return named.pop()
    return "fasting" if not named and given & codes.BLOOD and tag == FASTING else ""
