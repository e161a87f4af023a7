"""The sensor report's figures, against iglu and by hand, and the shapes drawn from them."""

import json
import math
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sensor_traces import fortnight

from gravida.clinical.pregnancies import Pregnancy
from gravida.clinical.readings import readings_table
from gravida.clinical.targets import load_targets
from gravida.clinical.units import Unit
from gravida.monitoring.glucose_profile import profile
from gravida.monitoring.history import histories
from gravida.monitoring.verdicts import in_order, unjudged_rows
from gravida.reports import sensor_charts, sensor_wording

IGLU = json.loads((Path(__file__).parents[1] / "reference" / "iglu.json").read_text("utf-8"))
SHARES = ("worn", "cv", "very_low", "below", "in_range", "above")
NICE, LAST, LO, HI = load_targets("nice"), "2025-03-11", -math.inf, math.inf


def run(values, start="06:00", minutes=5):
    times = pd.date_range(f"{LAST} {start}", periods=len(values), freq=f"{minutes}min")
    return pd.DataFrame({"time": times, "gl": values})


def table(*traces, unit="mmol/L"):
    rows = pd.concat([own if "unit" in own else own.assign(unit=unit) for own in traces])
    return readings_table(
        rows.reset_index().assign(
            id="007",
            value=lambda own: own["gl"].where(np.isfinite(own["gl"])),
            censored=lambda own: own["gl"].map({LO: "low", HI: "high"}),
            kind="sensor",
            slot="other",
        )
    )


def report(*traces, unit="mmol/L", last=LAST, days=14, as_of=datetime.max, shown_in=None):
    rows = in_order(unjudged_rows(table(*traces, unit=unit), ["007"], datetime.max))
    dates = [date.fromisoformat(last) - timedelta(back) for back in reversed(range(days))]
    return profile(rows, dates, NICE, Unit(shown_in or unit), as_of)


def percentages(made):
    return {name: 100 * getattr(made.figures, name) for name in SHARES}


def as_iglu_had_it(case):
    given = IGLU[case]["input"]
    made = report(fortnight(**given), unit=given["unit"], last=given["last"])
    expected = {name: IGLU[case][name]["value"] for name in (*SHARES, "mean")}
    return made, percentages(made) | {"mean": made.figures.mean}, expected


@pytest.mark.parametrize("case", [name for name in IGLU if "percentiles" in IGLU[name]])
def test_the_figures_and_percentiles_are_those_of_iglu(case):
    made, figures, expected = as_iglu_had_it(case)
    assert figures == pytest.approx(expected, abs=1e-9)
    assert made.percentiles == pytest.approx(np.array(IGLU[case]["percentiles"]["value"]), abs=1e-6)


def test_the_hour_that_autumn_repeats_counts_once_where_iglu_counts_it_twice():
    _, figures, expected = as_iglu_had_it("5_minutes_mg_dl_autumn")
    assert figures["worn"] == pytest.approx(expected["worn"] - 100 / (14 * 24), abs=0.02)
    assert figures == pytest.approx(expected, abs=100 / (14 * 24) + 0.05)


def test_lo_and_hi_count_as_below_and_above_and_enter_the_mean_at_the_ends_of_the_scale():
    figures = report(run([LO, 3.0, 3.5, 7.8, HI])).figures
    assert (figures.very_low, figures.below, figures.in_range, figures.above) == (
        0.2,
        0.4,
        0.4,
        0.2,
    )
    assert figures.mean == pytest.approx((2.2 + 3.0 + 3.5 + 7.8 + 22.2) / 5)


def test_a_value_is_judged_in_its_own_unit_and_shown_in_the_clinics():
    # 63 mg/dL is 3.497 mmol/L, and 141 would be shown as 7.8.
    figures = report(run([63, 141]), unit="mg/dL", shown_in="mmol/L").figures
    assert (figures.below, figures.above, figures.mean) == pytest.approx((0, 0.5, 102 / 18.016))


def test_a_gap_is_not_worn_not_in_range_and_not_drawn():
    made = report(run([3.0] * 12), run([5.0] * 12, "12:00"), days=1)
    assert (made.figures.worn, made.figures.in_range) == pytest.approx((2 / 24, 0.5))
    assert sensor_charts.day_chart(made.days[0], made, NICE).line.count("M") == 2
    chart = sensor_charts.profile_chart(made, NICE)
    assert [path.count("M") for path in (chart.median, chart.inner, chart.outer)] == [2, 2, 2]
    assert ["08:00", "0", *["none"] * 5] in chart.table


@pytest.mark.parametrize("minutes", [5, 15])
@pytest.mark.parametrize("seconds_later", [0, 1, 20, 60, 140])
def test_hours_that_two_exports_hold_count_once(minutes, seconds_later):
    hour = 60 // minutes
    first = run([3.0] * 6 * hour + [5.0] * 6 * hour, minutes=minutes)
    again = first[6 * hour :].assign(gl=90, unit="mg/dL")
    again["time"] += pd.Timedelta(seconds=seconds_later)
    figures = report(first, again, days=1).figures
    assert (figures.worn, figures.below) == pytest.approx((0.5, 0.5), abs=0.003)


def test_a_low_keeps_its_share_of_a_moment_that_has_two_values():
    assert report(run([2.8] * 12), run([5.0] * 12)).figures.very_low == 0.5


def test_an_hour_of_a_slow_sensor_weighs_as_much_as_an_hour_of_a_quick_one():
    made = report(run([3.0] * 4, minutes=15), run([5.0] * 12, "09:00"))
    assert (made.figures.below, made.figures.mean) == (0.5, 4)


@pytest.mark.parametrize("minutes", [5, 15])
def test_the_same_seven_days_give_the_figures_on_her_row(minutes):
    trace, midnight = fortnight(minutes, "mmol/L", LAST), datetime(2025, 3, 12)
    (history,) = histories(table(trace), [Pregnancy("007")], NICE, midnight)
    row, own = history.sensor, report(trace, days=7).figures
    assert (row.in_range, row.below) == pytest.approx((own.in_range, own.below))
    # The week's first value may stand for minutes before the week.
    assert row.worn == pytest.approx(own.worn, abs=minutes / (7 * 24 * 60))


@pytest.mark.parametrize(("values", "is_enough"), [(83, False), (84, True)])
def test_wear_is_enough_at_seven_tenths_of_the_hours_that_have_passed(values, is_enough):
    made = report(run([5.0] * values, "00:00"), days=1, as_of=datetime(2025, 3, 11, 10))
    assert made.has_enough_wear == is_enough


def test_one_value_has_no_variation_and_none_has_no_report():
    made = report(run([5.0], "00:00"), days=1, as_of=datetime(2025, 3, 11))
    assert (made.figures.cv, made.figures.worn) == (None, 1)
    assert sensor_charts.profile_chart(made, NICE).median == ""
    assert report(run([5.0]), last="2025-03-10") is None


def test_a_days_spells_are_worded_worst_first():
    (day,) = report(run([3.4, 5, 3.1, LO, 3.3, 5, 11.1, 5, HI]), days=1).days
    assert sensor_wording.spells(day.lows, Unit.MMOL_L) == "LO, 06:10 to 06:20; 3.4, 06:00"
    assert sensor_wording.spells(day.very_highs, Unit.MMOL_L) == "HI, 06:40; 11.1, 06:30"


def test_a_little_time_low_is_never_shown_as_none():
    shares = map(sensor_wording.share, (0, 1 / 4032, 0.1234, 4031 / 4032, 1))
    assert list(shares) == ["0%", "<0.1%", "12.3%", ">99.9%", "100%"]
