"""One pregnancy's judged readings, as they stood at one moment."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Self

import numpy as np
import pandas as pd

from gravida.clinical.messages import Message
from gravida.clinical.pregnancies import Pregnancy
from gravida.clinical.readings import Kind
from gravida.clinical.remarks import KnownRemark
from gravida.clinical.slots import SLOTS, Slot
from gravida.clinical.targets import TargetSet
from gravida.monitoring import sensors
from gravida.monitoring.verdicts import (
    ROW,
    Judged,
    Rows,
    as_judged,
    in_order,
    is_kind,
    judge,
    judged_at_two_hours,
    unjudged_rows,
)
from gravida.monitoring.wear import Wear, wear_by_woman

WEEK = timedelta(days=7)


@dataclass(frozen=True)
class History:
    """`rows` are in time order. A sensor trace is there as its episodes and slot readings.

    `remarks` are her ketones and notes in time order.
    """

    pregnancy: Pregnancy
    rows: Rows
    as_of: datetime
    first_reading: datetime | None
    last_reading: datetime | None
    sensor: sensors.SensorWeek | None = None
    remarks: Sequence[KnownRemark] = field(default=(), repr=False)
    wear: Wear | None = field(default=None, repr=False)
    messages: Sequence[Message] = field(default=(), repr=False)

    def as_seen(self, at: datetime) -> Self:
        """What someone who looked at that moment could see."""
        rows = self.rows.compress(self.rows["known_at"] < np.datetime64(at, "s"))
        first, last = _first_and_last(rows)
        wear = self.wear and self.wear.until(at)
        return replace(self, rows=rows, as_of=at, first_reading=first, last_reading=last, wear=wear)

    def at_two_hours(self, targets: TargetSet) -> Self | None:
        """Return it as it would be if she tests at two hours, or None if her hours are known."""
        if not self.rows["hours_assumed"].any():
            return None
        limit = replace(self.pregnancy, hours_after_meal=2).high_limits(targets).two_hour
        return replace(self, rows=judged_at_two_hours(self.rows, limit))

    def flagged(self, verdict: str) -> list[Judged]:
        return as_judged(self.rows.compress(self.rows[verdict]))

    def since(self, start: datetime) -> list[Judged]:
        """From that moment on."""
        return as_judged(self.rows[self._position(start) :])

    @cached_property
    def week(self) -> list[Judged]:
        """The last 7 days' readings that patterns are made of."""
        start = self.as_of - WEEK
        return [reading for reading in self._recent if reading.time > start]

    @cached_property
    def week_by_slot(self) -> dict[Slot, list[Judged]]:
        return _by_slot(self.week)

    @cached_property
    def recent_days(self) -> dict[Slot, list[Judged]]:
        """The reading that stands for each of the days that the week touches, newest first."""
        return {slot: list(_days(reversed(rs))) for slot, rs in _by_slot(self._recent).items()}

    def earlier_days(self, slot: Slot) -> Iterator[Judged]:
        """`recent_days`, carried on backwards."""
        rows = self.rows[: self._position(self._recent_from)]
        in_slot = np.flatnonzero(rows["in_patterns"] & (rows["slot_code"] == SLOTS.index(slot)))
        return _days(Judged._make(rows.item(i)) for i in in_slot[::-1].tolist())

    @property
    def _recent_from(self) -> datetime:
        return datetime.combine(self.as_of - WEEK, time.min)

    @cached_property
    def _recent(self) -> list[Judged]:
        return [reading for reading in self.since(self._recent_from) if reading.in_patterns]

    def _position(self, moment: datetime) -> int:
        return int(self.rows["time"].searchsorted(np.datetime64(moment, "s")))


def _by_slot(readings: Sequence[Judged]) -> dict[Slot, list[Judged]]:
    slot_code = attrgetter("slot_code")
    return {
        SLOTS[code]: list(rs) for code, rs in groupby(sorted(readings, key=slot_code), slot_code)
    }


def _days(newest_first: Iterable[Judged]) -> Iterator[Judged]:
    """Of one slot's readings in a day, the first if fasting, else the highest.

    One that only the clock calls fasting does not hide the first that she called so.
    """
    for _, (*later, first) in groupby(newest_first, attrgetter("day")):
        if first.slot is Slot.FASTING:
            later = [r for r in later if first.inferred and not r.inferred][-1:]
        yield max(first, *later, key=lambda r: (r.high, r.mmol_l)) if later else first


def mean_mmol_l(readings: Sequence[Judged]) -> float | None:
    """Return the mean of the measured readings, which leaves out HI, LO and bounds."""
    values = [reading.mmol_l for reading in readings if reading.is_measured]
    return math.fsum(values) / len(values) if values else None


def newest_reading(everyone: Iterable[History]) -> datetime | None:
    """Return the time of the newest reading from any of them."""
    return max(filter(None, (history.last_reading for history in everyone)), default=None)


def histories(
    readings: pd.DataFrame, pregnancies: Sequence[Pregnancy], targets: TargetSet, as_of: datetime
) -> list[History]:
    rows = in_order(unjudged_rows(readings, [pregnancy.id for pregnancy in pregnancies], as_of))
    spans = list(map(_first_and_last, _by_woman(rows, len(pregnancies))))
    weeks: Sequence[sensors.SensorWeek | None] = [None] * len(pregnancies)
    wear: Sequence[Wear | None] = [None] * len(pregnancies)
    from_sensor = is_kind(rows, Kind.SENSOR)
    if from_sensor.any():
        trace, rows = rows[from_sensor], rows[~from_sensor]
        marked = sensors.around_meals(trace)
        sensors.place_in_day(trace)
        for part in (trace, marked, rows):
            judge(part, pregnancies, targets)
        wear = wear_by_woman(trace, len(pregnancies), targets, as_of)
        weeks = sensors.weeks(trace, wear, targets, as_of)
        hours = [pregnancy.usual_hours(targets) for pregnancy in pregnancies]
        episodes = sensors.episodes(trace, targets)
        by_slot = (
            sensors.meal_readings(marked, rows, hours),
            sensors.slot_readings(trace, rows, as_of),
        )
        rows = in_order(
            np.concatenate([rows, episodes, sensors.by_meal_or_clock(*by_slot, targets)])
        )
    else:
        judge(rows, pregnancies, targets)
    return [
        History(pregnancy, hers, as_of, *span, week, wear=worn)
        for pregnancy, hers, span, week, worn in zip(
            pregnancies, _by_woman(rows, len(pregnancies)), spans, weeks, wear, strict=True
        )
    ]


def joined_rows(by_woman: Sequence[Rows]) -> Rows:
    """One array, with each woman numbered by her position."""
    # As bytes, because NumPy is slow to join many arrays of records.
    parts = (np.ascontiguousarray(rows).view(np.uint8) for rows in by_woman)
    joined = np.concatenate([np.zeros(0, np.uint8), *parts]).view(ROW)
    joined["woman"] = np.arange(len(by_woman)).repeat([len(rows) for rows in by_woman])
    return joined


def _first_and_last(rows: Rows) -> tuple[datetime | None, datetime | None]:
    return (rows["time"][0].item(), rows["time"][-1].item()) if len(rows) else (None, None)


def _by_woman(rows: Rows, women: int) -> list[Rows]:
    edges = np.searchsorted(rows["woman"], np.arange(women + 1)).tolist()
    return [rows[start:end] for start, end in pairwise(edges)]
