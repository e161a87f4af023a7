"""The built-in forecast of her share of high readings in the next three days.

It is the mean of two estimates. One counts her highs, with older ones fading. The other models
her level against target, so that it can tell 5.2 from 4.2 where counting cannot.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from gravida.clinical.slots import SLOTS
from gravida.clinical.targets import TargetSet
from gravida.monitoring.history import History
from gravida.monitoring.judging import ROW, Rows
from gravida.monitoring.population import Population, levels
from gravida.monitoring.windows import WINDOW_DAYS
from gravida.stats.estimates import Estimate

Floats = NDArray[np.float64]

STALE_AFTER = timedelta(days=14)
_REMEMBERED = np.timedelta64(60, "D")
# The weight that a reading keeps for each window of age.
_RECENT_DECAY, _HABIT_DECAY = 0.7, 0.93
_READINGS_IN_PRIOR = 6
# Of the variance between women, the part that moves all her slots together.
_SHARED_PART = 0.6
# The variance that her level gains by the next window, against that of one day's reading.
_DRIFT = 0.05
# However long her record, a window's true share is no surer than this many readings make it.
_MOST_CERTAINTY = 40
_TESTS_IN_WINDOW = 12
# A logistic curve with this slope is the normal one, with the heavier tails that glucose has.
_LOGISTIC_SLOPE = 1.702


class Forecaster(Protocol):
    """Gives None for a woman whom it cannot score."""

    @property
    def description(self) -> str: ...

    def predict(self, histories: Sequence[History]) -> list[Estimate | None]: ...


@dataclass(frozen=True)
class BuiltInForecast:
    population: Population

    @classmethod
    def for_caseload(cls, histories: Sequence[History], targets: TargetSet) -> Self:
        return cls(Population.published(targets).moved_to(_remembered(histories)[0]))

    @property
    def description(self) -> str:
        return f"The built-in forecast starts from {self.population.description}"

    def predict(self, histories: Sequence[History]) -> list[Estimate | None]:
        rows, windows_old = _remembered(histories)
        women, population = len(histories), self.population
        recent = _RECENT_DECAY**windows_old
        evidence = np.bincount(rows["woman"], recent, women) + _READINGS_IN_PRIOR
        highs = np.bincount(rows["woman"], recent * rows["high"], women)
        by_count = (highs + _READINGS_IN_PRIOR * population.share_high) / evidence
        value = (by_count + _by_level(rows, windows_old, women, population)) / 2
        low, high = _interval(value, 1 / (1 / evidence + 1 / _MOST_CERTAINTY))
        scored = np.bincount(rows["woman"], minlength=women) > 0
        return [
            Estimate(*figures) if known else None
            for known, *figures in zip(
                scored, value.tolist(), low.tolist(), high.tolist(), strict=True
            )
        ]


def _remembered(histories: Sequence[History]) -> tuple[Rows, Floats]:
    """Recent readings, and their ages in windows.

    Age runs from her own latest reading, so that silence cannot wear her highs away.
    """
    kept, latest = [], np.zeros(len(histories), "datetime64[s]")
    for position, history in enumerate(histories):
        usable = history.rows["in_patterns"]
        times = history.rows["time"][usable]
        if len(times) and history.as_of - times[-1].item() <= STALE_AFTER:
            latest[position] = times[-1]
            usable = usable & (history.rows["time"] > times[-1] - _REMEMBERED)
            kept.append(np.compress(usable, history.rows))
            kept[-1]["woman"] = position
    # As bytes, because NumPy is slow to join many arrays of records.
    rows = np.concatenate([np.zeros(0, np.uint8), *(part.view(np.uint8) for part in kept)]).view(
        ROW
    )
    return rows, (latest[rows["woman"]] - rows["time"]) / np.timedelta64(WINDOW_DAYS, "D")


def _by_level(rows: Rows, windows_old: Floats, women: int, population: Population) -> Floats:
    """Each slot's chance of a high, averaged over the slots as she tends to test them."""
    cell = rows["woman"].astype(np.int64) * len(SLOTS) + rows["slot_code"]

    def by_slot(weights: Floats) -> Floats:
        totals = np.bincount(cell, weights, women * len(SLOTS))
        return totals.astype(float).reshape(women, len(SLOTS))

    def over_slots(values: Floats) -> Floats:
        return np.asarray(values.sum(axis=1, keepdims=True))

    means, noise = np.array(population.slot_means), np.array(population.day_to_day_variances)
    shared = population.between_women_variance * _SHARED_PART
    per_slot = population.between_women_variance - shared
    residual = levels(rows) - means[rows["slot_code"]]

    # Her habit: a level of her own and a part for each slot, shrunk towards the population.
    slow = _HABIT_DECAY**windows_old
    count, total = by_slot(slow), by_slot(slow * residual)
    spread = noise + count * per_slot
    own = over_slots(total / spread) / (over_slots(count / spread) + 1 / shared)
    habit = own + per_slot * (total - count * own) / spread

    # Her drift: how far the last few days have strayed from that habit.
    fast = _RECENT_DECAY ** (2 * windows_old)
    recent, strayed = by_slot(fast), by_slot(fast * residual)
    precision = over_slots(recent / noise) + 1 / (_DRIFT * noise.mean())
    drift = over_slots((strayed - recent * habit) / noise) / precision

    doubt = population.between_women_variance * noise / (noise + count * (shared + per_slot))
    z = (means + habit + drift) / np.sqrt(noise + doubt)
    chance = 1 / (1 + np.exp(-_LOGISTIC_SLOPE * z))
    tested = by_slot(_RECENT_DECAY**windows_old)
    return np.asarray((chance * tested).sum(axis=1) / np.maximum(tested.sum(axis=1), 1e-12))


def _interval(value: Floats, certainty: Floats) -> tuple[Floats, Floats]:
    """Where the share that she then records should fall, 95 times in 100: a beta-binomial."""
    highs = np.arange(_TESTS_IN_WINDOW)
    a, b = (value * certainty)[:, None], ((1 - value) * certainty)[:, None]
    others = _TESTS_IN_WINDOW - highs
    ratios = others * (highs + a) / ((highs + 1) * (others - 1 + b))
    cumulative = np.cumprod(np.column_stack([np.ones(len(value)), ratios]), axis=1).cumsum(axis=1)
    low, high = (
        (cumulative < tail * cumulative[:, -1:]).sum(axis=1) / _TESTS_IN_WINDOW
        for tail in (0.025, 0.975)
    )
    return np.minimum(low, value), np.maximum(high, value)
