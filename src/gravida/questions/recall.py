"""Who is owed a test, and since when. No score takes a woman off these lists."""

from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum

from gravida.clinical.diagnosis import INCOMPLETE, NORMAL
from gravida.clinical.inputs import YES
from gravida.questions.pathway import (
    EARLIEST_POSTNATAL_TEST,
    LATEST_POSTNATAL_TEST,
    SCREENING,
    TEST_FROM_DAYS,
    TEST_UNTIL_DAYS,
    Journey,
    inputs,
)
from gravida.questions.visits import ACTED_ON, HANDED_OVER, LATER_TESTS, LEFT, Stage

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
    """`day` is when the test fell due, or when the abnormal one was taken."""

    stage: Stage
    status: Status
    day: date
    remark: str = ""
    is_diabetes: bool = False


def _owed(stage: Stage, first: date, last: date, today: date, remark: str = "") -> Owed:
    status = Status.OVERDUE if today > last else Status.DUE if today >= first else Status.LATER
    return Owed(stage, status, first, remark)


def tolerance_test(her: Journey, today: date) -> Owed | None:
    """When it is due, for a woman who is to be offered one."""
    if her.has_gdm or her.ended_on or her.is_cleared:
        return None
    tests, booked = her.of(Stage.TOLERANCE_TEST), her.of(Stage.BOOKING)
    remark = "her last test was incomplete" if tests and tests[-1].result == INCOMPLETE else ""
    if (
        booked
        and inputs(SCREENING, her).get("previous_gdm") == YES
        and all(t.result != NORMAL for t in tests)
    ):
        return _owed(
            Stage.TOLERANCE_TEST,
            booked[0].day,
            booked[0].day + _SOON_AFTER_BOOKING,
            today,
            remark or "early, after GDM",
        )
    first, last = (her.day_of_gestation(days) for days in (TEST_FROM_DAYS, TEST_UNTIL_DAYS))
    if first is None or last is None:
        return Owed(Stage.TOLERANCE_TEST, Status.DUE, today, "her due date is not known")
    return _owed(Stage.TOLERANCE_TEST, first, last, today, remark)


def after_birth(her: Journey, today: date) -> Owed | None:
    """An abnormal result stays until it is acted on, even if a later one is normal."""
    if not (her.has_gdm and her.ended_on and her.is_followed_up):
        return None
    actions = [(visit.day, visit.values.get("action")) for visit in her.of(Stage.ACTION)]
    dealt_with = max(
        (day for day, action in actions if action in (ACTED_ON, HANDED_OVER)), default=date.min
    )
    tests = her.settling_tests
    if abnormal := [test for test in tests if test.result != NORMAL and test.day > dealt_with]:
        worst = min(abnormal, key=lambda test: test.result != "diabetes")
        remark = f"in the range of {worst.result}"
        return Owed(worst.stage, Status.ABNORMAL, worst.day, remark, worst.result == "diabetes")
    last = tests[-1].day if tests else date.min
    if any(action == HANDED_OVER or (action == LEFT and day >= last) for day, action in actions):
        return None
    is_unsettled = any(test.day > last for test in her.of(*LATER_TESTS))
    remark = "her last test was incomplete, or too early" if is_unsettled else ""
    if tests:
        return _owed(Stage.YEARLY_TEST, last + _YEAR, last + _YEAR + _YEARLY_GRACE, today, remark)
    first, latest = her.ended_on + EARLIEST_POSTNATAL_TEST, her.ended_on + LATEST_POSTNATAL_TEST
    return _owed(Stage.POSTNATAL_TEST, first, latest, today, remark)
