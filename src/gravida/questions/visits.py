"""The facts and results that each stage of the pathway records, as text with its unit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from typing import get_args

import numpy as np

from gravida.clinical.catalogue import known_inputs
from gravida.clinical.diagnosis import WEEKS, Criteria, Diagnosis, Test, diagnoses
from gravida.clinical.inputs import NO, YES, InputSpec
from gravida.clinical.measured import Measured


class Stage(StrEnum):
    BOOKING = "booking"
    TOLERANCE_TEST = "tolerance-test"
    BIRTH = "birth"
    POSTNATAL_TEST = "postnatal-test"
    YEARLY_TEST = "yearly-test"
    ACTION = "action"

    @property
    def label(self) -> str:
        return self.replace("-", " ")

    @property
    def happens_once(self) -> bool:
        return self in (Stage.BOOKING, Stage.BIRTH)


LATER_TESTS = (Stage.POSTNATAL_TEST, Stage.YEARLY_TEST)
LATER_STAGES = (*LATER_TESTS, Stage.ACTION)
TESTS = (Stage.TOLERANCE_TEST, *LATER_TESTS)
RESULTS: tuple[str, ...] = get_args(Test)
# A test is unread where a cell of its row could not be, and the rest gives no diagnosis.
DIAGNOSING, UNREAD = ("gdm", "overt"), "unread"
# Among a test's values, why it may not be this pregnancy's. It is then unread, whatever it shows.
DOUBT, NO_DATE = "doubt", "its date could not be read, so it stands under the day it came"
REMINDED, ACTED_ON, HANDED_OVER, LEFT = (
    "reminded",
    "result acted on",
    "under diabetes care",
    "left our area",
)

_KNOWN = known_inputs()
_PREVALENCE = _KNOWN["high_prevalence_ethnicity"].choices
_ETHNICITIES = {
    "White": _PREVALENCE[NO],
    **{
        group: tuple(filter(re.compile(words).search, _PREVALENCE[YES]))
        for group, words in {
            "South Asian": "indian|pakistani|bangladeshi",
            "Black": "black|african|caribbean",
            "Middle Eastern": "arab",
        }.items()
    },
    "East Asian": ("chinese", "other ethnic groups - chinese"),
    "Mixed": tuple(
        f"{start}white and {other}"
        for start in ("", "mixed - ")
        for other in ("asian", "black african", "black caribbean")
    ),
    "Other": (),
}
_LOSSES = (
    *("loss", "stillbirth", "stillborn", "sb", "miscarriage", "abortion", "ectopic", "termination"),
    *("termination of pregnancy", "top", "death", "demise", "died", "nnd", "iud", "iufd"),
)
_KINDS_OF_LOSS = (
    *("", "antepartum", "intrapartum", "antenatal", "intrauterine", "fetal", "foetal", "pregnancy"),
    *("early", "late", "missed", "neonatal", "early neonatal", "late neonatal", "late fetal"),
)
LOSS = InputSpec(
    "loss",
    ("ending", "outcome", "birth outcome", "pregnancy outcome", "outcome of pregnancy"),
    label="a loss, such as a stillbirth",
    choices={
        NO: ("birth", "live birth", "livebirth", "live", "liveborn", "alive"),
        YES: tuple(f"{kind} {loss}".strip() for kind in _KINDS_OF_LOSS for loss in _LOSSES),
    },
)
_RELATIVES = _KNOWN["relative_with_diabetes"]
_OWN = {
    "ethnicity": InputSpec(
        "ethnicity", ("ethnic group", "ethnic origin"), choices=_ETHNICITIES, otherwise="Other"
    ),
    "high_prevalence_ethnicity": replace(_KNOWN["high_prevalence_ethnicity"], vague_synonyms=()),
    # Under this name and with these words, one column serves every published score.
    "family_history": replace(
        _RELATIVES,
        name="family_history",
        synonyms=(_RELATIVES.name, *_RELATIVES.synonyms),
        choices={
            "no": ("none", "0"),
            **{k: v for k, v in _RELATIVES.choices.items() if k != "none"},
        },
    ),
    "loss": LOSS,
    "parity": InputSpec("parity", ("previous births",), {"": (0, 20)}, label="earlier births"),
    "action": InputSpec(
        "action",
        label="what was done",
        choices=dict.fromkeys((REMINDED, ACTED_ON, HANDED_OVER, LEFT), ()),
    ),
}
_NAMES = {
    Stage.BOOKING: (
        "age",
        "bmi",
        "parity",
        "ethnicity",
        "high_prevalence_ethnicity",
        "family_history",
        "previous_gdm",
        "previous_large_baby",
    ),
    Stage.TOLERANCE_TEST: RESULTS,
    Stage.BIRTH: ("breastfed", "loss"),
    Stage.POSTNATAL_TEST: ("fasting", "two_hour", "hba1c"),
    Stage.YEARLY_TEST: (
        "hba1c",
        "fasting",
        "two_hour",
        "bmi",
        "waist",
        "active_daily",
        "fruit_or_vegetables_daily",
        "blood_pressure_drugs",
    ),
    Stage.ACTION: ("action",),
}
FIELDS = {stage: [(_KNOWN | _OWN)[name] for name in names] for stage, names in _NAMES.items()}


@dataclass(frozen=True)
class Visit:
    """A test's `result` is by the criteria in force when it was recorded.

    `entered` is its place in the order in which visits were recorded.
    """

    stage: Stage
    day: date
    values: Mapping[str, str]
    result: str = ""
    entered: int = 0


def as_text(spec: InputSpec, number: float, unit: str) -> str:
    """In the unit reported, since paired limits are not each other converted."""
    return f"{number:g} {unit}" if len(spec.ranges) > 1 else f"{number:g}"


def judged(
    criteria: Criteria, tests: Sequence[Mapping[str, str]], weeks_after_birth: Sequence[float]
) -> list[Diagnosis]:
    def measured(name: str) -> Measured:
        spec = _KNOWN[name]
        if name == WEEKS:
            return Measured.of(spec, np.array(weeks_after_birth, float))
        cells = [test.get(name, f"nan {spec.unit}").split() for test in tests]
        units = np.array([list(spec.ranges).index(unit) for _, unit in cells], np.int8)
        return Measured(spec, np.array([float(number) for number, _ in cells]), units)

    return diagnoses(criteria, {name: measured(name) for name in criteria.inputs}) if tests else []
