"""What a question is."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """`day_one` names its published score. `too_late` matches headers of what is not yet known.

    A predictor that is missing for a larger share than `most_missing` is left out.
    """

    name: str
    predicts: str
    asked: str
    day_one: str
    too_late: re.Pattern[str]
    caution: str
    most_missing: float = 1
