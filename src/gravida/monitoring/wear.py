"""When her sensor was giving values."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gravida.clinical.targets import TargetSet
from gravida.monitoring.verdicts import Rows

# Sensors give a value every five minutes, or every fifteen.
PACE_SECONDS, SLOW_PACE_MINUTES = 300, 15
WEEK_SECONDS = 7 * 86_400


def in_seconds(moment: datetime) -> int:
    return int(np.datetime64(moment, "s").astype(np.int64))


@dataclass(frozen=True, eq=False)
class Wear:
    """The unbroken stretches of one woman's trace, in time order, as seconds since 1970."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @property
    def last_value(self) -> datetime:
        return datetime(1970, 1, 1) + timedelta(seconds=int(self.ends[-1]))

    def until(self, moment: datetime) -> "Wear | None":
        """Return her wear up to a moment, or None if it had not begun."""
        now = in_seconds(moment)
        begun = self.starts < now
        return Wear(self.starts[begun], self.ends[begun].clip(max=now)) if begun.any() else None

    def share(self, as_of: datetime) -> float:
        """Return the share of the last 7 days that she wore it, or of the time since she began."""
        now = in_seconds(as_of)
        since = max(now - WEEK_SECONDS, int(self.starts[0]))
        worn = self.ends.clip(since, now) - self.starts.clip(since, now)
        return int(worn.sum()) / (now - since)


def seconds_covered(trace: Rows, targets: TargetSet) -> NDArray[np.int64]:
    """Return the time that each value stands for: since the last, or five minutes after a gap."""
    step = np.diff(trace["time"].view(np.int64), prepend=0)
    is_first = np.diff(trace["woman"], prepend=-1) != 0
    return np.where(is_first | (step > 60 * targets.sensor.longest_gap_minutes), PACE_SECONDS, step)


def wear_by_woman(trace: Rows, women: int, targets: TargetSet) -> list[Wear | None]:
    """Return each woman's wear, or None if she has no trace. `trace` is in order."""
    ends = trace["time"].view(np.int64)
    starts = ends - seconds_covered(trace, targets)
    breaks = (starts[1:] != ends[:-1]) | (np.diff(trace["woman"]) != 0)
    first, last = np.r_[True, breaks], np.r_[breaks, True]
    edges = trace["woman"][first].searchsorted(np.arange(women + 1)).tolist()
    starts, ends = starts[first], ends[last]
    return [Wear(starts[i:j], ends[i:j]) if i < j else None for i, j in pairwise(edges)]
