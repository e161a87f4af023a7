"""Array types, and the log-odds scale without SciPy's import time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.integer[Any]]


def logit(risk: Floats) -> Floats:
    return np.log(risk) - np.log1p(-risk)


def expit(log_odds: Floats) -> Floats:
    smaller = np.exp(-np.abs(log_odds))
    return np.asarray(np.where(log_odds >= 0, 1, smaller) / (1 + smaller))
