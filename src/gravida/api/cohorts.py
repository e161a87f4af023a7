"""Opening the table that scorers are applied to."""

from collections.abc import Sequence

from gravida.api.read import flattened, local_time
from gravida.errors import InputError
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.options import ReadOptions
from gravida.intake.tables.table import Source
from gravida.models.scorers import Scorer
from gravida.questions import first_week, forecast, medication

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
        if scorer.question == forecast.NAME:
            raise InputError(f"{scorer.name} is a forecast. Use it with `gravida triage --model`.")
    specs, files = [spec for scorer in scorers for spec in scorer.inputs], flattened([readings])
    weekly = first_week.needed_by(specs)
    is_medication = any(scorer.question == medication.QUESTION.name for scorer in scorers)
    dates = medication.INPUTS if is_medication else ()
    cohort = Cohort(source, options, [*specs, *dates], headers, with_readings=bool(files))
    if weekly and files:
        medication.add_first_week(
            cohort, medication.read_course(cohort), files, local_time(None, options)
        )
    elif not all(map(cohort.has, weekly)):
        raise InputError(
            "This model needs each woman's first week of readings. Add --readings FILE."
        )
    return cohort
