"""Before birth: will she have prediabetes at her postnatal test?"""

import re

from gravida.clinical.diagnosis import Criteria
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.cohorts.lab_results import result_specs
from gravida.questions.question import Question

QUESTION = Question(
    name="postpartum",
    predicts="prediabetes or diabetes after birth",
    asked="before she leaves maternity care",
    day_one="postpartum",
    too_late=re.compile(
        r"^(?!prev|prior|past|history).*(?:post[\W_]?(?:natal|partum)|after[\W_](?:birth|delivery)|"
        r"follow[\W_]?up|(?<![a-z])pn(?![a-z])|"
        r"(?<![\d.])(?:6(?:\W*(?:to)?\W*(?:8|1[23]))?[\W_]*(?:weeks?|wks?|w\b|52)|3[\W_]*months?))",
        re.IGNORECASE,
    ),
    caution="Every woman still needs her postnatal test, whatever her risk.",
)
PAPERS_CRITERIA = "postpartum-paper"


def has_postnatal_results(cohort: Cohort, criteria: Criteria) -> bool:
    """Only under headers that say so: a bare "fasting" is the antenatal predictor."""
    return any(cohort.has(s) for s in result_specs(criteria) if s.name.startswith("postnatal_"))
