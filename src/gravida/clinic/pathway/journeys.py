"""Pregnancies as the pathway's rules take them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
from django.db.models import F, Q, QuerySet

from gravida.clinic import register
from gravida.clinic.models import Clinic, Ending, Pregnancy, Prescription, Reading, Visit
from gravida.clinic.worklist import frames
from gravida.clinical import pregnancies as rules
from gravida.clinical.pregnancies import Treatment
from gravida.clinical.readings import Kind
from gravida.questions import first_week, visits
from gravida.questions.pathway import Journey, together

Case = tuple[Pregnancy, Journey]


def real() -> QuerySet[Pregnancy]:
    return Pregnancy.objects.exclude(ending=Ending.ERROR)


def cases(pregnancies: QuerySet[Pregnancy]) -> list[Case]:
    family = Pregnancy.objects.filter(woman__in=pregnancies.values("woman"))
    seen, prescribed = defaultdict(list), defaultdict(list)
    kept = Visit.objects.filter(pregnancy__in=family, withdrawn=None)
    for key, stage, day, values, result, entered in kept.values_list(
        "pregnancy", "stage", "day", "values", "result", "pk"
    ):
        seen[key].append(visits.Visit(visits.Stage(stage), day, values, result, entered))
    for key, since, name in Prescription.objects.filter(pregnancy__in=family).values_list(
        "pregnancy", "since", "treatment"
    ):
        prescribed[key].append((since, Treatment(name)))
    records = {r.pk: r for r in family.select_related("woman", "team").order_by("pk")}
    found = {key: _journey(record, seen[key], prescribed[key]) for key, record in records.items()}
    by_woman = defaultdict(list)
    for record in reversed(register.latest_first(records.values())):
        by_woman[record.woman_id].append(record.pk)
    for keys in by_woman.values():
        found.update(zip(keys, together([found[key] for key in keys]), strict=True))
    wanted = set(pregnancies.values_list("pk", flat=True))
    return [(record, found[key]) for key, record in records.items() if key in wanted]


def _journey(
    record: Pregnancy,
    seen: Sequence[visits.Visit],
    prescribed: Sequence[tuple[date | None, Treatment]],
) -> Journey:
    # Of two changes on one day, the second corrects the first.
    treatments = list(dict(prescribed).items())
    if record.treatment and record.treatment not in dict(treatments).values():
        treatments.append((record.treatment_since, Treatment(record.treatment)))
    return Journey(
        record.number,
        has_gdm=not record.awaiting_diagnosis,
        due_date=record.due_date,
        diagnosed_on=record.diagnosed_on,
        ended_on=record.ended_on,
        is_loss=record.ending == Ending.LOSS,
        is_followed_up=record.ending not in (Ending.MOVED, Ending.ERROR),
        treatments=treatments,
        visits=seen,
        registered={
            name: f"{value:g}" for name in ("age", "bmi") if (value := getattr(record, name))
        },
    )


def first_weeks(chosen: Sequence[Case], clinic: Clinic) -> list[dict[str, str]]:
    """Empty for a woman whose week is not over, was hardly measured, or had medication in it."""
    ids = {record.pk: str(record.pk) for record, _ in chosen}
    in_week = Q(time__lt=F("pregnancy__diagnosed_on") + timedelta(first_week.DAYS + 2))
    stored = Reading.objects.filter(in_week, pregnancy__in=list(ids), excluded="", kind=Kind.METER)
    diagnosed = np.array([her.diagnosed_on for _, her in chosen], "datetime64[D]")
    medicated = np.array(
        [her.medicated_on for _, her in chosen],
        "datetime64[D]",
    )
    plans = [
        rules.Pregnancy(
            ids[record.pk], hours_after_meal=record.for_rules().usual_hours(clinic.targets)
        )
        for record, _ in chosen
    ]
    # A meter is often read after the week is over, and its highs count all the same.
    readings = frames.with_ids(frames.stored(stored), ids).drop(columns="arrived")
    found = first_week.features(readings, plans, diagnosed, medicated, clinic.now())
    tests = next(
        measured.values for measured in found if measured.spec.name == first_week.ALL_TESTS
    )
    counts = (tests >= first_week.FEWEST_TESTS) & ~(medicated <= diagnosed + first_week.DAYS)
    return [
        {
            m.spec.name: f"{m.values[i]:.6g} {m.spec.unit}".strip()
            for m in found
            if counts[i] and m.known[i]
        }
        for i in range(len(chosen))
    ]
