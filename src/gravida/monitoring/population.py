"""What is usual among women like her: where the built-in forecast starts from."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gravida.clinical.slots import BEFORE_MEALS, SLOTS, Slot
from gravida.clinical.targets import TargetSet
from gravida.clinical.units import STEP, Unit
from gravida.monitoring.judging import UNITS, Rows

# Machine Learning-Based Risk Stratification for Gestational Diabetes Management (Sensors, 2022),
# Table A1, in mmol/L: the quartiles of three-day means, then of three-day gradients. Its standard
# deviations are not used, because typing errors inflate them.
_TABLE_A1 = {
    Slot.FASTING: ((4.8, 5.2, 5.648), (-0.25, 0.2)),
    Slot.AFTER_BREAKFAST: ((6.05, 6.767, 7.588), (-0.551, 0.5)),
    Slot.AFTER_LUNCH: ((5.881, 6.467, 7.15), (-0.55, 0.55)),
    Slot.AFTER_DINNER: ((5.968, 6.664, 7.35), (-0.55, 0.462)),
}
_TABLE_A1_SHARE_HIGH = 0.249
_QUARTILES_APART = 2 * NormalDist().inv_cdf(0.75)

# The paper's figures weigh as much as this many of the clinic's own women.
_WOMEN_IN_PRIOR = 10
_READINGS_TO_COUNT = 6
# HI, LO and slips of the finger count as 2.7 times over or under target, and no more.
_FURTHEST_LEVEL = 1.0


def levels(rows: Rows) -> NDArray[np.float64]:
    """log(reading / target), shifted by half a meter's step so that a high is above zero."""
    half_step = np.array([STEP[unit] / 2 for unit in UNITS])[rows["unit_code"]]
    bounds = np.exp([-_FURTHEST_LEVEL, _FURTHEST_LEVEL])
    return np.asarray(np.log(np.clip((rows["value"] + half_step) / rows["target"], *bounds)))


@dataclass(frozen=True)
class Population:
    """Figures on the scale of `levels`; the tuples have one for each of `SLOTS`."""

    share_high: float
    slot_means: tuple[float, ...]
    day_to_day_variances: tuple[float, ...]
    between_women_variance: float
    women: int = 0

    @classmethod
    def published(cls, targets: TargetSet) -> Self:
        means, within, between = [], [], []
        for slot in SLOTS:
            stand_in = Slot.FASTING if slot in BEFORE_MEALS else Slot.AFTER_DINNER
            (lower, median, upper), (falling, rising) = _TABLE_A1.get(slot, _TABLE_A1[stand_in])
            limits = targets.high
            target = limits.before_meal if slot in BEFORE_MEALS else limits.one_hour
            target = limits.fasting if slot is Slot.FASTING else target
            means.append(float(np.log((median + STEP[Unit.MMOL_L] / 2) / target.mmol_l)))
            # A three-day gradient has half the variance of one day's reading; a mean, a third.
            within.append(2 * ((rising - falling) / _QUARTILES_APART / median) ** 2)
            between.append((np.log(upper / lower) / _QUARTILES_APART) ** 2 - within[-1] / 3)
        return cls(_TABLE_A1_SHARE_HIGH, tuple(means), tuple(within), float(np.mean(between)))

    def moved_to(self, rows: Rows) -> Self:
        """Towards a caseload's own figures, the further the more women it has."""
        rows = rows[np.bincount(rows["woman"])[rows["woman"]] >= _READINGS_TO_COUNT]
        cell = rows["woman"].astype(np.int64) * len(SLOTS) + rows["slot_code"]
        size = (int(rows["woman"].max(initial=0)) + 1) * len(SLOTS)
        level = levels(rows)
        count, total, squares, highs = (
            np.bincount(cell, weights, size).reshape(-1, len(SLOTS))
            for weights in (None, level, level**2, rows["high"])
        )
        seen, repeated = count > 0, count > 1
        mean = total / np.maximum(count, 1)
        variance = (squares - count * mean**2) / np.maximum(count - 1, 1)
        means = _blend(np.array(self.slot_means), mean, seen)
        within = _blend(np.array(self.day_to_day_variances), variance, repeated)

        active = count.sum(axis=1) > 0
        apart = np.where(seen, (mean - means) ** 2 - within / np.maximum(count, 1), 0)
        readings = np.maximum(count.sum(axis=1), 1)
        apart = np.maximum((apart * count).sum(axis=1) / readings, 0)
        return type(self)(
            float(_blend(self.share_high, highs.sum(axis=1) / readings, active)),
            tuple(means.tolist()),
            tuple(within.tolist()),
            float(_blend(self.between_women_variance, apart, active)),
            int(active.sum()),
        )

    @property
    def description(self) -> str:
        own = self.women / (self.women + _WOMEN_IN_PRIOR)
        usual = ", ".join(
            f"{slot.label} {np.exp(self.slot_means[SLOTS.index(slot)]):.0%}" for slot in _TABLE_A1
        )
        return (
            f"{self.share_high:.0%} of readings high and these usual levels, as a "
            f"share of target: {usual}. Those figures come {own:.0%} from this caseload "
            f"({self.women} with enough readings) and {1 - own:.0%} from a published Oxford cohort."
        )


def _blend(
    prior: float | NDArray[np.float64], by_woman: NDArray[np.float64], counts: NDArray[np.bool_]
) -> NDArray[np.float64]:
    total = np.where(counts, by_woman, 0).sum(axis=0) + _WOMEN_IN_PRIOR * prior
    return np.asarray(total / (counts.sum(axis=0) + _WOMEN_IN_PRIOR))
