from datetime import timedelta

import pytest
from cases import MG, MMOL, NICE, at, codes, diary, her_row, outcome, reading

from gravida.clinical.pregnancies import Review
from gravida.reports.latest_window import latest_window


def trace(values, start, minutes_apart=5, unit=MMOL, kind="sensor"):
    times = (start + timedelta(minutes=minutes_apart * step) for step in range(len(values)))
    return [
        reading(value, unit=unit, time=time, kind=kind, slot_inferred=True)
        for value, time in zip(values, times, strict=True)
    ]


def worn(days, by_hour):
    values = [by_hour.get(quarter // 4, 5.0) for quarter in range(92)]
    return [row for back in range(days) for row in trace(values, at(back, 0), 15)]


@pytest.mark.parametrize(
    ("values", "minutes_apart", "unit", "expected"),
    [
        # iglu counts 15 minutes as ceiling(15 / interval) values.
        ([5.0, 2.4, 2.4, 2.4, 5.0], 5, MMOL, "urgent low"),
        ([5.0, 2.4, 2.4, 5.0], 5, MMOL, "steady"),
        ([5.0, 2.4, 5.0], 15, MMOL, "urgent low"),
        ([5.0, 2.4, 5.0], 60, MMOL, "urgent low"),
        ([5.0, 2.4, 2.4, 5.0], 10, MMOL, "urgent low"),
        ([5.0, 2.4, 5.0], 10, MMOL, "steady"),
        ([5.0, *[2.4] * 15, 5.0], 1, MMOL, "urgent low"),
        ([5.0, *[2.4] * 14, 5.0], 1, MMOL, "steady"),
        ([2.4], 5, MMOL, "urgent low"),
        ([3.4] * 3, 5, MMOL, "urgent low"),
        ([3.5] * 4, 5, MMOL, "steady"),
        ([3.4, 3.4, 4.0, 3.4, 3.4], 5, MMOL, "steady"),
        ([62] * 4, 5, MG, "urgent low"),
        ([63] * 4, 5, MG, "steady"),
        ([11.1] * 3, 5, MMOL, "urgent very_high"),
        ([11.1] * 2, 5, MMOL, "steady"),
        ([200] * 4, 5, MG, "urgent very_high"),
        ([199] * 4, 5, MG, "steady"),
        (["LO"], 5, MMOL, "urgent low"),
        (["HI"], 5, MMOL, "urgent very_high"),
    ],
)
def test_a_sensor_low_or_very_high_must_last(values, minutes_apart, unit, expected):
    rows = [*diary(unit), *trace(values, at(0, 15), minutes_apart, unit)]
    assert outcome(her_row(rows, treatment=None)) == expected


def test_a_scan_counts_for_lows_but_is_not_a_test():
    scans = [row for back in range(8) for row in trace([8.5] * 4, at(back, 14), kind="scan")]
    assert outcome(her_row(scans)) == "due empty_slot few_tests"
    assert "low" in codes(her_row([*scans, *trace([3.4], at(0, 16), kind="scan")]))


def test_a_low_is_counted_at_the_pace_of_the_sensor_that_she_then_wore():
    quick, slow = trace([5.0] * 200, at(1, 0)), trace([5.0] * 5 + [2.4, 5.0], at(0, 1), 15)
    assert "low" in codes(her_row([*quick, *slow]))
    slow, quick = trace([5.0] * 80, at(1, 0), 15), trace([5.0] * 5 + [2.4, 5.0], at(0, 1))
    assert "low" not in codes(her_row([*slow, *quick]))


@pytest.mark.parametrize(
    ("plan", "expected", "owed"),
    [(None, "steady", 0), (0, "steady", 0), (4, "due empty_slot few_tests", 12)],
)
def test_on_a_sensor_she_owes_only_the_finger_pricks_of_her_own_plan(plan, expected, owed):
    entry = her_row(worn(8, {}), tests_per_day=plan)
    assert (outcome(entry), latest_window(entry.history, NICE).planned) == (expected, owed)


@pytest.mark.parametrize("plan", [None, 0])
def test_a_sensor_that_has_stopped_or_is_hardly_worn_does_not_excuse_her(plan):
    rows = worn(8, {})
    stopped = [row for row in rows if row["time"] < at(1, 22)]
    mornings = [row for row in rows if row["time"].hour < 12]
    assert [reason.text for reason in her_row(stopped, tests_per_day=plan).reasons] == [
        "nothing from her sensor since 19 Mar 21:45, with 0 finger-pricks in 7 days"
    ]
    assert outcome(her_row(mornings, tests_per_day=plan)) == "due sensor_little_worn"
    assert outcome(her_row([*stopped, *diary()], tests_per_day=plan)) == "steady"


def test_a_week_after_her_sensor_she_owes_finger_pricks_again():
    assert "few_tests" in codes(her_row([*trace([5.0] * 9, at(8)), reading(5.0)]))


def test_a_trace_gives_one_inferred_reading_a_slot_and_time_in_range():
    entry = her_row(worn(3, {13: 8.5}), tests_per_day=0)
    (reason,) = entry.reasons
    assert reason.text == (
        "1 h after lunch high 3 days running: 8.5, 8.5, 8.5 mmol/L "
        "(target under 7.8; from her sensor)"
    )
    assert len(entry.history.week) == 3 * 4
    assert entry.history.sensor.in_range == pytest.approx(88 / 92, abs=0.001)


def test_a_meter_test_outranks_the_trace_in_its_slot():
    assert outcome(her_row([*diary(), *worn(3, {13: 8.5})])) == "steady"


def test_wear_time_and_time_low_are_by_the_minute():
    long_ago, fine, low = (
        trace([5.0], at(9)),
        trace([5.0] * 13, at(1), 15),
        trace([3.0] * 13, at(2)),
    )
    week = her_row([*long_ago, *fine, *low]).history.sensor
    assert (week.worn, week.below) == pytest.approx(((195 + 65) / (7 * 24 * 60), 65 / 260))


def test_a_lower_test_placed_by_the_clock_does_not_hide_the_peak():
    strips = [
        reading(4.9, slot="after_lunch", time=at(back, 13), slot_inferred=True) for back in range(3)
    ]
    assert "red_run" in codes(her_row([*strips, *worn(3, {14: 8.5})], tests_per_day=0))


def test_a_guess_at_fasting_does_not_hide_her_own_fasting_test():
    early = [reading(4.6, slot="fasting", time=at(b, 4), slot_inferred=True) for b in range(3)]
    own = [reading(6.5, slot="fasting", time=at(back, 7)) for back in range(3)]
    assert "red_run" in codes(her_row([*early, *own]))


@pytest.mark.parametrize(("hours", "expected"), [(3, "red red_run"), (1, "steady")])
def test_a_night_spent_high_counts(hours, expected):
    nights = worn(3, dict.fromkeys(range(hours), 8.0))
    assert outcome(her_row(nights, tests_per_day=0)) == expected


@pytest.mark.parametrize(("peak", "is_flagged"), [(9.7, False), (9.8, True)])
def test_a_logged_meal_does_not_hide_a_peak_far_over_target(peak, is_flagged):
    at_one_hour = [
        reading(
            7.5,
            slot="after_lunch",
            time=at(back, 13) + timedelta(minutes=1),
            kind="sensor",
            hours_after_meal=1,
        )
        for back in range(3)
    ]
    found = her_row([*at_one_hour, *worn(3, {14: peak})], tests_per_day=0)
    assert ("red_run" in codes(found)) == is_flagged


def test_a_quick_sensor_does_not_hide_a_slow_ones_low():
    quick = trace([3.7] * 24, at(0, 2) + timedelta(minutes=1))
    assert "low" in codes(her_row([*trace([2.8] * 8, at(0, 2), 15), *quick]))
    assert "low" not in codes(her_row(trace([3.4, 4, 4, 3.4], at(0, 2))))


def test_a_sensor_that_stopped_long_ago_is_still_missed():
    entry = her_row([*trace([5.0] * 9, at(50)), reading(5.0)], tests_per_day=0)
    assert entry.reasons[0].text.startswith("nothing from her sensor since 29 Jan 12:40")


def test_a_review_covers_a_sensor_that_had_already_stopped_but_not_one_that_stops_later():
    rows = [*(row for row in worn(12, {}) if row["time"] < at(2, 0)), reading(5.0)]
    assert her_row(rows, [Review("a", at(0, 9))]).group == "waiting"
    assert her_row(rows, [Review("a", at(4))]).group == "due"
