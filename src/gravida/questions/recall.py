"""Who is owed a test, and since when. No score takes a woman off these lists."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import StrEnum

from gravida.clinical.diagnosis import INCOMPLETE, NORMAL
from gravida.clinical.inputs import YES
from gravida.questions import screening
from gravida.questions.pathway import (
    EARLIEST_POSTNATAL_TEST,
    LATEST_POSTNATAL_TEST,
    TEST_FROM_DAYS,
    TEST_UNTIL_DAYS,
    Journey,
)
from gravida.questions.visits import (
    ACTED_ON,
    HANDED_OVER,
    LATER_TESTS,
    LEFT,
    TESTS,
    UNREAD,
    Stage,
    Visit,
)

KNOWN_DIABETES = "known diabetes"
_YEAR, _YEARLY_GRACE, _SOON_AFTER_BOOKING = (
    timedelta(days=365),
    timedelta(days=90),
    timedelta(weeks=4),
)


class Status(StrEnum):
    """In list order."""

    ABNORMAL = "abnormal"
    OVERDUE = "overdue"
    DUE = "due"
    LATER = "later"


@dataclass(frozen=True)
class Owed:
    """`day` is when the test fell due, or when the `result` that needs acting on was taken."""

    stage: Stage
    status: Status
    day: date
    remark: str = ""
    result: str = ""
    has_letter: bool = True

    @property
    def can_wait(self) -> bool:
        return self.result in ("", "prediabetes")


def _owed(stage: Stage, first: date, last: date, today: date, remark: str = "") -> Owed:
    status = Status.OVERDUE if today > last else Status.DUE if today >= first else Status.LATER
    return Owed(stage, status, first, remark)


def _to_act_on(her: Journey) -> Owed | None:
    """It stays until it is acted on, even if a later result is normal."""
    actions = [v for v in her.of(Stage.ACTION) if v.values.get("action") in (ACTED_ON, HANDED_OVER)]
    tests = her.of(*TESTS)

    def is_settled(test: Visit) -> bool:
        # A laboratory's file may arrive after an action that knew nothing of it.
        return any(done.entered > test.entered and done.day >= test.day for done in actions)

    for result in ("diabetes", "overt", UNREAD, "prediabetes"):
        for test in tests:
            if test.result == result and not is_settled(test):
                return Owed(test.stage, Status.ABNORMAL, test.day, "", result, result != UNREAD)
    return None


def tolerance_test(her: Journey, today: date) -> Owed | None:
    """When it is due, for a woman who is to be offered one."""
    if her.has_gdm or her.ended_on:
        return None
    if her.diabetes_before:
        return Owed(
            Stage.TOLERANCE_TEST, Status.ABNORMAL, her.diabetes_before, "", KNOWN_DIABETES, False
        )
    if (pressing := _to_act_on(her)) or her.is_cleared:
        return pressing
    tests, booked = her.of(Stage.TOLERANCE_TEST), her.of(Stage.BOOKING)
    remark = "her last test was incomplete" if tests and tests[-1].result == INCOMPLETE else ""
    had_gdm = screening.QUESTION.inputs(her).get("previous_gdm") == YES
    if had_gdm and all(test.result != NORMAL for test in tests):
        since = booked[0].day if booked else today
        return _owed(
            Stage.TOLERANCE_TEST,
            since,
            since + _SOON_AFTER_BOOKING,
            today,
            remark or "early, after GDM",
        )
    first, last = (her.day_of_gestation(days) for days in (TEST_FROM_DAYS, TEST_UNTIL_DAYS))
    if first is None or last is None:
        return Owed(Stage.TOLERANCE_TEST, Status.DUE, today, "her due date is not known")
    return _owed(Stage.TOLERANCE_TEST, first, last, today, remark)


def after_birth(her: Journey, today: date) -> Owed | None:
    """A result to act on lists anyone. Routine tests are for women after GDM who live here."""
    if not her.ended_on:
        return None
    if (pressing := _to_act_on(her)) or not her.has_gdm:
        return pressing
    last = her.last_settled_on or date.min
    actions = [(visit.day, visit.values.get("action")) for visit in her.of(Stage.ACTION)]
    left = [day for day, action in actions if action == LEFT] + [her.ended_on] * (
        not her.is_followed_up
    )
    is_away = any(day >= max(last, her.returned_until or date.min) for day in left)
    if is_away or any(action == HANDED_OVER for _, action in actions):
        return None
    owed = _next_test(her, her.ended_on, today)
    # A routine letter would tell her that she has no diabetes yet, or is not pregnant.
    if her.diabetes_on:
        return replace(
            owed, remark="she has had a result in the range of diabetes", has_letter=False
        )
    if her.returned_until == date.max:
        return replace(owed, remark="she is pregnant again", has_letter=False)
    return owed


def _next_test(her: Journey, born: date, today: date) -> Owed:
    last = her.last_settled_on
    is_unsettled = any(test.day > (last or date.min) for test in her.of(*LATER_TESTS))
    remark = "her last test was incomplete, or too early" if is_unsettled else ""
    if last:
        return _owed(Stage.YEARLY_TEST, last + _YEAR, last + _YEAR + _YEARLY_GRACE, today, remark)
    first, latest = born + EARLIEST_POSTNATAL_TEST, born + LATEST_POSTNATAL_TEST
    return _owed(Stage.POSTNATAL_TEST, first, latest, today, remark)
