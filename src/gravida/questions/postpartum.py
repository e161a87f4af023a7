"""Before birth: will she have prediabetes at her postnatal test?"""

import re

import numpy as np

from gravida.clinical.diagnosis import INCOMPLETE, NORMAL, Criteria, diagnoses
from gravida.intake.cohorts import Cohort
from gravida.intake.results import read_results, result_specs
from gravida.questions.question import Question
from gravida.stats.arrays import Floats

QUESTION = Question(
    name="postpartum",
    asked="before she leaves maternity care",
    day_one="postpartum",
    too_late=re.compile(
        r"^(?!prev|prior|past|history).*(?:post[\W_]?(?:natal|partum)|after[\W_](?:birth|delivery)|"
        r"follow[\W_]?up|(?<![a-z])pn(?![a-z]))",
        re.IGNORECASE,
    ),
    caution="Every woman still needs her postnatal test, whatever her risk.",
)
PAPERS_CRITERIA = "postpartum-paper"


def has_postnatal_results(cohort: Cohort, criteria: Criteria) -> bool:
    """Only under headers that say so: a bare "fasting" is the antenatal predictor."""
    return any(cohort.has(s) for s in result_specs(criteria) if s.name.startswith("postnatal_"))


def postnatal_categories(cohort: Cohort, criteria: Criteria) -> list[str]:
    return [found.result for found in diagnoses(criteria, read_results(cohort, criteria))]


def outcome(cohort: Cohort, criteria: Criteria) -> Floats:
    """Prediabetes or diabetes. An incomplete test is unknown, not normal."""
    known = {NORMAL: 0, INCOMPLETE: np.nan}
    return np.array(
        [known.get(result, 1) for result in postnatal_categories(cohort, criteria)], float
    )
