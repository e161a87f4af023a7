import numpy as np
import pytest
from cases import diary, listing, reading
from hypothesis import given
from hypothesis import strategies as st

from gravida.monitoring.forecast import BuiltInForecast, interval
from gravida.monitoring.population import Population

PUBLISHED = BuiltInForecast(Population.published())


def forecast(rows, forecaster=PUBLISHED):
    return {e.id: e.forecast for e in listing(rows, forecaster=forecaster).pregnancies}["a"]


def test_it_works_from_a_first_reading():
    fine, high = (forecast([reading(value, "fasting")]) for value in (4.4, 6.2))
    assert fine.value < 0.249 < high.value
    assert high.high - high.low > 0.5


def test_it_tells_near_target_from_well_under():
    assert (
        forecast(diary(fasting=[5.2] * 21)).value > forecast(diary(fasting=[4.2] * 21)).value + 0.03
    )


def test_all_highs_are_forecast_high_and_silence_does_not_wear_that_away():
    slots = ["fasting", "after_breakfast", "after_lunch", "after_dinner"]
    highs = {slot: [6.5 if slot == "fasting" else 9.5] * 21 for slot in slots}
    assert forecast(diary(**highs)).value > 0.85
    assert forecast(diary(until=13, **highs)) == forecast(diary(**highs))
    assert forecast(diary(until=15, **highs)) is None


def test_with_the_same_population_others_do_not_change_her_forecast():
    hers = diary(after_lunch=[None] * 21, fasting=[5.4, 5.0])
    others = [row for n in range(50) for row in diary(id=f"b{n}", days=3, after_lunch=[9.9] * 3)]
    assert forecast([*hers, *others]) == forecast(hers)


def test_population_figures_move_from_the_papers_to_the_caseloads():
    rows = [row for n in range(30) for row in diary(id=f"b{n}", days=2, fasting=[5.6, 5.6])]
    rows += [row for n in range(10) for row in diary(id=f"c{n}", days=2)]
    # (30 women at 0.25, 10 at nought, and the paper's 0.249 weighing as 10) / 50
    assert "20% of readings high" in listing(rows, forecaster=None).forecast_basis
    assert "80% from this caseload" in listing(rows, forecaster=None).forecast_basis


def test_the_interval_is_a_beta_binomials():
    # With a = b = 1 each of 0 to 12 highs has chance 1/13; with a = 1 and b = 12, the chance of
    # k or more is 1, 0.5, 0.239, 0.109, 0.047, 0.019.
    low, high = interval(np.array([0.5, 1 / 13]), np.array([2.0, 13.0]))
    assert low.tolist() == [0, 0]
    assert high.tolist() == pytest.approx([1, 4 / 12])


@given(st.lists(st.sampled_from([0.6, 4.0, 5.3, 9.0, 33.3, "HI", "LO", None]), max_size=12))
def test_it_stays_within_its_interval_and_a_higher_reading_raises_it(values):
    lower, higher = (forecast(diary(fasting=[*values, last])) for last in (4.8, 6.0))
    assert 0 <= lower.low <= lower.value <= lower.high <= 1
    assert higher.value > lower.value


def test_its_parts_add_up_and_point_at_the_slot_that_is_high():
    found = forecast(diary(fasting=[6.0] * 21))
    assert found.usual + sum(found.parts) == pytest.approx(found.value)
    assert [part > 0 for part in found.parts[:2]] == [True, False]
