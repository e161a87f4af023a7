"""A review date stays until it is met or replaced, and a change is explained. It is 20 March."""

import pytest
from cases import at, day, diary, her_row, reading

from gravida.clinical.pregnancies import Outcome, Review

SEVERE_LOW = [*diary(), reading(2.8, time=at(1, 6))]


def call(days_ago, **details):
    return Review("a", at(days_ago, 10), **details)


def tick(days_ago):
    return Review("a", at(days_ago, 15), Outcome.NO_CALL_NEEDED)


def explanations(entry):
    return [reason.text for reason in entry.reasons if reason.code == "review_date_changed"]


@pytest.mark.parametrize("later", [[], [tick(1)], [tick(0)], [Review("a", at(1, 16))]])
def test_only_a_call_on_the_next_day_meets_the_review_after_a_severe_low(later):
    entry = her_row(SEVERE_LOW, [call(1), *later])
    assert (entry.group, entry.next_review, entry.can_be_ticked) == ("due", day(0), False)
    assert her_row(SEVERE_LOW, [call(1), *later, call(0)]).next_review == day(-7)


@pytest.mark.parametrize(
    ("reviews", "next_review"),
    [
        ([call(2, next_review=day(-1)), tick(0)], day(-1)),
        ([call(2, next_review=day(-1)), call(0)], day(-1)),
        ([call(0, next_review=day(-14)), tick(0)], day(-14)),
        ([call(1, changed_treatment=True), tick(0)], day(-2)),
        ([call(2, next_review=day(0)), tick(0)], day(-7)),
    ],
)
def test_a_later_review_keeps_a_date_that_has_not_come(reviews, next_review):
    entry = her_row(diary(), reviews)
    assert (entry.next_review, explanations(entry)) == (next_review, [])


def test_a_tick_keeps_a_caseloads_date():
    assert her_row(diary(), [tick(0)], next_review=day(-2)).next_review == day(-2)


@pytest.mark.parametrize(
    ("rows", "reviews", "next_review", "explanation"),
    [
        (
            SEVERE_LOW,
            [call(0, next_review=day(-5), by="Amy")],
            day(-1),
            "next review on 21 Mar, after a severe low; the review on 25 Mar, as Amy planned on "
            "20 Mar, also stands",
        ),
        (
            diary(),
            [call(2, next_review=day(-1), by="Amy"), call(0, next_review=day(-5), by="Bea")],
            day(-5),
            "the review on 21 Mar, as Amy planned on 18 Mar, was moved to 25 Mar, as Bea planned "
            "on 20 Mar",
        ),
        (
            diary(),
            [call(5, next_review=day(-20)), tick(0)],
            day(-7),
            "next review on 27 Mar, at the usual interval; the review on 9 Apr, as planned, "
            "also stands",
        ),
        (
            diary(),
            [call(0, next_review=day(-365))],
            day(-28),
            "the review on 20 Mar 2026, as planned, was too far ahead: it is now on 17 Apr",
        ),
    ],
)
def test_a_date_that_gives_way_is_explained(rows, reviews, next_review, explanation):
    entry = her_row(rows, reviews)
    assert (entry.next_review, explanations(entry)) == (next_review, [explanation])
