"""Who is in care: finding women by number, adding them, and changing their fields by name."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import DateField, Max

from gravida.clinic.models import (
    Ending,
    Import,
    Pregnancy,
    Team,
    UnreadRow,
    Woman,
)
from gravida.clinical.gestation import TERM_DAYS
from gravida.clinical.problems import Problem
from gravida.errors import InputError
from gravida.intake.parsers.ids import look_alikes
from gravida.intake.pregnancies.pregnancy_columns import TARGETS
from gravida.intake.tables.columns import quoted

HERS = ("name", "phone", "interpreter")
ENDING = ("ended_on", "ending")
TREATMENT = ("treatment", "treatment_since")
_DAYS = {field.name for field in Pregnancy._meta.fields if type(field) is DateField}
_LONGEST_ID = 64
# Dates further apart than this are two pregnancies'.
SAME_PREGNANCY = timedelta(days=150)


def pregnancies_of(ids: Sequence[str]) -> dict[str, list[Pregnancy]]:
    """For those that are known. An id that is nearly a known one is refused."""
    if too_long := [id_ for id_ in ids if len(id_) > _LONGEST_ID]:
        raise InputError(f"{quoted(too_long[0])} is too long for a hospital number.")
    refuse_look_alikes(ids)
    found, keys = defaultdict(list), {id_.casefold() for id_ in ids}
    for pregnancy in Pregnancy.objects.filter(woman__key__in=keys).select_related("woman", "team"):
        found[pregnancy.woman.key].append(pregnancy)
    return {id_: found[id_.casefold()] for id_ in ids if id_.casefold() in found}


def refuse_look_alikes(ids: Sequence[str], besides: str = "") -> None:
    real = Pregnancy.objects.exclude(ending=Ending.ERROR).exclude(woman__key=besides)
    known = set(real.values_list("woman__key", flat=True))
    for alike in look_alikes(known | {id_.casefold() for id_ in ids}):
        if not known.isdisjoint(alike) and not known.issuperset(alike):
            raise InputError(
                f"{' and '.join(map(quoted, alike))} look like one woman's number, but only one is "
                "on record. A spreadsheet may have dropped leading zeros: write them the same way."
            )


def latest_first(hers: Iterable[Pregnancy]) -> list[Pregnancy]:
    """Without those that were entered in error."""
    real = (pregnancy for pregnancy in hers if pregnancy.ending != Ending.ERROR)
    return sorted(real, key=lambda pregnancy: pregnancy.ended_on or date.max, reverse=True)


def latest_of_each(known: Mapping[str, Sequence[Pregnancy]]) -> dict[str, Pregnancy]:
    return {id_: real[0] for id_, hers in known.items() if (real := latest_first(hers))}


def is_known(id_: str) -> bool:
    return Woman.objects.filter(key=id_.casefold()).exists()


def add_by_number(id_: str, source: Import, **fields: Any) -> Pregnancy:
    woman, _ = Woman.objects.get_or_create(key=id_.casefold(), defaults={"hospital_number": id_})
    pregnancy = Pregnancy.objects.create(woman=woman, **fields)
    source.changes.append({"pregnancy": pregnancy.pk, "added": True})
    return pregnancy


def first_day(pregnancy: Pregnancy, hers: Iterable[Pregnancy], today: date) -> date | None:
    """Her meter may still hold an earlier pregnancy's readings. A move away ends no pregnancy."""
    earlier = [p for p in hers if p != pregnancy and p.ended_on and p.ending != Ending.ERROR]
    ends = [p.ended_on + timedelta(1) for p in earlier if p.ended_on and p.ending != Ending.MOVED]
    term = pregnancy.due_date or pregnancy.ended_on or today
    return max([*ends, term - timedelta(TERM_DAYS)]) if earlier else None


def was_active_long_after(pregnancy: Pregnancy, day: date) -> bool:
    """With no due date, this is what tells it from an earlier pregnancy of hers."""
    latest = pregnancy.readings.aggregate(at=Max("time"))["at"]
    active = latest.date() if latest else pregnancy.diagnosed_on
    return active is not None and active - day >= SAME_PREGNANCY


def claim_readings(pregnancy: Pregnancy, now: datetime) -> None:
    """Those of a new pregnancy that arrived while only her last one was on record."""
    others = pregnancy.woman.pregnancies.exclude(pk=pregnancy.pk).exclude(ending=Ending.ERROR)
    if pregnancy.ended_on or not (first := first_day(pregnancy, others, now.date())):
        return
    since, arrived = datetime.combine(first, time.min), pregnancy.next_arrival(now)
    for earlier in Pregnancy.locked(*others.values_list("pk", flat=True)):
        for rows in (earlier.readings, earlier.unread):
            rows.filter(time__gte=since).update(pregnancy=pregnancy, arrived=arrived)
        earlier.changed()
    pregnancy.changed()


def keep_problems(
    problems: Sequence[Problem], pregnancies: Mapping[str, Pregnancy], source: Import
) -> None:
    owners = (pregnancies.get(problem.id or "") for problem in problems)
    UnreadRow.objects.bulk_create(
        UnreadRow(
            source=source,
            pregnancy=owner,
            place=p.place,
            cause=p.cause,
            remedy=p.remedy,
            time=p.time,
            arrived=owner.stamp if owner else source.at,
            may_hide_risk=p.may_hide_risk,
        )
        for p, owner in zip(problems, owners, strict=True)
    )


def value_of(pregnancy: Pregnancy | None, name: str) -> Any:
    if pregnancy is None:
        return None
    if name == "team":
        return pregnancy.team and pregnancy.team.name
    if name in TARGETS:
        return pregnancy.own_targets.get(TARGETS[name])
    return getattr(pregnancy.woman if name in HERS else pregnancy, name)


def assign(pregnancy: Pregnancy, name: str, value: Any) -> None:
    """Each of her own targets goes by its column's name, so that it can be undone alone."""
    if name in TARGETS:
        own = pregnancy.own_targets | {TARGETS[name]: value}
        name, value = "own_targets", {target: limit for target, limit in own.items() if limit}
    elif name == "team":
        value = (
            value and Team.objects.get_or_create(name__iexact=value, defaults={"name": value})[0]
        )
    setattr(pregnancy.woman if name in HERS else pregnancy, name, value)


def differing(pregnancy: Pregnancy | None, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those that her record does not have."""
    return {name: value for name, value in values.items() if value_of(pregnancy, name) != value}


def update(pregnancy: Pregnancy, wanted: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Gives each field that it changed, before and after, as an import keeps them."""
    changed = {}
    for name, value in differing(pregnancy, wanted).items():
        changed[name] = as_json([value_of(pregnancy, name), value])
        assign(pregnancy, name, value)
    return changed


def as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, cls=DjangoJSONEncoder))


def from_json(name: str, value: Any) -> Any:
    return date.fromisoformat(value) if value and name in _DAYS else value
