"""A sensor trace, reduced to what the rules use: episodes, a reading a slot, and time in range."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gravida.clinical.slots import SLOTS, Slot
from gravida.clinical.targets import TargetSet
from gravida.monitoring.judging import FASTING, OTHER, Rows, in_own_unit, mmol_l

# From and until, in hours. A trace does not say when she ate, so a meal's reading is its peak.
_HOURS = {
    Slot.FASTING: (4, 6),
    Slot.AFTER_BREAKFAST: (6, 11),
    Slot.AFTER_LUNCH: (11, 17),
    Slot.AFTER_DINNER: (17, 23),
}
_SLOT_OF_HOUR = np.full(24, OTHER, np.int8)
_HOURS_OF_SLOT = np.zeros((len(SLOTS), 2), np.int64)
for _slot, (_start, _end) in _HOURS.items():
    _SLOT_OF_HOUR[_start:_end] = SLOTS.index(_slot)
    _HOURS_OF_SLOT[SLOTS.index(_slot)] = _start, _end


def place_in_day(trace: Rows) -> None:
    trace["slot_code"] = _SLOT_OF_HOUR[trace["time"].view(np.int64) // 3600 % 24]
    trace["inferred"], trace["hours_after_meal"] = True, 1


def episodes(trace: Rows, targets: TargetSet) -> Rows:
    """The most extreme value of each low or very high spell. The trace is judged and in order."""
    trace["low"] = trace["value"] < in_own_unit(targets.sensor.low, trace)
    lows = _extremes(trace, trace["low"], mmol_l(trace), targets)
    return np.concatenate([lows, _extremes(trace, trace["very_high"], -mmol_l(trace), targets)])


def _extremes(
    trace: Rows, beyond: NDArray[np.bool_], depth: NDArray[np.float64], targets: TargetSet
) -> Rows:
    positions = np.flatnonzero(beyond)
    rows = trace[positions]
    if not len(rows):
        return rows
    gap = np.timedelta64(targets.sensor.longest_gap_minutes, "m")
    breaks = (np.diff(positions) > 1) | (np.diff(rows["woman"]) > 0) | (np.diff(rows["time"]) > gap)
    first = np.flatnonzero(np.r_[True, breaks])
    last = np.r_[first[1:], len(rows)] - 1
    extremes = rows[np.lexsort((depth[positions], np.r_[0, np.cumsum(breaks)]))[first]]
    # A spell that goes on after a review is new to the reviewer.
    extremes["known_at"] = np.maximum.reduceat(rows["known_at"], first)
    # Sensors' clocks slip by seconds, so 14:58 is fifteen minutes.
    span = rows["time"][last] - rows["time"][first] + np.timedelta64(30, "s")
    lasting = span >= np.timedelta64(targets.sensor.episode_minutes, "m")
    return np.asarray(extremes[lasting | np.isinf(extremes["value"])])


def slot_readings(trace: Rows, others: Rows, as_of: datetime) -> Rows:
    """A reading for each slot that the trace covers and that has no meter test on that day."""
    trace = trace[trace["slot_code"] != OTHER]
    cells = pd.DataFrame({"time": trace["time"], "value": mmol_l(trace), "key": _cell(trace)})
    by_cell = cells.sort_values(["key", "value"], kind="stable").groupby("key")
    # The middle value for fasting, so that one odd value cannot decide; else the peak.
    rank, size = by_cell.cumcount(), by_cell["key"].transform("size")
    wanted = np.where(trace["slot_code"][rank.index] == FASTING, size // 2, size - 1)
    derived = trace[rank.index[rank == wanted]]
    start, end = (_HOURS_OF_SLOT[derived["slot_code"]] * 3600).astype("timedelta64[s]").T
    covered = (by_cell["time"].max() - by_cell["time"].min()).to_numpy() * 2 >= end - start
    ended = derived["time"].astype("datetime64[D]") + end
    derived["known_at"] = np.maximum(derived["known_at"], ended)
    derived["in_patterns"] = True
    derived["low"] = derived["severe_low"] = derived["very_high"] = False
    tested = np.isin(_cell(derived), _cell(others[others["in_patterns"]]))
    return np.asarray(derived[covered & ~tested & (ended <= np.datetime64(as_of))])


def _cell(rows: Rows) -> NDArray[np.int64]:
    """One number for each woman, day and slot."""
    day = rows["time"].astype("datetime64[D]").view(np.int64)
    return np.asarray((rows["woman"].astype(np.int64) << 32) + day * len(SLOTS) + rows["slot_code"])


def time_in_range(trace: Rows, women: int, targets: TargetSet, as_of: datetime) -> list[float]:
    """Each woman's share of the last 7 days' sensor values that are in range; NaN with none."""
    week = trace[trace["time"] > np.datetime64(as_of - timedelta(days=7))]
    bottom, top = (in_own_unit(x, week) for x in (targets.sensor.low, targets.sensor.range_top))
    inside = np.bincount(week["woman"], (week["value"] >= bottom) & (week["value"] <= top), women)
    total = np.bincount(week["woman"], minlength=women)
    return list((inside / np.where(total, total, np.nan)).tolist())
