"""One pregnancy's judged readings, as they stood at one moment."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby, pairwise
from typing import Self

import numpy as np
import pandas as pd

from gravida.clinical.pregnancies import Pregnancy
from gravida.clinical.readings import Kind
from gravida.clinical.slots import SLOTS, Slot
from gravida.clinical.targets import TargetSet
from gravida.monitoring import sensors
from gravida.monitoring.judging import (
    Judged,
    Rows,
    as_judged,
    in_order,
    is_kind,
    judge,
    unjudged_rows,
)

WEEK = timedelta(days=7)


@dataclass(frozen=True)
class History:
    """`rows` are in time order. A sensor trace is there as its episodes and slot readings."""

    pregnancy: Pregnancy
    rows: Rows
    as_of: datetime
    first_reading: datetime | None
    last_reading: datetime | None
    time_in_range: float | None = None

    def as_seen(self, at: datetime) -> Self:
        """What someone who looked at that moment could see."""
        rows = self.rows[self.rows["known_at"] < np.datetime64(at)]
        first, last = _first_and_last(rows)
        return replace(self, rows=rows, as_of=at, first_reading=first, last_reading=last)

    def flagged(self, verdict: str) -> list[Judged]:
        return as_judged(self.rows[self.rows[verdict]])

    def since(self, start: datetime) -> list[Judged]:
        return as_judged(self.rows[self.rows["time"] > np.datetime64(start)])

    @cached_property
    def week(self) -> list[Judged]:
        """The last 7 days' readings that patterns are made of."""
        return [reading for reading in self.since(self.as_of - WEEK) if reading.in_patterns]

    @cached_property
    def week_by_slot(self) -> dict[Slot, list[Judged]]:
        by_slot = groupby(sorted(self.week, key=_slot_code), _slot_code)
        return {SLOTS[code]: list(readings) for code, readings in by_slot}

    def newest_first(self, slot: Slot) -> Iterator[Judged]:
        in_slot = self.rows["in_patterns"] & (self.rows["slot_code"] == SLOTS.index(slot))
        return (Judged._make(self.rows[i].item()) for i in np.flatnonzero(in_slot)[::-1])

    def days(self, slot: Slot) -> Iterator[Judged]:
        """The reading that stands for each day, newest first."""
        for _, of_day in groupby(self.newest_first(slot), lambda reading: reading.day):
            readings = list(of_day)
            if slot is Slot.FASTING:
                yield readings[-1]
            else:
                yield max(readings, key=lambda reading: (reading.high, reading.mmol_l))


def _slot_code(reading: Judged) -> int:
    return reading.slot_code


def mean_mmol_l(readings: Sequence[Judged]) -> float | None:
    """Off-scale readings have no value, so they stay out."""
    values = [reading.mmol_l for reading in readings if math.isfinite(reading.value)]
    return math.fsum(values) / len(values) if values else None


def histories(
    readings: pd.DataFrame, pregnancies: Sequence[Pregnancy], targets: TargetSet, as_of: datetime
) -> list[History]:
    rows = in_order(unjudged_rows(readings, [pregnancy.id for pregnancy in pregnancies], as_of))
    spans = list(map(_first_and_last, _by_woman(rows, len(pregnancies))))
    in_range = [math.nan] * len(pregnancies)
    from_sensor = is_kind(rows, Kind.SENSOR)
    if from_sensor.any():
        trace, rows = rows[from_sensor], rows[~from_sensor]
        sensors.place_in_day(trace)
        judge(trace, pregnancies, targets)
        judge(rows, pregnancies, targets)
        in_range = sensors.time_in_range(trace, len(pregnancies), targets, as_of)
        reduced = [sensors.episodes(trace, targets), sensors.slot_readings(trace, rows, as_of)]
        rows = in_order(np.concatenate([rows, *reduced]))
    else:
        judge(rows, pregnancies, targets)
    return [
        History(pregnancy, hers, as_of, *span, None if math.isnan(share) else share)
        for pregnancy, hers, span, share in zip(
            pregnancies, _by_woman(rows, len(pregnancies)), spans, in_range, strict=True
        )
    ]


def _first_and_last(rows: Rows) -> tuple[datetime | None, datetime | None]:
    return (rows["time"][0].item(), rows["time"][-1].item()) if len(rows) else (None, None)


def _by_woman(rows: Rows, women: int) -> list[Rows]:
    edges = np.searchsorted(rows["woman"], np.arange(women + 1)).tolist()
    return [rows[start:end] for start, end in pairwise(edges)]
