"""Work out the service's audit figures for women with GDM, by quarter and by ethnicity."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from statistics import mean, median

from django.db.models import F, Min

from gravida.clinic.models import Contact, Pregnancy
from gravida.clinic.pathway import journeys
from gravida.clinical.pregnancies import REVIEWED
from gravida.questions import pathway

FIGURES = {
    "women": "Women diagnosed",
    "first_review": "Days to first review (median)",
    "treated": "Treated with medication",
    "postnatal": "Tested by 13 weeks after birth",
}
GROUPINGS = {"quarter": "Quarter of diagnosis", "ethnicity": "Ethnicity"}
NOT_RECORDED = "Not recorded"


@dataclass(frozen=True)
class Counted:
    """One woman's part in each figure, which is None where she does not count towards it."""

    record: Pregnancy
    quarter: str
    ethnicity: str
    first_review: int | None
    treated: bool | None
    postnatal: bool | None
    women: bool = True


def diagnosed_women(today: date) -> list[Counted]:
    """Return every pregnancy with GDM, with its part in each figure."""
    reviews = Contact.objects.filter(outcome__in=REVIEWED, at__gte=F("pregnancy__diagnosed_on"))
    first = dict(reviews.order_by().values_list("pregnancy").annotate(Min("at")))
    found = []
    for record, her in journeys.cases(journeys.real().filter(awaiting_diagnosis=False)):
        diagnosed, reviewed = her.diagnosed_on, first.get(record.pk)
        latest = (
            her.ended_on + pathway.LATEST_POSTNATAL_TEST
            if her.ended_on and her.is_followed_up
            else date.max
        )
        found.append(
            Counted(
                record,
                f"{diagnosed.year} Q{(diagnosed.month + 2) // 3}" if diagnosed else NOT_RECORDED,
                str(pathway.known_values(her).get("ethnicity", NOT_RECORDED)),
                (reviewed.date() - diagnosed).days if reviewed and diagnosed else None,
                bool(her.medicated) if her.treatments else None,
                any(test.day <= latest for test in her.settling_tests) if latest < today else None,
            )
        )
    return found


def grouped(women: Sequence[Counted], by: str) -> dict[str, list[Counted]]:
    """Group women by quarter, latest first, or by ethnicity. Those not recorded come last."""
    groups = defaultdict(list)
    for woman in women:
        groups[getattr(woman, by)].append(woman)
    levels = sorted(groups.keys() - {NOT_RECORDED}, reverse=by == "quarter")
    return {level: groups[level] for level in [*levels, NOT_RECORDED] if level in groups}


def figure(women: Sequence[Counted], name: str) -> tuple[str, int]:
    """Return one figure in words, and the number of women that it rests on."""
    values = [value for woman in women if (value := getattr(woman, name)) is not None]
    if name == "women" or not values:
        return (f"{len(values):,}" if values else "None yet"), len(values)
    return (f"{median(values):g}" if name == "first_review" else f"{mean(values):.0%}"), len(values)
