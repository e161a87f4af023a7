"""Where nothing says whether her tests are one hour or two after meals."""

import pytest
from cases import NICE, at, codes, diary, her_row, outcome

from gravida.clinical.pregnancies import Review

# NICE's targets are 7.8 at one hour and 6.4 at two.
WEEK_OF_7_2 = diary(after_lunch=[7.2] * 7)


@pytest.mark.parametrize(
    ("by_reading", "by_plan", "by_targets", "expected"),
    [
        (0, None, None, "due red_at_two_hours"),
        (1, None, None, "steady"),
        (0, 1, None, "steady"),
        (0, None, 1, "steady"),
        (0, None, 2, "red red_run"),
        (0, 1, 2, "steady"),
    ],
)
def test_a_week_of_7_2_is_steady_only_if_something_says_one_hour(
    by_reading, by_plan, by_targets, expected
):
    rows = [row | {"hours_after_meal": by_reading} for row in WEEK_OF_7_2]
    options = {"targets": NICE.with_hours(by_targets)}
    assert outcome(her_row(rows, hours_after_meal=by_plan, options=options)) == expected


def test_the_reason_gives_her_readings_against_the_two_hour_target():
    (reason,) = her_row(diary(after_lunch=[7.2] * 3)).reasons
    assert reason.text == (
        "would be red if her tests are 2 hours after meals: "
        "2 h after lunch high 3 days running: 7.2, 7.2, 7.2 mmol/L (target under 6.4)"
    )


@pytest.mark.parametrize(
    ("latest", "expected"),
    [
        ({"after_lunch": [7.2] * 2}, "steady"),
        ({"after_lunch": [6.3] * 7}, "steady"),
        ({"after_lunch": [7.2, 8.0, 8.0]}, "amber amber_run red_at_two_hours"),
        ({"after_lunch": [8.0] * 3}, "red red_run"),
    ],
)
def test_the_doubt_is_raised_only_where_it_would_turn_her_red(latest, expected):
    assert outcome(her_row(diary(**latest))) == expected


def test_a_review_covers_the_doubt_only_if_it_was_there_to_see():
    assert her_row(WEEK_OF_7_2, [Review("a", at(1, 21))]).group == "waiting"
    assert her_row(WEEK_OF_7_2, [Review("a", at(6, 8))]).group == "due"


def test_a_late_call_does_not_hide_the_doubt():
    rows = diary(after_lunch=[7.2] * 7, fasting=[2.8, 4.6, 4.6, 4.6])
    assert codes(her_row(rows, [Review("a", at(2))])) >= {"review_date", "red_at_two_hours"}
