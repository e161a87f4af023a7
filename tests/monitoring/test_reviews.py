import pytest
from cases import MG, MMOL, at, codes, day, diary, her_row, listing, outcome, reading

from gravida.clinical.pregnancies import Outcome, Pregnancy, Review

TALK, DESK = Outcome.CONVERSATION, Outcome.NO_CALL_NEEDED
RED = diary(fasting=[5.6] * 21)
AMBER = diary(fasting=[5.6, 5.6])


def review(days_ago, kind=TALK, **details):
    return Review("a", at(days_ago, 21), kind, **details)


@pytest.mark.parametrize(
    ("last", "group"),
    [
        (review(6), "waiting"),
        (review(7), "red"),
        (review(6, DESK), "waiting"),
        (review(1, Outcome.NO_ANSWER), "red"),
        (review(1, Outcome.MESSAGE_LEFT), "red"),
        (review(2, changed_treatment=True), "waiting"),
        (review(3, changed_treatment=True), "red"),
        (review(10, next_review=day(-1)), "waiting"),
        (review(2, next_review=day(0)), "red"),
        (review(-1), "red"),
    ],
)
def test_a_review_holds_until_her_next_review_date(last, group):
    entry = her_row(RED, [last])
    assert entry.group == group
    assert "red_run" in codes(entry)


def test_a_mistyped_review_date_cannot_keep_her_waiting():
    rows = diary(days=40, fasting=[5.6] * 40)
    assert her_row(rows, [review(28, next_review=day(-300))]).group == "red"


@pytest.mark.parametrize(
    ("rows", "reviews", "diagnosed", "expected"),
    [
        (diary(), [review(13)], None, "steady"),
        (diary(), [review(14)], None, "due review_overdue"),
        (diary(days=6), [], day(6), "due newly_diagnosed"),
        (diary(days=6), [review(5)], day(6), "steady"),
        (diary(days=7), [], day(7), "due first_review"),
        (diary(), [review(3, next_review=day(0))], None, "due review_date"),
        (diary(), [review(3, next_review=day(-1))], None, "steady"),
        (AMBER, [review(13)], None, "amber amber_run"),
        (AMBER, [review(14)], None, "red amber_run amber_unreviewed review_overdue"),
        (AMBER, None, day(60), "amber amber_run"),
    ],
)
def test_overdue_reviews(rows, reviews, diagnosed, expected):
    assert outcome(her_row(rows, reviews, diagnosed_on=diagnosed)) == expected


@pytest.mark.parametrize(
    ("last", "low_after_all", "silence_after_all"),
    [
        (review(0), "steady", "waiting"),
        (review(0, DESK), "urgent", "silent"),
        (review(0, Outcome.NO_ANSWER), "urgent", "silent"),
    ],
)
def test_only_a_conversation_clears_urgent_or_silent(last, low_after_all, silence_after_all):
    assert her_row(diary(fasting=[3.2]), [last]).group == low_after_all
    assert her_row(diary(until=5), [last]).group == silence_after_all


@pytest.mark.parametrize(
    ("rows", "attempts", "escalated"),
    [(RED, 1, False), (RED, 2, True), (diary(fasting=[3.2]), 1, True)],
)
def test_failed_attempts_are_escalated(rows, attempts, escalated):
    tries = [review(back, Outcome.NO_ANSWER) for back in range(attempts)]
    assert ("escalate" in codes(her_row(rows, tries))) == escalated
    assert "escalate" not in codes(her_row(rows, [*tries, Review("a", at(0, 22))]))


@pytest.mark.parametrize(("arrived", "group"), [(at(2, 20), "steady"), (at(1), "urgent")])
def test_a_reading_that_arrives_after_the_review_is_new(arrived, group):
    rows = [row | {"arrived": row["time"]} for row in diary()]
    assert her_row([*rows, reading(3.2, days_ago=5, arrived=arrived)], [review(2)]).group == group


@pytest.mark.parametrize(
    ("rows", "group", "code"),
    [
        ([*RED, reading(3.2)], "urgent", "low"),
        ([*RED, reading(11.1)], "urgent", "very_high"),
        (diary(until=3, fasting=[5.6] * 21), "silent", "silent"),
        (diary(fasting=[5.6] * 6), "red", "worse"),
        (diary(fasting=[5.6] * 21, after_lunch=[6.0, 7.8, 7.8, 7.8]), "red", "new_run"),
        (diary(fasting=[5.6] * 21, after_lunch=[7.0] * 20 + [7.8]), "waiting", "reviewed"),
    ],
)
def test_she_returns_early(rows, group, code):
    entry = her_row(rows, [review(4)])
    assert entry.group == group
    assert code in codes(entry)


@pytest.mark.parametrize(
    ("unit", "usual", "since", "group"),
    [
        (MMOL, 5.6, [6.6, 5.6, 6.6], "red"),
        (MMOL, 5.6, [6.6, 5.6, 6.5], "waiting"),
        (MG, 100, [118, 100, 118], "red"),
        (MG, 100, [118, 100, 117], "waiting"),
    ],
)
def test_she_returns_early_on_two_highs_well_above_the_slots_mean(unit, usual, since, group):
    assert her_row(diary(unit, fasting=[usual] * 18 + since), [review(3)]).group == group


@pytest.mark.parametrize(
    ("reviews", "expected"),
    [
        ([review(0)], "waiting next_review severe_low"),
        ([review(1)], "due review_date severe_low"),
        ([review(1, next_review=day(-7))], "due review_date review_date_changed severe_low"),
        ([review(2)], "red review_date severe_low"),
        ([review(2), review(1)], "steady severe_low"),
    ],
)
def test_a_severe_low_brings_her_review_forward_to_the_next_day(reviews, expected):
    assert outcome(her_row([*diary(), reading(2.8, days_ago=3)], reviews)) == expected


@pytest.mark.parametrize(
    ("rows", "facts", "group"),
    [
        (diary(), {"pinned": "twins"}, "due"),
        (RED, {"pinned": "twins", "last_review": day(1)}, "due"),
        (diary(until=5), {"inpatient_until": day(0)}, "waiting"),
        (diary(until=5), {"inpatient_until": day(1)}, "silent"),
        (diary(fasting=[3.2]), {"inpatient_until": day(0)}, "urgent"),
    ],
)
def test_pins_and_inpatients(rows, facts, group):
    assert her_row(rows, **facts).group == group


@pytest.mark.parametrize(
    ("low_days_ago", "last_review", "group"),
    [(3, day(2), "steady"), (2, day(2), "urgent"), (19, day(20), "urgent"), (2, day(-1), "urgent")],
)
def test_last_review_clears_earlier_days_only(low_days_ago, last_review, group):
    rows = [*diary(), reading(3.2, "fasting", time=at(low_days_ago, 0, 30))]
    assert her_row(rows, last_review=last_review).group == group


@pytest.mark.parametrize(
    ("facts", "group"),
    [
        ({"last_review": day(6)}, "waiting"),
        ({"last_review": day(7)}, "red"),
        ({"last_review": day(9), "next_review": day(-1)}, "waiting"),
        ({"last_review": day(3), "treatment_since": day(3)}, "red"),
        ({"next_review": day(-5)}, "red"),
    ],
)
def test_review_dates_in_the_pregnancies_table(facts, group):
    assert her_row(RED, **facts).group == group


def test_an_empty_last_review_among_filled_ones_means_never():
    table = [Pregnancy("a", diagnosed_on=day(20)), Pregnancy("b", last_review=day(1))]
    made = listing([*diary(), *diary(id="b")], table)
    assert [outcome(entry) for entry in made.pregnancies] == ["due review_overdue", "steady"]
