"""Every question by name, in the order of the pathway.

The forecast has a name here but is not a `Question`: it predicts a share for each window of
readings, and not a yes or no for each pregnancy.
"""

from gravida.models.scorers import Scorer
from gravida.questions import forecast, medication, postpartum, screening, type2
from gravida.questions.question import Question

SCREENING, MEDICATION = screening.QUESTION, medication.QUESTION
POSTPARTUM, TYPE2 = postpartum.QUESTION, type2.QUESTION
QUESTIONS: dict[str, Question] = {
    question.name: question for question in (SCREENING, MEDICATION, POSTPARTUM, TYPE2)
}
NAMES = (SCREENING.name, MEDICATION.name, forecast.NAME, POSTPARTUM.name, TYPE2.name)


def question_of(scorer: Scorer) -> Question | None:
    """Return the question that a scorer answers, or None for a forecast or an unlabelled score."""
    return QUESTIONS.get(scorer.question or "")
