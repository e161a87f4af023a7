"""Her readings as a grid of days by slots, and as a chart."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import numpy as np

from gravida.clinic.models import Clinic, Prescription
from gravida.clinic.worklist import frames
from gravida.clinic.worklist.cache import Held
from gravida.clinical.readings import Kind
from gravida.clinical.slots import SLOTS, Slot
from gravida.clinical.units import PER_MMOL_L, Unit, format_glucose
from gravida.monitoring import wording
from gravida.monitoring.verdicts import Judged, as_judged, judge, target_of, unjudged_rows
from gravida.reports.fortnight import SHAPES, days_up_to, verdict

CHART_DAYS, LEFT, RIGHT, PANEL = 42, 34, 716, 96
_STEPS = {Unit.MMOL_L: 1, Unit.MG_DL: 20}


@dataclass(frozen=True)
class Cell:
    """`key` is None for a value taken from her sensor's trace."""

    reading: Judged
    text: str
    verdict: str
    key: int | None
    excluded: str = ""


@dataclass(frozen=True)
class Logbook:
    days: Sequence[date]
    targets: dict[Slot, str]
    cells: dict[tuple[date, Slot], list[Cell]]


@dataclass(frozen=True)
class Panel:
    """Positions are in the chart's own units. `paths` has a shape for each reading, by verdict."""

    title: str
    ticks: Sequence[tuple[float, str]]
    target: tuple[float, str]
    paths: dict[str, str]
    mean: str


@dataclass(frozen=True)
class Chart:
    panels: Sequence[Panel]
    weeks: Sequence[tuple[float, str]]
    changes: Sequence[tuple[float, Prescription]]


def logbook(held: Held, clinic: Clinic, last: date) -> Logbook:
    days, unit, her = days_up_to(last), clinic.glucose_unit, held.history.pregnancy
    start, end = datetime.combine(days[0], time.min), datetime.combine(last, time.max)
    stored = (
        held.record.readings.filter(time__range=(start, end))
        .exclude(kind=Kind.SENSOR)
        .order_by("time", "pk")
    )
    table = frames.with_ids(frames.stored(stored, ["pk", "excluded"]), {held.record.pk: her.id})
    rows = unjudged_rows(table, [her.id], datetime.max)
    judge(rows, [her], clinic.targets)
    traced = [
        (r, None, "") for r in held.history.since(start) if r.kind is Kind.SENSOR and r.time <= end
    ]
    cells = defaultdict(list)
    for reading, key, excluded in [
        *zip(as_judged(rows), table["pk"], table["excluded"], strict=True),
        *traced,
    ]:
        cells[reading.day, reading.slot].append(
            Cell(reading, wording.value(reading, unit), verdict(reading), key, excluded)
        )
    used = {slot for _, slot in cells} | set(her.slots_to_show(clinic.targets))
    targets = {
        slot: format_glucose(target_of(her, slot, clinic.targets)[unit], unit)
        for slot in SLOTS
        if slot in used
    }
    return Logbook(days[::-1], targets, dict(cells))


def chart(held: Held, prescriptions: Sequence[Prescription], clinic: Clinic, last: date) -> Chart:
    end = datetime.combine(last + timedelta(1), time.min)
    start, her, unit = end - timedelta(CHART_DAYS), held.history.pregnancy, clinic.glucose_unit

    def x(day: date) -> float:
        return round(LEFT + (RIGHT - LEFT) * ((day - start.date()).days + 0.5) / CHART_DAYS, 1)

    def panel(title: str, readings: Sequence[Judged], slot: Slot) -> Panel:
        values = np.array([reading.mmol_l for reading in readings]) * PER_MMOL_L[unit]
        target = target_of(her, slot, clinic.targets)[unit]
        step = _STEPS[unit]
        known = np.append(values[np.isfinite(values)], [target - step, target + step])
        step *= int(np.ceil(np.ptp(known) / step / 4))
        low, high = np.floor(known.min() / step) * step, np.ceil(known.max() / step) * step

        def y(value: float) -> float:
            return round(float(PANEL * (high - np.clip(value, low, high)) / (high - low)), 1)

        paths, by_day = dict.fromkeys(SHAPES, ""), defaultdict(list)
        for reading, value in zip(readings, values.tolist(), strict=True):
            paths[verdict(reading)] += f"M{x(reading.day)} {y(value)}{SHAPES[verdict(reading)]}"
            by_day[reading.day].append(y(value))
        mean = " ".join(f"{x(day)},{np.mean(own):.1f}" for day, own in by_day.items())
        ticks = [
            (y(value), f"{value:g}") for value in np.arange(low, high + step / 2, step).tolist()
        ]
        return Panel(title, ticks, (y(target), format_glucose(target, unit)), paths, mean)

    shown = [
        reading
        for reading in held.history.since(start)
        if reading.time < end and (reading.in_patterns or verdict(reading) in ("low", "very high"))
    ]
    return Chart(
        [
            panel("Fasting", [r for r in shown if r.slot is Slot.FASTING], Slot.FASTING),
            panel(
                "After meals and other times",
                [r for r in shown if r.slot is not Slot.FASTING],
                Slot.AFTER_LUNCH,
            ),
        ],
        [
            (x(day), wording.day(day))
            for day in (last - timedelta(back) for back in range(0, CHART_DAYS, 7))
        ],
        [(x(p.since), p) for p in prescriptions if start.date() <= p.since <= last],
    )
