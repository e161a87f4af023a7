"""The columns of the pregnancies table, and how each is recognised."""

from dataclasses import replace

from gravida.clinical.catalogue import known_inputs
from gravida.clinical.inputs import ID, InputSpec
from gravida.errors import InputError
from gravida.intake.options import ReadOptions
from gravida.intake.placing import care
from gravida.intake.placing.hospital_numbers import (
    HOSPITAL_NUMBER,
    ask_for_hospital_number,
    place_hospital_number,
)
from gravida.intake.placing.placement import Concern
from gravida.intake.placing.placer import Placer, Role
from gravida.intake.pregnancies import identity
from gravida.intake.readings.layouts import HOURS, looks_like_readings
from gravida.intake.tables.headers import names_input
from gravida.intake.tables.table import Layout, Table

CASELOAD = "caseload"
# An ending takes her off the list, so every word of its heading must be understood.
_OF_A_DATE = r"(?:actual|date|time|datetime|of|and|on|dt|dttm|instant)"
_WHEN_IT_ENDED = (
    rf"^(?:{_OF_A_DATE} )*(?:deliv(?:ery|ered)?|(?:baby|infant)(?: s)? (?:dob|date of birth|born)|"
    rf"pregnancy end(?:ed)?)(?: {_OF_A_DATE})*$"
)


def _spec(name: str, synonyms: str = "") -> InputSpec:
    return InputSpec(name, tuple(filter(None, synonyms.split(", "))))


def _date(name: str, label: str, synonyms: str = "", words: str = "", unless: str = "") -> Role:
    unless = "|".join(filter(None, (care.OF_THE_PAST, unless)))
    return Role(_spec(name, synonyms), label, words, lambda cells: cells.may_be_dates, unless)


def _number(name: str, label: str, synonyms: str, words: str) -> Role:
    unless = r"gest|baby|infant|partner|father|menarche"
    spec = known_inputs()[name]
    return Role(_spec(name, synonyms), label, words, lambda cells: cells.fit(spec), unless)


def _target(name: str, label: str, moments: str) -> Role:
    forms = ("{} target", "target {}", "{} glucose target", "{} limit")
    synonyms = tuple(form.format(moment) for moment in moments.split(", ") for form in forms)
    return Role(InputSpec(name, synonyms), f"Her target: {label}")


DUE_DATE = _date(
    "due_date",
    "Her due date",
    "due, edd, estimated due date, expected date of delivery",
    r"\bed[dbc]\b|\bdue date|(?:expected|estimated|\best) (?:\w+ ){0,2}(?:deliv|birth|confin)",
    r"review|test|gtt|appointment|scan due|bloods",
)
DUE_DATE = replace(DUE_DATE, preferred=r"agreed|final|working|confirmed|scan|\buss?\b")
ENDED_ON = _date(
    "ended_on",
    "The date on which her pregnancy ended",
    "ended, end date, delivered, delivered on, delivery date, date of delivery",
    _WHEN_IT_ENDED,
)
_PAST_DATES = (
    _date(
        "diagnosed_on",
        "The date of her diagnosis",
        "diagnosed, diagnosis date, date of diagnosis, date diagnosed",
        r"\bdiag|\bdx\b",
    ),
    _date(
        "treatment_since",
        "The date on which her treatment began",
        "treatment start, treatment started, treatment start date",
        r"(?:treatment|therapy|\brx|\bmeds?|medication) (?:start|since|from|commenced)",
    ),
    _date(
        "last_review",
        "Her last review",
        "last reviewed, last review date, reviewed on, last seen",
        r"^(?:date )?(?:of )?last (?:review|reviewed|seen)(?: date| on)?$",
    ),
    ENDED_ON,
)
_OTHER_DATES = (
    DUE_DATE,
    _date("next_review", "Her next review", "next review date, review due", r"next review"),
    _date("inpatient_until", "In hospital until"),
    _date("ceiling_until", "The end of her plan for very highs"),
)
_TARGETS = {
    "fasting": _target("fasting_target", "fasting", "fasting"),
    "before_meal": _target(
        "before_meal_target", "before meals", "before meal, pre meal, preprandial"
    ),
    "after_meal": _target(
        "after_meal_target", "after meals", "after meal, post meal, postprandial"
    ),
    "one_hour": _target("one_hour_target", "at 1 hour", "one hour, 1 hour, 1h, 1hr"),
    "two_hour": _target("two_hour_target", "at 2 hours", "two hour, 2 hour, 2h, 2hr"),
}
AGE = _number("age", "Her age", "maternal age, age at booking", r"\bage\b")
BMI = _number(
    "bmi", "Her BMI", "body mass index, booking bmi, bmi at booking", r"\bbmi\b|body mass"
)
_FOR_THE_LIST = (
    *identity.CALLING,
    *_OTHER_DATES,
    *_PAST_DATES,
    care.TREATMENT,
    Role(HOURS, "The hours after meals at which she tests"),
    Role(_spec("tests_per_day", "tests a day, daily tests, readings per day"), "Her tests a day"),
    Role(_spec("pinned", "pin, pin reason"), "A reason to keep her on the list"),
    Role(_spec("ceiling"), "The ceiling of her plan for very highs"),
    AGE,
    BMI,
    *_TARGETS.values(),
)
ABOUT_HER = (*identity.IDENTIFYING, *identity.WRITING, identity.TEAM)
_FOR_THE_CLINIC = (*ABOUT_HER, *care.OUTCOMES)

BY_NAME = {r.name: r.spec for r in _FOR_THE_LIST if r not in (identity.FORENAME, identity.SURNAME)}
NAMES = tuple(role.name for role in (*_FOR_THE_LIST, *_FOR_THE_CLINIC))
PAST_DATES = frozenset(role.name for role in _PAST_DATES)
DATES = PAST_DATES | {role.name for role in _OTHER_DATES}
# Each target column, and the limit that it sets.
TARGETS = {role.name: limit for limit, role in _TARGETS.items()}

_SPECS = (ID, *(role.spec for role in (*_FOR_THE_LIST, *ABOUT_HER)))
LAYOUT = Layout(
    "an id column",
    lambda header: any(names_input(header, spec) for spec in _SPECS),
    lambda headers: any(names_input(h, ID) for h in headers) and not looks_like_readings(headers),
    is_asked_about=True,
)


def placed(table: Table, options: ReadOptions) -> Table:
    """Return the table with every column assigned. Raise `InputError` if any is in doubt."""
    if options.clinic is None and looks_like_readings([c.header for c in table.columns]):
        raise InputError(
            f"{table.name} holds readings.", option_hint="--pregnancies takes one row a pregnancy."
        )
    roles = (*_FOR_THE_LIST, *(_FOR_THE_CLINIC if options.clinic else ()))
    placer = Placer(table, CASELOAD, (HOSPITAL_NUMBER, *roles), options)
    first = [
        role.name
        for role in roles
        if role.name not in identity.PLACED_LAST and role not in care.OUTCOMES
    ]
    placer.by_heading(*first, identity.NAME.name)
    placer.by_cells(*first)
    place_hospital_number(placer)
    identity.place_last(placer)
    for cells in (cells for cells in placer.unread if cells.says("target|limit")):
        placer.doubt(cells, Concern.WHICH_TARGET, "after_meal_target")
    care.doubt_treatments(placer)
    if options.clinic:
        care.place_outcomes(placer)
        care.doubt_outcomes(placer)
        care.doubt_results(placer)
    ask_for_hospital_number(placer)
    return placer.settled()
