"""At follow-up: will she have diabetes within ten years?"""

import re
from collections.abc import Iterable

from gravida.questions.question import Question

QUESTION = Question(
    name="type2",
    predicts="diabetes",
    asked="at the start of follow-up",
    day_one="findrisc",
    too_late=re.compile(
        r"^(?!.*(?:baseline|gdm|gestation|family)).*(?:follow[\W_]?up|incident|censor|last[\W_]seen|"
        r"last[\W_]contact|(?:day|week|month|year)s[\W_](?:to|until|in[\W_]study)\b|"
        r"latest|most[\W_]recent|final|started|time[\W_]to|(?:at|of)[\W_](?:diagnosis|onset)|outcome[\W_]date)",
        re.IGNORECASE,
    ),
    caution="After GDM she needs her yearly test, whatever her risk.",
    most_missing=0.5,
)
USUAL_HORIZON_YEARS, DAYS_IN_A_YEAR = 10, 365.25
_PREDIABETES = re.compile(r"pre[\W_]?diabet|dysglyc|(?<![a-z])(?:igt|ifg)(?![a-z])", re.IGNORECASE)


def horizon_days(years: float | None) -> int:
    """Whole days, so that ten years of 3,652 count as ten."""
    return int((years or USUAL_HORIZON_YEARS) * DAYS_IN_A_YEAR)


def counts_prediabetes(words: Iterable[str]) -> bool:
    """As the paper's outcome does: by its column's header, or the values that count."""
    return any(_PREDIABETES.search(word) for word in words)
