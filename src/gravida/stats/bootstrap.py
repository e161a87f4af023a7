"""Resampling as counts: each row's weight is how often it, or its group, was drawn."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gravida.stats.arrays import Codes, Flags, Floats
from gravida.stats.estimates import Estimate

SAMPLES = 1000


@dataclass(frozen=True)
class Resamples:
    """The same samples each time it is walked, so that scores can be compared in pairs.

    Rows that share one of `groups`, such as one woman's, are drawn together.
    """

    rows: int
    groups: Codes | None = None
    seed: int = 0
    count: int = SAMPLES

    def __iter__(self) -> Iterator[Codes]:
        rng = np.random.default_rng(self.seed)
        group = None if self.groups is None else np.unique(self.groups, return_inverse=True)[1]
        units = self.rows if group is None else int(group.max()) + 1
        for _ in range(self.count):
            drawn = np.bincount(rng.integers(units, size=units), minlength=units)
            yield drawn if group is None else drawn[group]


def resampled_aucs(outcome: Flags, score: Floats, resamples: Resamples) -> Floats:
    """NaN for a sample with one outcome alone. The scores are sorted once for all samples."""
    order = np.argsort(score, kind="stable")
    cases, controls = order[outcome[order]], order[~outcome[order]]
    under, up_to = (score[controls].searchsorted(score[cases], side) for side in ("left", "right"))
    has_ties = bool((under != up_to).any())
    running = np.zeros(len(controls) + 1, np.int64)
    aucs = np.full(resamples.count, np.nan)
    for sample, weights in enumerate(resamples):
        weights.take(controls).cumsum(out=running[1:])
        of_cases = weights.take(cases)
        if pairs := of_cases.sum() * running[-1]:
            won = of_cases @ running.take(under)
            aucs[sample] = (won + (of_cases @ running.take(up_to) if has_ties else won)) / 2 / pairs
    return aucs


def percentile_interval(value: float, resampled: Floats) -> Estimate:
    """Widened, where need be, to hold the value itself."""
    low, high = np.nanquantile(np.append(resampled, value), [0.025, 0.975])
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))
