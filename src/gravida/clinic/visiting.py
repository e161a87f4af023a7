"""Recording visits, one at a time or from a spreadsheet, and what follows from them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from django.db import transaction

from gravida.clinic import register
from gravida.clinic.models import Clinic, Ending, Import, LogEntry, Pregnancy, Visit
from gravida.clinic.models.readings import packed
from gravida.clinical.diagnosis import INCOMPLETE, NORMAL, Criteria, Diagnosis, load_criteria
from gravida.clinical.gestation import TERM_DAYS
from gravida.clinical.inputs import YES
from gravida.clinical.problems import Problem
from gravida.monitoring.wording import counted
from gravida.questions import visits
from gravida.questions.visit_tables import VisitRow, VisitTable
from gravida.questions.visits import DIAGNOSING, LATER_TESTS, TESTS, UNREAD, Stage

_LONGEST_PREGNANCY = timedelta(weeks=44)
_DURING = (Stage.BOOKING, Stage.TOLERANCE_TEST, Stage.BIRTH)


@dataclass(frozen=True)
class Plan:
    """A new row with no pregnancy would add one. `held` are the keys of the rest."""

    new: Sequence[tuple[VisitRow, Pregnancy | None]]
    held: Sequence[int]
    problems: Sequence[Problem]
    notes: Sequence[str]

    @property
    def summary(self) -> str:
        return (
            f"{len(self.new):,} new, {len(self.held):,} already held, "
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
    if stage is Stage.BIRTH and pregnancy.ending in (Ending.MOVED, Ending.ERROR):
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
    results = _judged(pairs, clinic) if stage in TESTS else [Diagnosis("")] * len(pairs)
    if stage.happens_once:
        replaced = Visit.objects.filter(
            pregnancy__in=[p for p, _ in pairs], stage=stage, withdrawn=None
        )
        if source:
            source.changes += [
                {"pregnancy": owner, "replaced": key}
                for owner, key in replaced.values_list("pregnancy", "pk")
            ]
        replaced.update(withdrawn=now)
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
    if stage is Stage.BIRTH:
        judge_again([pregnancy for pregnancy, _ in pairs], clinic)
    return Visit.objects.bulk_create(made)


def criteria_for(stage: Stage, clinic: Clinic) -> Criteria:
    return load_criteria(clinic.postnatal_criteria if stage in LATER_TESTS else clinic.criteria)


def _judged(pairs: Sequence[tuple[Pregnancy, visits.Visit]], clinic: Clinic) -> list[Diagnosis]:
    weeks = [(visit.day - (pregnancy.ended_on or visit.day)).days / 7 for pregnancy, visit in pairs]
    tests = [visit for _, visit in pairs]
    found = visits.judged(criteria_for(tests[0].stage, clinic), [t.values for t in tests], weeks)
    return [
        Diagnosis(UNREAD) if test.result == UNREAD and own.result in (NORMAL, INCOMPLETE) else own
        for test, own in zip(tests, found, strict=True)
    ]


def judge_again(pregnancies: Sequence[Pregnancy], clinic: Clinic) -> None:
    """With another date of birth, a normal HbA1c may have been taken too early to count."""
    by_key = {pregnancy.pk: pregnancy for pregnancy in pregnancies}
    for test in Visit.objects.filter(
        pregnancy__in=list(by_key), stage__in=LATER_TESTS, result=NORMAL, withdrawn=None
    ):
        visit = visits.Visit(Stage(test.stage), test.day, test.values)
        (found,) = _judged([(by_key[test.pregnancy_id], visit)], clinic)
        test.result, test.reasons = found.result, "; ".join(found.reasons)
        test.save()


def keep_diagnosis(pregnancy: Pregnancy) -> None:
    """While a test or a treatment still says that she has it."""
    for test in pregnancy.visits.filter(withdrawn=None, result__in=DIAGNOSING):
        _change(pregnancy, _diagnosed(pregnancy, test.day, test.result), None)
    if pregnancy.treatment:
        _change(pregnancy, {"awaiting_diagnosis": False}, None)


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
        is_loss = visit.values.get("loss") == YES or pregnancy.ending == Ending.LOSS
        return {"ended_on": visit.day, "ending": (Ending.LOSS if is_loss else Ending.BIRTH).value}
    return _diagnosed(pregnancy, visit.day, result) if result in DIAGNOSING else {}


def _diagnosed(pregnancy: Pregnancy, day: date, result: str) -> dict[str, Any]:
    pin = "her test was in the range of overt diabetes" * (result == "overt")
    return {
        "awaiting_diagnosis": False,
        "diagnosed_on": pregnancy.diagnosed_on or day,
        "pinned": pregnancy.pinned or pin,
    }


def plan(table: VisitTable) -> Plan:
    known = register.pregnancies_of(sorted({row.id for row in table.rows}))
    keys = [pregnancy.pk for own in known.values() for pregnancy in own]
    recorded: dict[object, list[Visit]] = defaultdict(list)
    for visit in Visit.objects.filter(
        pregnancy__in=keys, stage=table.stage, source__undone_at=None
    ).order_by("pk"):
        recorded[visit.pregnancy_id].append(visit)
    new: list[tuple[VisitRow, Pregnancy | None]] = []
    problems, held = list(table.problems), []
    in_file: dict[object, list[visits.Visit]] = defaultdict(list)

    def report(row: VisitRow, cause: str) -> None:
        problems.append(
            Problem(table.file, row.row, None, cause, "Correct it, or her record", row.id)
        )

    for row in table.rows:
        own = register.latest_first(known.get(row.id, []))
        pregnancy = _meant(row.visit, own)
        key = pregnancy.pk if pregnancy else row.id.casefold()
        if pregnancy and row.due_date and pregnancy.due_date != row.due_date:
            report(row, f"Her due date was not changed from {pregnancy.due_date or 'none'}")
        if (copy := _copy(row.visit, recorded[key])) or row.visit in in_file[key]:
            held.append(copy.pk if copy else 0)
        elif cause := _refusal(
            row, pregnancy, own, table.stage.happens_once and bool(in_file[key])
        ):
            report(row, cause)
        else:
            new.append((_merged(row, recorded[key]), pregnancy))
            in_file[key].append(row.visit)
    return Plan(new, held, sorted(problems, key=lambda problem: problem.row), table.notes)


def _meant(visit: visits.Visit, own: Sequence[Pregnancy]) -> Pregnancy | None:
    """Follow-up belongs to her latest pregnancy with GDM, whatever came after it."""
    possible = [p for p in own if not objection(p, visit.stage, visit.day)]
    if visit.result == UNREAD and not visit.values:
        possible = possible or list(own)
    return min(
        possible, key=lambda p: visit.stage not in _DURING and p.awaiting_diagnosis, default=None
    )


def _copy(visit: visits.Visit, recorded: Sequence[Visit]) -> Visit | None:
    """What a person has withdrawn or corrected does not come back with the next export."""
    if visit.stage.happens_once and recorded and recorded[-1].source_id:
        recorded = recorded[-1:]
    if visit.result == UNREAD and not visit.values:
        return next((v for v in recorded if v.result == UNREAD and not v.withdrawn), None)
    same_day = (held for held in recorded if held.day == visit.day)
    if visit.result == UNREAD:
        return next((held for held in same_day if held.values == visit.values), None)
    return next((held for held in same_day if visit.values.items() <= held.values.items()), None)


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
        held_visits=packed(planned.held),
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
