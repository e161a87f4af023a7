"""Opening the table that scorers are applied to."""

from collections.abc import Sequence

from gravida.api.read import flattened, local_time
from gravida.errors import InputError
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.options import ReadOptions
from gravida.intake.tables.table import Source
from gravida.models.scorers import Scorer
from gravida.questions import first_week, forecast, medication
from gravida.questions.catalogue import question_of

Readings = Source | Sequence[Source]


def cohort_for(
    scorers: Sequence[Scorer],
    source: Source,
    readings: Readings,
    options: ReadOptions,
    headers: Sequence[str] = (),
) -> Cohort:
    """With first-week inputs made from `readings`, if a scorer takes any."""
    for scorer in scorers:
        if forecast.is_forecast(scorer):
            raise InputError(f"{scorer.name} is a forecast. Use it with `gravida triage --model`.")
    specs, files = [spec for scorer in scorers for spec in scorer.inputs], flattened([readings])
    weekly = first_week.needed_by(specs)
    questions = filter(None, map(question_of, scorers))
    for_guards = dict.fromkeys(spec for question in questions for spec in question.guard_columns)
    cohort = Cohort(source, options, [*specs, *for_guards], headers, with_readings=bool(files))
    if weekly and files:
        medication.add_first_week(
            cohort, medication.read_course(cohort), files, local_time(None, options)
        )
    elif not all(map(cohort.has, weekly)):
        raise InputError(
            "This model needs each woman's first week of readings. Add --readings FILE."
        )
    return cohort
