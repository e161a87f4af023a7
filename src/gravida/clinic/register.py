"""Who is in care: finding women by number, and the caseload as a spreadsheet."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.db.models import DateField, Max

from gravida.clinic.models import (
    Clinic,
    Contact,
    Ending,
    Import,
    LogEntry,
    Pregnancy,
    Team,
    UnreadRow,
    Woman,
)
from gravida.clinic.models.women import SAME_IN_RULES
from gravida.clinical import pregnancies as rules
from gravida.clinical.gestation import TERM_DAYS
from gravida.clinical.inputs import ID, InputSpec
from gravida.clinical.problems import Problem
from gravida.errors import InputError
from gravida.intake import pregnancy_columns
from gravida.intake.columns import quoted
from gravida.intake.ids import look_alikes
from gravida.intake.options import ReadOptions
from gravida.intake.pregnancies import TableOfPregnancies, read_pregnancies
from gravida.intake.tables import Source, open_table
from gravida.monitoring.reviews import review_in_table
from gravida.monitoring.wording import counted

_MORE_COLUMNS = (
    InputSpec("team", ("midwifery team",)),
    InputSpec("interpreter", ("interpreter language", "needs interpreter", "interpreter needed")),
)
HERS = ("name", "phone", "interpreter")
_LONGEST = {"name": 200, "phone": 100, "interpreter": 60, "team": 60, "pinned": 200}
_LONGEST_ID = 64
# Due dates further apart than this are two pregnancies'.
_SAME_PREGNANCY = timedelta(days=150)


@dataclass(frozen=True)
class Sheet:
    """`more` has, by id, the columns that only the clinic keeps."""

    table: TableOfPregnancies
    more: Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Change:
    """`fields` are before and after. `pregnancy` is None for one that would be added."""

    row: rules.Pregnancy
    pregnancy: Pregnancy | None
    fields: Mapping[str, tuple[Any, Any]]
    is_new_review: bool


def pregnancies_of(ids: Sequence[str]) -> dict[str, list[Pregnancy]]:
    """For those that are known. An id that is nearly a known one is refused."""
    if too_long := [id_ for id_ in ids if len(id_) > _LONGEST_ID]:
        raise InputError(f"{quoted(too_long[0])} is too long for a hospital number.")
    refuse_look_alikes(ids)
    by_key = {id_.casefold(): id_ for id_ in ids}
    found = defaultdict(list)
    for pregnancy in Pregnancy.objects.filter(woman__key__in=list(by_key)).select_related(
        "woman", "team"
    ):
        found[by_key[pregnancy.woman.key]].append(pregnancy)
    return dict(found)


def refuse_look_alikes(ids: Sequence[str], besides: str = "") -> None:
    known = set(Woman.objects.exclude(key=besides).values_list("key", flat=True))
    for alike in look_alikes(known | {id_.casefold() for id_ in ids}):
        if not known.isdisjoint(alike) and not known.issuperset(alike):
            raise InputError(
                f"{' and '.join(map(quoted, alike))} look like one woman's number, but only one is "
                "on record. A spreadsheet may have dropped leading zeros: write them the same way."
            )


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


def claim_readings(pregnancy: Pregnancy, now: datetime) -> None:
    """Those of a new pregnancy that arrived while only her last one was on record."""
    others = pregnancy.woman.pregnancies.exclude(pk=pregnancy.pk).exclude(ending=Ending.ERROR)
    if pregnancy.ended_on or not (first := first_day(pregnancy, others, now.date())):
        return
    since, arrived = datetime.combine(first, time.min), pregnancy.next_stamp(now)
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


def read_sheet(source: Source, options: ReadOptions, today: date) -> Sheet:
    table = open_table(source, pregnancy_columns.LAYOUT, options)
    own = {
        spec.name: column for spec in _MORE_COLUMNS if (column := table.column(spec)) is not None
    }
    rest = tuple(c for c in table.columns if not any(c is column for column in own.values()))
    found, ids = read_pregnancies(replace(table, columns=rest), options, today), table.column(ID)
    assert ids is not None
    says_no = ("", "no", "n", "none", "false", "0", "-")
    more = {
        ids[i].casefold(): {
            name: column[i] for name, column in own.items() if column[i].casefold() not in says_no
        }
        for i in range(len(table))
        if not table.shifted[i]
    }
    return Sheet(found, more)


def plan(sheet: Sheet) -> list[Change]:
    """An empty cell changes nothing, and an ended pregnancy is never opened again."""
    known, changes = pregnancies_of([row.id for row in sheet.table.pregnancies]), []
    reviewed = set(
        Contact.objects.filter(pregnancy__ended_on=None, undone_at=None).values_list(
            "pregnancy", "at__date"
        )
    )
    for row in sheet.table.pregnancies:
        own = [p for p in known.get(row.id, []) if p.ending != Ending.ERROR]
        pregnancy = _meant(row, own)
        if pregnancy and pregnancy.ended_on:
            continue
        wanted = _fields(row, pregnancy) | dict(sheet.more.get(row.id.casefold(), {}))
        wanted = {
            name: value[: _LONGEST[name]] if name in _LONGEST else value
            for name, value in wanted.items()
        }
        fields = {
            name: (value_of(pregnancy, name), value)
            for name, value in wanted.items()
            if value_of(pregnancy, name) != value
        }
        is_new_review = (
            bool(row.last_review) and (pregnancy and pregnancy.pk, row.last_review) not in reviewed
        )
        if fields or is_new_review or pregnancy is None:
            changes.append(Change(row, pregnancy, fields, is_new_review))
    return changes


def _meant(row: rules.Pregnancy, own: Sequence[Pregnancy]) -> Pregnancy | None:
    def may_be(pregnancy: Pregnancy) -> bool:
        hers, rows = pregnancy.due_date or pregnancy.ended_on, row.due_date or row.ended_on
        if rows and not hers:
            latest = pregnancy.readings.aggregate(at=Max("time"))["at"]
            active = latest.date() if latest else pregnancy.diagnosed_on
            return not active or active - rows < _SAME_PREGNANCY
        return not (hers and rows) or abs(hers - rows) < _SAME_PREGNANCY

    latest_first = sorted(own, key=lambda pregnancy: pregnancy.ended_on or date.max, reverse=True)
    found = next(filter(may_be, latest_first), None)
    if found is None and not row.ended_on and any(p.ended_on is None for p in own):
        raise InputError(
            f"The due date for {quoted(row.id)} is months from her record. Correct it, or "
            "end her earlier pregnancy first."
        )
    return found


def _fields(row: rules.Pregnancy, held: Pregnancy | None) -> dict[str, Any]:
    fields = {name: getattr(row, name) for name in (*SAME_IN_RULES, "name", "phone", "pinned")}
    if held and held.awaiting_diagnosis and (row.diagnosed_on or row.treatment):
        fields["awaiting_diagnosis"] = False
    fields["ending"] = Ending.UNRECORDED.value if row.ended_on else None
    if row.own_targets:
        limits = {name: list(astuple(limit)) for name, limit in row.own_targets.items()}
        fields["own_targets"] = (held.own_targets if held else {}) | limits
    if row.ceiling:
        fields |= {"ceiling": list(astuple(row.ceiling.limit)), "ceiling_until": row.ceiling.until}
    if row.treatment and _is_news(row.treatment, row.treatment_since, held):
        return {n: v for n, v in fields.items() if v is not None} | {
            "treatment": row.treatment.value,
            "treatment_since": row.treatment_since,
        }
    return {name: value for name, value in fields.items() if value is not None}


def _is_news(treatment: rules.Treatment, since: date | None, held: Pregnancy | None) -> bool:
    """An old spreadsheet must not take her off insulin."""
    if held is None or not held.treatment:
        return True
    order = list(rules.Treatment)
    is_stronger = order.index(treatment) > order.index(rules.Treatment(held.treatment))
    if is_stronger or since is None:
        return is_stronger
    latest = held.prescriptions.last()
    return since > max(held.treatment_since or date.min, latest.since if latest else date.min)


def value_of(pregnancy: Pregnancy | None, name: str) -> Any:
    if pregnancy is None:
        return None
    if name == "team":
        return pregnancy.team and pregnancy.team.name
    return getattr(pregnancy.woman if name in HERS else pregnancy, name)


def assign(pregnancy: Pregnancy, name: str, value: Any) -> None:
    if name == "team":
        value = (
            value and Team.objects.get_or_create(name__iexact=value, defaults={"name": value})[0]
        )
    elif isinstance(value, str) and isinstance(
        field := (Woman if name in HERS else Pregnancy)._meta.get_field(name), DateField
    ):
        value = field.to_python(value)
    setattr(pregnancy.woman if name in HERS else pregnancy, name, value)


def summary(changes: Sequence[Change], sheet: Sheet) -> str:
    added = sum(change.pregnancy is None for change in changes)
    return (
        f"{added:,} added, {len(changes) - added:,} changed, "
        f"{counted(len(sheet.table.problems), 'problem')}"
    )


@transaction.atomic
def commit(sheet: Sheet, name: str, who: object) -> Import | None:
    now, changes = Clinic.objects.select_for_update().get().now(), plan(sheet)
    if not changes:
        return None
    done = Import.objects.create(
        name=name[:255], by=str(who), at=now, summary=summary(changes, sheet)
    )
    pregnancies = {change.row.id: _apply(change, done, who) for change in changes}
    keep_problems(
        [p for p in sheet.table.problems if p.id is None or p.id in pregnancies], pregnancies, done
    )
    done.save()
    LogEntry.write(who, "imported the caseload", detail=f"Import {done.pk}: {done.summary}")
    return done


def _apply(change: Change, done: Import, who: object) -> Pregnancy:
    row = change.row
    (pregnancy,) = (
        Pregnancy.locked(change.pregnancy.pk)
        if change.pregnancy
        else [add_by_number(row.id, done, ended_on=row.ended_on)]
    )
    stored = {
        name: as_json([value_of(pregnancy, name), after])
        for name, (_, after) in change.fields.items()
    }
    for name, (_, after) in change.fields.items():
        assign(pregnancy, name, after)
    made = {"pregnancy": pregnancy.pk, "fields": stored}
    if (
        row.treatment
        and row.treatment_since
        and change.fields.keys() & {"treatment", "treatment_since"}
    ):
        made["prescription"] = pregnancy.prescriptions.create(
            treatment=row.treatment, since=row.treatment_since
        ).pk
    if change.is_new_review and row.last_review:
        (review,) = review_in_table(row, done.at.date())
        pregnancy.contacts.create(
            source=done,
            at=review.at,
            covers=review.at,
            entered=done.at,
            outcome=review.outcome,
            next_review=review.next_review,
            changed_treatment=review.changed_treatment,
        )
    done.changes.append(made)
    pregnancy.next_stamp(done.at)
    pregnancy.woman.save()
    pregnancy.changed()
    if change.pregnancy is None:
        claim_readings(pregnancy, done.at)
    LogEntry.write(
        who,
        "changed by import",
        pregnancy.number,
        "; ".join(f"{n}: {a} to {b}" for n, (a, b) in stored.items()),
    )
    return pregnancy


def as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, cls=DjangoJSONEncoder))
