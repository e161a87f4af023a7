"""Put a list's points and risks on one scale, so that it has one order.

A list holds both when a local model is approved but cannot score everyone. A woman's place on the
scale only sorts her: it is too rough to be shown or stored as her risk.
"""

import numpy as np

from gravida.clinic.pathway.predictions import Answer
from gravida.models.scorers import Scorer

# The shares who needed insulin at each end of Barnes points (Diabetologia 2016).
# Those for 2 to 5 points were not found, and are taken to rise evenly.
_PUBLISHED_SHARES = {"barnes": {0: 0.093, 1: 0.147, 6: 0.857, 7: 0.931}}


def urgency(answer: Answer, local: Scorer | None) -> tuple[bool, float]:
    """Return a sort key that puts the unscored first, as unknown is not low, then the likeliest.

    `local` is the question's approved model, if it has one.
    """
    score = answer.score
    if score.risk is not None:
        return True, -_over_the_same_years(score.risk, answer.scorer, local)
    if score.points is not None:
        return True, -(_as_risk(score.points, answer.scorer, local) if local else score.points)
    return False, 0


def _over_the_same_years(risk: float, scorer: Scorer, local: Scorer | None) -> float:
    """Stretch a risk to the local model's horizon, at a constant hazard."""
    if not (local and local.horizon_years and scorer.horizon_years):
        return risk
    return float(1 - (1 - risk) ** (local.horizon_years / scorer.horizon_years))


def _as_risk(points: float, scorer: Scorer, local: Scorer) -> float:
    """Place points at their published share, or else as a count of risk factors.

    One risk factor earns a test as the model's top band does, so it stands where that band starts.
    """
    top_band = max((band.start or 0 for band in local.bands), default=0)
    shares = _PUBLISHED_SHARES.get(scorer.name) or {0: 0, 1: top_band, len(scorer.inputs): 1}
    return float(np.interp(points, list(shares), list(shares.values())))
