"""The red and amber flags: patterns of highs, and the forecast."""

from collections.abc import Iterator
from itertools import takewhile
from operator import attrgetter

from gravida.clinical.pregnancies import Treatment
from gravida.clinical.readings import Kind
from gravida.clinical.slots import MORNING_HOURS, SLOTS, Slot
from gravida.clinical.targets import Pattern, TargetSet
from gravida.clinical.units import Unit, format_glucose
from gravida.monitoring import wording
from gravida.monitoring.forecast import Forecast
from gravida.monitoring.groups import Group, Reason
from gravida.monitoring.history import WEEK, History, mean_mmol_l
from gravida.monitoring.verdicts import Judged


def pattern_flags(
    history: History, forecast: Forecast | None, targets: TargetSet, shown_in: Unit | None
) -> Iterator[Reason]:
    grades = {Group.RED: targets.red, Group.AMBER: targets.amber}
    for slot in history.recent_days:
        yield from _slot_flags(history, slot, grades, shown_in)
    yield from _far_over(history, targets, shown_in)
    yield from _untagged_mornings(history, targets, shown_in)
    yield from _falling_on_insulin(history, targets, shown_in)
    if forecast:
        yield from _forecast_flag(forecast, grades)


def _forecast_flag(forecast: Forecast, grades: dict[Group, Pattern]) -> Iterator[Reason]:
    """A model can raise her group, but cannot take away what the built-in forecast would flag."""
    value = max(forecast.value, forecast.built_in or 0)
    whose = "built-in forecast" if value > forecast.value else "forecast"
    for group, grade in grades.items():
        if value >= grade.forecast:
            text = f"{whose}: {wording.percent(value)} of readings high in the next 3 days"
            yield Reason(f"{group}_forecast", text, group)
            return


def model_remarks(forecast: Forecast) -> Iterator[Reason]:
    if forecast.fallback:
        yield Reason(
            "built_in_forecast",
            f"built-in forecast: the model cannot score her, as {forecast.fallback}",
        )
    elif forecast.built_in is not None:
        names = [*(slot.label for slot in SLOTS), "all else"]
        parts = sorted(zip(forecast.parts, names, strict=True), reverse=True)
        said = ", ".join(f"{name} {100 * part:+.0f}" for part, name in parts if abs(part) >= 0.005)
        text = f"forecast by slot, from a usual {forecast.usual:.0%}: {said or 'none stands out'}"
        yield Reason("forecast_by_slot", text)


def _slot_flags(
    history: History, slot: Slot, grades: dict[Group, Pattern], shown_in: Unit | None
) -> Iterator[Reason]:
    days, start = history.recent_days[slot], history.as_of - WEEK
    run = list(takewhile(attrgetter("high"), days))
    if len(run) == len(days):
        run += takewhile(attrgetter("high"), history.earlier_days(slot))
    highs = [reading for reading in days[: WEEK.days] if reading.high and reading.time > start]

    by_run = next((g for g, grade in grades.items() if len(run) >= grade.run_days), None)
    by_week = next((g for g, grade in grades.items() if len(highs) >= grade.days_of_week), None)
    week_is_worse = by_week and (not by_run or by_week.rank < by_run.rank)
    if (group := by_week if week_is_worse else by_run) is None:
        return
    how_often = [f"{len(run)} days running"] if by_run else []
    shown = run
    if by_week and (not by_run or len(highs) > len(run)):
        how_often.append(f"on {len(highs)} of the last 7 days")
        shown = highs
    brief = f"{wording.slot(shown[0])} high {', and '.join(how_often)}"
    evidence = wording.against_target(shown, shown_in)
    yield Reason(f"{group}_{'week' if week_is_worse else 'run'}", brief, group, slot, evidence)


def _far_over(history: History, targets: TargetSet, shown_in: Unit | None) -> Iterator[Reason]:
    margin = targets.red.far_over
    far = [r for r in history.week if r.high and r.margins_over(r.target, margin) >= 1]
    if len(far) >= targets.red.far_over_readings:
        unit = shown_in or far[-1].unit
        text = f"{len(far)} readings {format_glucose(margin[unit], unit)} or more over target"
        yield Reason("far_over", f"{text} in 7 days", Group.RED, evidence=wording.values(far, unit))


def _untagged_mornings(
    history: History, targets: TargetSet, shown_in: Unit | None
) -> Iterator[Reason]:
    limit = targets.urgent.very_high_fasting
    mornings = list({r.day: r for r in reversed(history.week) if r.high_if_fasting}.values())
    firsts = _first_morning_tests(history) if mornings else []
    very_high = [r for r in firsts if r.high_if_fasting and r.value >= limit[r.unit]]
    if len(very_high) >= targets.red.untagged_mornings:
        unit = shown_in or very_high[0].unit
        text = (
            f"untagged first reading of the morning {format_glucose(limit[unit], unit)} or more "
            f"on {len(very_high)} of the last 7 days"
        )
        yield Reason("red_mornings", text, Group.RED, evidence=wording.values(very_high, unit))
    elif len(mornings) >= targets.amber.untagged_mornings:
        text = f"{len(mornings)} untagged morning readings would be high if fasting: "
        yield Reason("untagged_mornings", text + wording.values(mornings, shown_in), Group.AMBER)


def _first_morning_tests(history: History) -> list[Judged]:
    """Return each day's first finger-prick after the night, for the last 7 days, newest first."""
    by_day = {
        r.day: r
        for r in reversed(history.week)
        if r.timed and r.time.hour >= MORNING_HOURS[0] and r.kind is Kind.METER
    }
    return list(by_day.values())[: WEEK.days]


def _falling_on_insulin(
    history: History, targets: TargetSet, shown_in: Unit | None
) -> Iterator[Reason]:
    if history.pregnancy.treatment_on(history.as_of.date()) is not Treatment.INSULIN:
        return
    earlier = _week_before(history)
    before, now = mean_mmol_l(earlier), mean_mmol_l(history.week)
    enough = min(len(earlier), len(history.week)) >= targets.amber.readings_for_weekly_mean
    if enough and before and now and round(1 - now / before, 6) >= targets.amber.fall_on_insulin:
        unit = shown_in or history.week[-1].unit
        means = (format_glucose(round(mean, 1), Unit.MMOL_L, unit) for mean in (before, now))
        text = f"on insulin, her weekly mean fell by {wording.percent(1 - now / before)}: "
        yield Reason("falling_on_insulin", f"{text}{' to '.join(means)} {unit}", Group.AMBER)


def _week_before(history: History) -> list[Judged]:
    end = history.as_of - WEEK
    return [r for r in history.since(end - WEEK) if r.in_patterns and end - WEEK < r.time <= end]


def has_slot_far_over(history: History, targets: TargetSet) -> bool:
    """Whether a slot's mean this week is far enough over target to put her first in her group."""
    for readings in history.week_by_slot.values():
        if any(reading.high for reading in readings):
            # A HI lifts the mean beyond any limit; a LO must not hide the highs beside it.
            margins = [
                reading.margins_over(reading.target, targets.order.slot_mean_over)
                for reading in readings
                if reading.is_measured or reading.high
            ]
            if round(sum(margins) / len(margins), 4) >= 1:
                return True
    return False
