"""At booking: will she be diagnosed with GDM?"""

import re

from gravida.clinical.catalogue import known_inputs
from gravida.intake.cohorts import Cohort
from gravida.intake.columns import Column
from gravida.questions.question import Question

_NOT_EARLIER = r"^(?!.*(?:prev|prior|past|history|booking|early|first[\W_]trim|pre[\W_]?preg)).*"
QUESTION = Question(
    name="screening",
    predicts="gestational diabetes",
    asked="at booking",
    day_one="nice-risk-factors",
    too_late=re.compile(
        _NOT_EARLIER + r"(?:diagnos|treatment|metformin|on[\W_]insulin|delivery|at[\W_]birth|"
        r"birth[\W_]?weight|post[\W_]?(?:natal|partum))",
        re.IGNORECASE,
    ),
    caution="A low risk excuses no woman from a test that guidelines offer her.",
)
USUAL_CRITERIA = "nice"
RESULTS = [known_inputs()[name] for name in ("fasting", "one_hour", "two_hour", "three_hour")]
_THE_TEST = re.compile(_NOT_EARLIER + r"(?:gtt|tolerance|post[\W_]?load)", re.IGNORECASE)


def tolerance_test(cohort: Cohort) -> list[Column]:
    """The tolerance test's own results. A fasting glucose counts only beside the rest of one."""
    named = {spec.name: cohort.table.all_named(spec) for spec in RESULTS}
    timed = [c for name, own in named.items() if name != "fasting" for c in own]
    found = [c for c in cohort.columns if _THE_TEST.search(c.header) or any(c is t for t in timed)]
    fasting = [c for c in named["fasting"] if re.search(_NOT_EARLIER, c.header, re.IGNORECASE)]
    return list({id(c): c for c in [*found, *fasting]}.values()) if found else []
