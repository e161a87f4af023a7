from datetime import timedelta

import pytest
from cases import NOW, at, codes, day, diary, her_row, listing, outcome, reading

from gravida.clinical.pregnancies import Pregnancy, Review
from gravida.clinical.problems import Fault, Problem

_ = None


@pytest.mark.parametrize(("minutes", "silent"), [(72 * 60, True), (72 * 60 - 1, False)])
def test_silent_after_72_hours(minutes, silent):
    rows = [*diary(until=4), reading(5.5, time=NOW - timedelta(minutes=minutes))]
    assert (her_row(rows).group == "silent") == silent


@pytest.mark.parametrize(
    ("diagnosed", "expected"),
    [
        (day(3), "silent newly_diagnosed no_readings"),
        (day(2), "due newly_diagnosed no_readings_yet"),
        (day(0), "due newly_diagnosed no_readings_yet"),
        (_, "silent no_readings"),
    ],
)
def test_no_readings_at_all(diagnosed, expected):
    assert outcome(her_row([], diagnosed_on=diagnosed)) == expected


def test_a_silent_woman_keeps_her_other_reasons():
    entry = her_row(diary(until=4, fasting=[5.6] * 3))
    assert outcome(entry) == "silent empty_slot few_tests red_run silent"


@pytest.mark.parametrize(
    ("plan", "done", "flagged"),
    [(_, 19, False), (_, 18, True), (3, 14, False), (3, 13, True), (6, 28, False), (0, 1, False)],
)
def test_under_two_thirds_of_her_planned_tests(plan, done, flagged):
    this_week = sorted(diary(days=7), key=lambda row: row["time"])[-done:]
    entry = her_row([*diary(until=7), *this_week], tests_per_day=plan)
    assert ("few_tests" in codes(entry)) == flagged


def test_her_first_days_are_not_counted_as_a_whole_week():
    assert outcome(her_row(diary(days=2), diagnosed_on=day(2))) == "steady"


@pytest.mark.parametrize(("missed", "expected"), [(4, "due empty_slot"), (3, "steady")])
def test_a_planned_slot_empty_for_4_days(missed, expected):
    assert outcome(her_row(diary(after_lunch=[_] * missed))) == expected


@pytest.mark.parametrize(("due", "expected"), [(day(1), "due past_due_date"), (day(0), "steady")])
def test_past_her_due_date(due, expected):
    assert outcome(her_row(diary(), due_date=due)) == expected


@pytest.mark.parametrize(
    ("time", "may_hide_risk", "reviews", "group"),
    [
        (at(14), True, _, "due"),
        (at(15), True, _, "steady"),
        (at(-1), True, _, "steady"),
        (at(1), False, _, "steady"),
        (at(3), True, [Review("a", at(2))], "steady"),
        (at(1), True, [Review("a", at(2))], "due"),
        (_, True, [Review("a", at(2))], "due"),
    ],
)
def test_rows_that_could_not_be_read(time, may_hide_risk, reviews, group):
    problem = Problem(
        "f", 2, None, Fault("reading_unreadable", ("2..1",)), "a", time, may_hide_risk
    )
    entry = her_row(diary(), reviews, [problem])
    assert entry.group == group
    assert group == "steady" or "'2..1'" in entry.reasons[0].text


@pytest.mark.parametrize(
    ("days_ago", "pregnancies", "group"),
    [(28, _, "inactive"), (27, _, "silent"), (28, [Pregnancy("a")], "silent")],
)
def test_only_an_id_outside_the_pregnancies_table_becomes_inactive(days_ago, pregnancies, group):
    assert listing(diary(until=days_ago), pregnancies).pregnancies[0].group == group


@pytest.mark.parametrize(("hours", "group"), [(24, "due"), (23, "silent")])
def test_in_an_outage_silence_is_counted_up_to_the_last_arrival(hours, group):
    hers = [row | {"arrived": row["time"]} for row in diary(until=3)]
    last = NOW - timedelta(hours=hours)
    made = listing([*hers, reading(5.0, id="b", time=last, arrived=last)])
    assert {entry.id: entry.group for entry in made.pregnancies}["a"] == group
    assert [warning.code for warning in made.warnings] == ["outage"] * (hours == 24)
