"""One pregnancy from booking onwards, and the timetable of its tests."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from gravida.clinical.diagnosis import INCOMPLETE, NORMAL
from gravida.clinical.gestation import TERM_DAYS, gestation_days
from gravida.clinical.inputs import NO, YES
from gravida.clinical.pregnancies import Treatment
from gravida.clinical.quantities import Quantity, Value
from gravida.questions.visits import (
    FIELDS,
    HANDED_OVER,
    LATER_TESTS,
    RESULTS,
    UNREAD,
    Stage,
    Visit,
)

# The names of the inputs that can be known by each point of the pathway.
AT_BOOKING = tuple(spec.name for spec in FIELDS[Stage.BOOKING])
AT_DIAGNOSIS = (*AT_BOOKING, "gestation_at_diagnosis", *RESULTS)
# As lower-case words, the header of a column that says whether she has GDM in this pregnancy.
GDM_HEADER = re.compile(
    r"(?:(?:has|had|with|diagnosed|diagnosis|of|final|current|class|label) )*"
    r"(?:gdm|gestational (?:diabetes(?: mellitus)?|dm))"
    r"(?: (?:diagnos\w+|dx|flag|confirmed|status|in|this|current|index|pregnancy|"
    r"yes|no|y|n|non|gdm|[012]))*"
)
TEST_FROM_DAYS, TEST_UNTIL_DAYS = 24 * 7, 29 * 7 - 1
EARLIEST_POSTNATAL_TEST, LATEST_POSTNATAL_TEST = timedelta(weeks=6), timedelta(weeks=13)
# Tests this close together, such as a challenge and then a tolerance test, make one diagnosis.
_ONE_WORKUP = timedelta(weeks=4)


@dataclass(frozen=True)
class Journey:
    """`visits` and `treatments` are oldest first. A treatment's day is None if it is not known.

    `is_followed_up` is false after a move away, or where the record was a mistake.
    """

    id: str
    has_gdm: bool
    due_date: date | None = None
    diagnosed_on: date | None = None
    ended_on: date | None = None
    is_loss: bool = False
    is_followed_up: bool = True
    treatments: Sequence[tuple[date | None, Treatment]] = ()
    visits: Sequence[Visit] = ()
    # Age and BMI from a caseload, which serve where there was no booking visit.
    registered: Mapping[str, Value] = field(default_factory=dict)
    # From her other pregnancies, by `together`.
    had_gdm_before: bool = False
    diabetes_before: date | None = None
    returned_until: date | None = None
    is_bereaved: bool = False

    def of(self, *stages: Stage) -> list[Visit]:
        return [visit for visit in self.visits if visit.stage in stages]

    def gestation_on(self, day: date) -> int | None:
        return gestation_days(self.due_date, day) if self.due_date else None

    def day_of_gestation(self, days: int) -> date | None:
        return self.due_date and self.due_date - timedelta(TERM_DAYS - days)

    @property
    def medicated(self) -> list[tuple[date | None, Treatment]]:
        return [
            (day, treatment)
            for day, treatment in self.treatments
            if treatment is not Treatment.DIET
        ]

    @property
    def medicated_on(self) -> date | None:
        """The earliest date there is, where she was medicated on a day that is not known."""
        return min((day or date.min for day, _ in self.medicated), default=None)

    @property
    def cleared_on(self) -> date | None:
        """The day of her first normal tolerance test at 24 weeks or later."""
        normal = (test.day for test in self.of(Stage.TOLERANCE_TEST) if test.result == NORMAL)
        return next((d for d in normal if (self.gestation_on(d) or 0) >= TEST_FROM_DAYS), None)

    @property
    def is_cleared(self) -> bool:
        return self.cleared_on is not None

    @property
    def postnatal_test_from(self) -> date:
        """The day on which her postnatal test falls due: the last day there is, until the birth."""
        return self.ended_on + EARLIEST_POSTNATAL_TEST if self.ended_on else date.max

    @property
    def settling_tests(self) -> list[Visit]:
        """After birth, those that are abnormal, or are whole and late enough to clear her."""
        earliest = self.postnatal_test_from
        tests = (test for test in self.of(*LATER_TESTS) if test.result not in (INCOMPLETE, UNREAD))
        return [test for test in tests if test.result != NORMAL or test.day >= earliest]

    @property
    def last_settled_on(self) -> date | None:
        return max((test.day for test in self.settling_tests), default=None)

    @property
    def diabetes_on(self) -> date | None:
        found = (
            v
            for v in self.visits
            if v.result == "diabetes" or v.values.get("action") == HANDED_OVER
        )
        return next((visit.day for visit in found), None)


def together(hers: Sequence[Journey]) -> list[Journey]:
    """One woman's pregnancies, oldest first, each knowing what the others say of her."""
    last_ended = [her for her in hers if her.ended_on][-1:]
    return [
        replace(
            her,
            had_gdm_before=any(earlier.has_gdm for earlier in hers[:i]),
            diabetes_before=min(filter(None, (e.diabetes_on for e in hers[:i])), default=None),
            returned_until=max(
                (later.ended_on or date.max for later in hers[i + 1 :] if later.is_followed_up),
                default=None,
            ),
            is_bereaved=bool(her.ended_on) and any(own.is_loss for own in (her, *last_ended)),
        )
        for i, her in enumerate(hers)
    ]


def known_values(her: Journey) -> dict[str, Value]:
    """Gather every input that a question may take from her record, up to the birth.

    A tolerance test from after her diagnosis is left out: treatment may have shaped it.
    """
    known = dict(her.registered)
    for visit in her.of(Stage.BOOKING, Stage.BIRTH):
        known |= visit.values
    if her.had_gdm_before:
        known["previous_gdm"] = YES
    tests = [
        test
        for test in her.of(Stage.TOLERANCE_TEST)
        if test.result != UNREAD and test.day <= (her.diagnosed_on or date.max)
    ]
    for test in (test for test in tests if tests[-1].day - test.day <= _ONE_WORKUP):
        known |= test.values
    if her.diagnosed_on and (days := her.gestation_on(her.diagnosed_on)) is not None:
        known["gestation_at_diagnosis"] = Quantity(float(days), "days")
    if her.treatments:
        known["insulin"] = YES if any(t is Treatment.INSULIN for _, t in her.treatments) else NO
    return known
