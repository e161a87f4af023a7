"""Decision curves: whether acting on the risks does more good than acting for all, or for none."""

from dataclasses import dataclass

import numpy as np

from gravida.stats.arrays import Flags, Floats, mean
from gravida.stats.cutoffs import Cutoffs

THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class DecisionCurve:
    """Net benefit, in cases found for each woman, of flagging those at or above a threshold."""

    threshold: Floats
    model: Floats
    everyone: Floats
    prevalence: float

    @property
    def standardised(self) -> Floats:
        return self.model / self.prevalence

    @property
    def avoided(self) -> Floats:
        """Needless follow-ups avoided for each woman, net of the cases missed."""
        return (self.model - self.everyone) * (1 - self.threshold) / self.threshold

    @property
    def useful_range(self) -> tuple[float, float] | None:
        """The longest run of thresholds at which it beats both, by 1 case in 100 or more."""
        gain = (self.model - np.maximum(self.everyone, 0)) / self.prevalence
        edges = np.flatnonzero(np.diff(gain >= 0.01, prepend=False, append=False)).reshape(-1, 2)
        if not len(edges):
            return None
        start, stop = edges[np.diff(edges).argmax()]
        return float(self.threshold[start]), float(self.threshold[stop - 1])


def decision_curve(
    outcome: Flags, risk: Floats, thresholds: Floats = THRESHOLDS, weights: Floats | None = None
) -> DecisionCurve:
    counts, odds = Cutoffs.of(outcome, risk, thresholds, weights), thresholds / (1 - thresholds)
    prevalence = mean(outcome, weights)
    model = (counts.tp - counts.fp * odds) / counts.rows
    return DecisionCurve(thresholds, model, prevalence - (1 - prevalence) * odds, prevalence)
