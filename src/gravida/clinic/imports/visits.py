"""A spreadsheet of visits into the clinic: first what would happen, and then all of it or none."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from django.db import transaction

from gravida.clinic import register, visiting
from gravida.clinic.models import Clinic, Import, Pregnancy, Visit
from gravida.clinic.models.readings import packed
from gravida.clinical.gestation import LONGEST_PREGNANCY
from gravida.clinical.inputs import YES
from gravida.clinical.problems import Problem
from gravida.monitoring.wording import counted
from gravida.questions import visits
from gravida.questions.visit_tables import VisitRow, VisitTable
from gravida.questions.visits import (
    DOUBT,
    LATER_STAGES,
    NO_DATE,
    TESTS,
    UNREAD,
    Stage,
)


@dataclass(frozen=True)
class Plan:
    """A new row with no pregnancy would add one. `held` are the keys of the rest.

    `known` has every usable row of a pregnancy that is on record.
    """

    new: Sequence[tuple[VisitRow, Pregnancy | None]]
    held: Sequence[int]
    problems: Sequence[Problem]
    notes: Sequence[str]
    known: Sequence[tuple[VisitRow, Pregnancy]]

    @property
    def summary(self) -> str:
        return (
            f"{len(self.new):,} new, {len(self.held):,} already held, "
            f"{counted(len(self.problems), 'problem')}"
        )


def plan(table: VisitTable) -> Plan:
    known = register.pregnancies_of(sorted({row.id for row in table.rows}))
    keys = [pregnancy.pk for own in known.values() for pregnancy in own]
    versions: dict[object, list[Visit]] = defaultdict(list)
    for visit in Visit.objects.filter(pregnancy__in=keys, stage=table.stage).order_by("pk"):
        versions[visit.pregnancy_id].append(visit)
    undone = dict(Import.objects.exclude(undone_at=None).values_list("pk", "undone_at"))
    new: list[tuple[VisitRow, Pregnancy | None]] = []
    problems, held, matched = list(table.problems), [], []
    in_file: dict[object, list[visits.Visit]] = defaultdict(list)

    def report(row: VisitRow, cause: str) -> None:
        problems.append(
            Problem(table.file, row.row, None, cause, "Correct it, or her record", row.id)
        )

    # Of twins, the loss counts.
    for row in sorted(table.rows, key=lambda row: row.visit.values.get("loss") != YES):
        own = register.latest_first(known.get(row.id, []))
        pregnancy = _meant(row.visit, own)
        if pregnancy is None and _may_be_recent(row.visit, own):
            why = f"{visiting.objection(own[0], table.stage, row.visit.day)}".lower()
            doubted = replace(row.visit, values={**row.visit.values, DOUBT: why}, result=UNREAD)
            report(row, f"It is kept as unread: {why}")
            row, pregnancy = replace(row, visit=doubted), own[0]
        key = pregnancy.pk if pregnancy else row.id.casefold()
        recorded = [visit for visit in versions[key] if visit.source_id not in undone]
        if table.stage.happens_once:
            row = replace(row, visit=_without_overruled(row.visit, versions[key], undone))
        is_second = table.stage.happens_once and bool(in_file[key])
        if pregnancy and row.due_date and pregnancy.due_date not in (None, row.due_date):
            report(row, f"Her due date was not changed from {pregnancy.due_date}")
        if (copy := _copy(row.visit, recorded, pregnancy)) or row.visit in in_file[key]:
            held.append(copy.pk if copy else 0)
        elif cause := _refusal(row, pregnancy, own, is_second):
            report(row, cause)
            continue
        else:
            new.append((_merged(row, recorded), pregnancy))
        in_file[key].append(row.visit)
        matched += [(row, pregnancy)] if pregnancy else []
    return Plan(new, held, sorted(problems, key=lambda problem: problem.row), table.notes, matched)


def _meant(visit: visits.Visit, own: Sequence[Pregnancy]) -> Pregnancy | None:
    """Follow-up belongs to her latest pregnancy with GDM, whatever came after it."""
    possible = [
        p for p in own if DOUBT in visit.values or not visiting.objection(p, visit.stage, visit.day)
    ]
    if visit.stage in LATER_STAGES:
        return min(possible, key=lambda p: p.awaiting_diagnosis, default=None)
    # A cumulative export keeps the rows of her earlier pregnancies.
    earlier = [p for p in reversed(possible) if visit.day <= (p.ended_on or date.min)]
    return next(iter([*earlier, *possible]), None)


def _may_be_recent(visit: visits.Visit, own: Sequence[Pregnancy]) -> bool:
    """A laboratory's export also holds tests from years before her record."""
    if visit.stage not in TESTS or not own:
        return False
    term = own[0].due_date or own[0].ended_on or own[0].diagnosed_on
    return not term or visit.day > term - LONGEST_PREGNANCY


def _without_overruled(
    visit: visits.Visit, versions: Sequence[Visit], undone: Mapping[Any, Any]
) -> visits.Visit:
    """An export that fills in another cell still has the ones that a person corrected."""
    for i, new in enumerate(versions):
        standing = [v for v in versions[:i] if undone.get(v.source_id, new.entered) >= new.entered]
        if new.source_id is None and standing:
            old = standing[-1]
            overruled = old.values.items() - new.values.items()
            visit = replace(
                visit,
                day=new.day if visit.day == old.day else visit.day,
                values=dict(cell for cell in visit.values.items() if cell not in overruled),
            )
    return visit


def _copy(
    visit: visits.Visit, recorded: Sequence[Visit], pregnancy: Pregnancy | None
) -> Visit | None:
    """What a person has withdrawn or corrected does not come back with the next export."""

    is_open = pregnancy and not pregnancy.ended_on

    def is_same(held: Visit) -> bool:
        if visit.result == UNREAD or DOUBT in held.values:
            is_undated = visit.values.get(DOUBT) == NO_DATE
            return held.values == visit.values and (is_undated or held.day == visit.day)
        cells = set(visit.values.items())
        if visit.stage is Stage.BIRTH and held.withdrawn and is_open:
            # One more cell does not make it a birth after all, unless that tells of a loss.
            cells &= {("loss", YES)}
        return held.day == visit.day and cells <= held.values.items()

    # One spreadsheet's booking or birth may take back another's.
    is_replaceable = visit.stage.happens_once and recorded and recorded[-1].source_id
    return next(filter(is_same, recorded[-1:] if is_replaceable else recorded), None)


def _merged(row: VisitRow, recorded: Sequence[Visit]) -> VisitRow:
    """At booking and birth, an empty cell changes nothing."""
    standing = [v.values for v in recorded if row.visit.stage.happens_once and not v.withdrawn]
    return replace(
        row, visit=replace(row.visit, values={**next(iter(standing), {}), **row.visit.values})
    )


def _refusal(
    row: VisitRow, pregnancy: Pregnancy | None, own: Sequence[Pregnancy], is_second: bool
) -> str | None:
    stage = row.visit.stage
    if is_second:
        return f"She has another {stage.label} in this file"
    if pregnancy or (
        stage is Stage.BOOKING and all(p.ended_on and p.ended_on < row.visit.day for p in own)
    ):
        return None
    return (
        visiting.objection(own[0], stage, row.visit.day)
        if own
        else "No woman has this hospital number"
    )


@transaction.atomic
def commit(table: VisitTable, name: str, who: object) -> Plan:
    clinic = Clinic.objects.select_for_update().get()
    planned = plan(table)
    fills = [(p, gaps) for row, p in planned.known if (gaps := _gaps(row, p))]
    done = Import(
        name=name[:255],
        by=str(who),
        at=clinic.now(),
        summary=f"{table.stage.label.capitalize()}: {planned.summary}",
        held_visits=packed(planned.held),
    )
    for row, pregnancy in planned.known:
        for field, value in _about_her(row).items():
            if register.value_of(pregnancy, field) == value:
                done.held_fields.setdefault(field, []).append(pregnancy.pk)
    if not (planned.new or fills) and (not planned.held or done.is_repeat()):
        return planned
    done.save()
    keys = [p.pk for _, p in planned.new if p] + [p.pk for p, _ in fills]
    locked = {pregnancy.pk: pregnancy for pregnancy in Pregnancy.locked(*keys)}
    for pregnancy, gaps in fills:
        visiting.change(locked[pregnancy.pk], gaps, done)
    if pairs := [(locked[p.pk] if p else _booked(row, done), row.visit) for row, p in planned.new]:
        visiting.add(pairs, who, clinic, done)
    known = register.pregnancies_of(sorted({p.id for p in planned.problems if p.id}))
    owners = register.latest_of_each(known)
    register.keep_problems(
        [replace(p, may_hide_risk=False) for p in planned.problems], owners, done
    )
    done.save()
    return planned


def _about_her(row: VisitRow) -> dict[str, object]:
    given = {"name": row.name[:200], "phone": row.phone[:100], "due_date": row.due_date}
    return {name: value for name, value in given.items() if value}


def _gaps(row: VisitRow, pregnancy: Pregnancy) -> dict[str, object]:
    """A booking fills in what her record lacks, and changes nothing that it has."""
    return {n: value for n, value in _about_her(row).items() if not register.value_of(pregnancy, n)}


def _booked(row: VisitRow, source: Import) -> Pregnancy:
    pregnancy = register.add_by_number(row.id, source, awaiting_diagnosis=True)
    visiting.change(pregnancy, _about_her(row), source)
    register.claim_readings(pregnancy, source.at)
    return pregnancy
