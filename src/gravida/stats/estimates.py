"""A figure with its uncertainty."""

import math
from dataclasses import dataclass, replace
from typing import Self

from gravida.stats.arrays import Flags, Floats, mean

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A value and its interval, which is of 95% unless it is said to be wider."""

    value: float
    low: float
    high: float

    @classmethod
    def wald(
        cls, value: float, error: float, within: tuple[float, float] = (-math.inf, math.inf)
    ) -> Self:
        low, high = value - Z_95 * error, value + Z_95 * error
        return cls(float(value), float(max(low, within[0])), float(min(high, within[1])))

    @classmethod
    def share(cls, count: float, total: float) -> Self:
        """With Wilson's interval, which holds at 0 and at the total."""
        centre = (count + Z_95**2 / 2) / (total + Z_95**2)
        half = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4) / (total + Z_95**2)
        return cls(count / total, max(centre - half, 0), min(centre + half, 1))

    @classmethod
    def share_of(cls, outcome: Flags, weights: Floats | None) -> Self:
        """Wilson's interval, for the unweighted sample that would tell as much."""
        share, size = mean(outcome, weights), float(len(outcome))
        if weights is not None and 0 < share < 1:
            size = (
                share
                * (1 - share)
                * weights.sum() ** 2
                / ((weights * (outcome - share)) ** 2).sum()
            )
        return replace(cls.share(share * size, size), value=share)


def two_sided_p(difference: float, error: float) -> float:
    """By the normal distribution."""
    if error == 0:
        return float(difference == 0)
    return math.erfc(abs(difference) / error / math.sqrt(2))
