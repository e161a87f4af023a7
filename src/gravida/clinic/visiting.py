"""Recording visits, one at a time or from a spreadsheet, and what follows from them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from django.db import transaction

from gravida.clinic import register
from gravida.clinic.models import Clinic, Ending, Import, LogEntry, Pregnancy, Visit
from gravida.clinical.diagnosis import Diagnosis, load_criteria
from gravida.clinical.gestation import TERM_DAYS
from gravida.clinical.problems import Problem
from gravida.monitoring.wording import counted
from gravida.questions import visits
from gravida.questions.visit_tables import VisitRow, VisitTable
from gravida.questions.visits import LATER_TESTS, TESTS, Stage

_LONGEST_PREGNANCY = timedelta(weeks=44)
_DURING = (Stage.BOOKING, Stage.TOLERANCE_TEST, Stage.BIRTH)


@dataclass(frozen=True)
class Plan:
    """A row with no pregnancy would add one."""

    new: Sequence[tuple[VisitRow, Pregnancy | None]]
    held: int
    problems: Sequence[Problem]
    notes: Sequence[str]

    @property
    def summary(self) -> str:
        return (
            f"{len(self.new):,} new, {self.held:,} already held, "
            f"{counted(len(self.problems), 'problem')}"
        )


def objection(pregnancy: Pregnancy, stage: Stage, day: date) -> str | None:
    """Why a visit on this day cannot be this pregnancy's."""
    ended, due = pregnancy.ended_on, pregnancy.due_date
    if stage not in _DURING:
        return (
            None
            if ended and day >= ended
            else "No birth or other end of the pregnancy is recorded by then"
        )
    if stage is Stage.BIRTH and pregnancy.ending not in ("", Ending.BIRTH, Ending.UNRECORDED):
        return "The pregnancy is recorded as having ended another way"
    if ended and day > ended and stage is not Stage.BIRTH:
        return "The pregnancy had ended by then"
    start = due - timedelta(TERM_DAYS) if due else ended and ended - _LONGEST_PREGNANCY
    if start and not start <= day <= start + _LONGEST_PREGNANCY * (1 if due else 1.1):
        return "The date is outside this pregnancy"
    return None


def add(
    pairs: Sequence[tuple[Pregnancy, visits.Visit]],
    who: object,
    clinic: Clinic,
    source: Import | None = None,
) -> list[Visit]:
    """They are all of one stage, and their pregnancies are locked."""
    stage, now = pairs[0][1].stage, clinic.now()
    results = [Diagnosis("")] * len(pairs)
    if stage in TESTS:
        criteria = load_criteria(
            clinic.postnatal_criteria if stage in LATER_TESTS else clinic.criteria
        )
        weeks = [
            (visit.day - (pregnancy.ended_on or visit.day)).days / 7 for pregnancy, visit in pairs
        ]
        results = visits.judged(criteria, [visit.values for _, visit in pairs], weeks)
    if stage.happens_once:
        Visit.objects.filter(
            pregnancy__in=[p for p, _ in pairs], stage=stage, withdrawn=None
        ).update(withdrawn=now)
    made, log = [], []
    for (pregnancy, visit), found in zip(pairs, results, strict=True):
        made.append(
            Visit(
                pregnancy=pregnancy,
                source=source,
                stage=stage,
                day=visit.day,
                values=visit.values,
                result=found.result,
                reasons="; ".join(found.reasons),
                by=str(who),
                entered=now,
            )
        )
        detail = (
            f"{visit.day}: {'; '.join(f'{name} {value}' for name, value in visit.values.items())}"
        )
        log.append(LogEntry.of(who, f"recorded her {stage.label}", pregnancy.number, detail, now))
        _change(pregnancy, _follows(pregnancy, visit, found.result), source)
    LogEntry.objects.bulk_create(log)
    return Visit.objects.bulk_create(made)


def _change(pregnancy: Pregnancy, wanted: dict[str, Any], source: Import | None) -> None:
    held = {name: register.value_of(pregnancy, name) for name in wanted}
    if not (fields := {n: [held[n], value] for n, value in wanted.items() if held[n] != value}):
        return
    for name, (_, value) in fields.items():
        register.assign(pregnancy, name, value)
    pregnancy.woman.save()
    pregnancy.changed()
    if source:
        source.changes.append({"pregnancy": pregnancy.pk, "fields": register.as_json(fields)})


def _follows(pregnancy: Pregnancy, visit: visits.Visit, result: str) -> dict[str, Any]:
    if visit.stage is Stage.BOOKING:
        return {name: float(visit.values[name]) for name in ("age", "bmi") if name in visit.values}
    if visit.stage is Stage.BIRTH:
        return {"ended_on": visit.day, "ending": Ending.BIRTH.value}
    if result in ("gdm", "overt"):
        return {
            "awaiting_diagnosis": False,
            "diagnosed_on": pregnancy.diagnosed_on or visit.day,
        } | (
            {"pinned": pregnancy.pinned or "her test was in the range of overt diabetes"}
            if result == "overt"
            else {}
        )
    # A result after birth is followed up, whatever was known before.
    return {"awaiting_diagnosis": False} if result in ("prediabetes", "diabetes") else {}


def plan(table: VisitTable) -> Plan:
    known = register.pregnancies_of(sorted({row.id for row in table.rows}))
    held: dict[object, list[tuple[Any, ...]]] = defaultdict(list)
    keys = [pregnancy.pk for own in known.values() for pregnancy in own]
    for owner, *visit in Visit.objects.filter(
        pregnancy__in=keys, stage=table.stage, withdrawn=None
    ).values_list("pregnancy", "day", "values"):
        held[owner].append(tuple(visit))
    new: list[tuple[VisitRow, Pregnancy | None]] = []
    problems, repeats, once = list(table.problems), 0, set()
    for row in table.rows:
        own = sorted(
            (p for p in known.get(row.id, []) if p.ending != Ending.ERROR),
            key=lambda p: p.ended_on or date.max,
            reverse=True,
        )
        pregnancy = next((p for p in own if not objection(p, table.stage, row.visit.day)), None)
        key = pregnancy.pk if pregnancy else row.id.casefold()
        if (row.visit.day, row.visit.values) in held[key]:
            repeats += 1
        elif cause := _refusal(row, pregnancy, own, is_second=key in once):
            problems.append(
                Problem(table.file, row.row, None, cause, "Correct it, or her record", row.id)
            )
        else:
            new.append((row, pregnancy))
            held[key].append((row.visit.day, row.visit.values))
            once |= {key} if table.stage.happens_once else set()
    return Plan(new, repeats, sorted(problems, key=lambda problem: problem.row), table.notes)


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
    return objection(own[0], stage, row.visit.day) if own else "No woman has this hospital number"


@transaction.atomic
def commit(table: VisitTable, name: str, who: object) -> Plan:
    clinic = Clinic.objects.select_for_update().get()
    planned = plan(table)
    if not planned.new:
        return planned
    done = Import.objects.create(
        name=name[:255],
        by=str(who),
        at=clinic.now(),
        summary=f"{table.stage.label.capitalize()}: {planned.summary}",
    )
    locked = {
        p.pk: p
        for p in Pregnancy.locked(*(pregnancy.pk for _, pregnancy in planned.new if pregnancy))
    }
    add(
        [(locked[p.pk] if p else _booked(row, done), row.visit) for row, p in planned.new],
        who,
        clinic,
        done,
    )
    register.keep_problems([replace(p, may_hide_risk=False) for p in planned.problems], {}, done)
    done.save()
    return planned


def _booked(row: VisitRow, source: Import) -> Pregnancy:
    pregnancy = register.add_by_number(row.id, source, awaiting_diagnosis=True)
    given = {"name": row.name[:200], "phone": row.phone[:100], "due_date": row.due_date}
    _change(pregnancy, {name: value for name, value in given.items() if value}, source)
    register.claim_readings(pregnancy, source.at)
    return pregnancy
