"""The columns of the pregnancies table, and the headers by which each is recognised."""

from gravida.clinical.inputs import ID, InputSpec
from gravida.intake.readings.layouts import HOURS, looks_like_readings
from gravida.intake.tables.headers import names_input
from gravida.intake.tables.table import Layout


def _spec(name: str, synonyms: str = "") -> InputSpec:
    return InputSpec(name, tuple(filter(None, synonyms.split(", "))))


def _target(name: str, moments: str) -> InputSpec:
    forms = ("{} target", "target {}", "{} glucose target", "{} limit")
    return InputSpec(name, tuple(form.format(m) for m in moments.split(", ") for form in forms))


_PAST_DATES = (
    _spec("diagnosed_on", "diagnosed, diagnosis date, date of diagnosis, date diagnosed"),
    _spec("treatment_since", "treatment start, treatment started, treatment start date"),
    _spec("last_review", "last reviewed, last review date, reviewed on, last seen"),
    _spec("ended_on", "ended, end date, delivered, delivered on, delivery date, date of delivery"),
)
_OTHER_DATES = (
    _spec("due_date", "due, edd, estimated due date, expected date of delivery"),
    _spec("next_review", "next review date, review due"),
    _spec("inpatient_until"),
    _spec("ceiling_until"),
)
_TARGETS = {
    "fasting": _target("fasting_target", "fasting"),
    "before_meal": _target("before_meal_target", "before meal, pre meal, preprandial"),
    "after_meal": _target("after_meal_target", "after meal, post meal, postprandial"),
    "one_hour": _target("one_hour_target", "one hour, 1 hour, 1h, 1hr"),
    "two_hour": _target("two_hour_target", "two hour, 2 hour, 2h, 2hr"),
}
SPECS = (
    _spec("name", "patient name, full name"),
    _spec("phone", "telephone, tel, mobile, phone number, mobile number, contact number"),
    _spec("treatment", "therapy, medication, management, current treatment"),
    HOURS,
    _spec("tests_per_day", "tests a day, daily tests, readings per day"),
    _spec("pinned", "pin, pin reason"),
    _spec("ceiling"),
    _spec("age", "maternal age, age at booking"),
    _spec("bmi", "body mass index, booking bmi, bmi at booking"),
    *_PAST_DATES,
    *_OTHER_DATES,
    *_TARGETS.values(),
)

BY_NAME = {spec.name: spec for spec in SPECS}
NAMES = tuple(BY_NAME)
PAST_DATES = frozenset(spec.name for spec in _PAST_DATES)
DATES = PAST_DATES | {spec.name for spec in _OTHER_DATES}
# Each target column, and the limit that it sets.
TARGETS = {spec.name: limit for limit, spec in _TARGETS.items()}

LAYOUT = Layout(
    "an id column",
    lambda header: any(names_input(header, spec) for spec in (ID, *SPECS)),
    lambda headers: any(names_input(h, ID) for h in headers) and not looks_like_readings(headers),
)
