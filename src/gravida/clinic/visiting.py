"""Recording visits, and what follows from them."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from gravida.clinic import register
from gravida.clinic.models import Clinic, Ending, Import, LogEntry, Pregnancy, Visit
from gravida.clinical.diagnosis import INCOMPLETE, NORMAL, Criteria, Diagnosis, load_criteria
from gravida.clinical.gestation import LONGEST_PREGNANCY, TERM_DAYS
from gravida.clinical.inputs import YES
from gravida.clinical.pregnancies import Treatment
from gravida.questions import visits
from gravida.questions.visits import (
    DIAGNOSING,
    DOUBT,
    LATER_STAGES,
    LATER_TESTS,
    TESTS,
    UNREAD,
    Stage,
)

_COULD_BE_WORSE = (NORMAL, INCOMPLETE, "prediabetes")
_OVERT = "her test was in the range of overt diabetes"
_HALF_READ = "part of her test could not be read, and may be far higher"
_REOPENED = "she has an abnormal test from after birth, but this pregnancy is open"
_PINS_OF_TESTS = (_REOPENED, _HALF_READ, _OVERT)


def objection(pregnancy: Pregnancy, stage: Stage, day: date) -> str | None:
    """Why a visit on this day cannot be this pregnancy's."""
    ended, due = pregnancy.ended_on, pregnancy.due_date
    if stage in LATER_STAGES:
        return (
            None
            if ended and day >= ended
            else "No birth or other end of the pregnancy is recorded by then"
        )
    if stage is Stage.BIRTH and pregnancy.ending in (Ending.MOVED, Ending.ERROR):
        return "The pregnancy is recorded as having ended another way"
    if stage is Stage.BIRTH and day < (pregnancy.diagnosed_on or day):
        return "The date is before her diagnosis"
    if stage is Stage.BIRTH and _went_on_after(pregnancy, day):
        return "The date is before her booking, or long before her readings"
    if ended and day > ended and stage is not Stage.BIRTH:
        return "The pregnancy had ended by then"
    start = due - timedelta(TERM_DAYS) if due else ended and ended - LONGEST_PREGNANCY
    if start and not start <= day <= start + LONGEST_PREGNANCY * (1 if due else 1.1):
        return "The date is outside this pregnancy"
    return None


def _went_on_after(pregnancy: Pregnancy, day: date) -> bool:
    if day == pregnancy.ended_on:
        return False
    bookings = pregnancy.visits.filter(stage=Stage.BOOKING, withdrawn=None, day__gt=day)
    is_undated = not (pregnancy.due_date or pregnancy.ended_on)
    return bookings.exists() or (is_undated and register.was_active_long_after(pregnancy, day))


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
        change(pregnancy, _follows(pregnancy, visit, found.result), source)
        if found.result == UNREAD:
            pregnancy.next_stamp(now)
            pregnancy.changed()
    LogEntry.objects.bulk_create(log)
    if stage is Stage.BIRTH:
        judge_again([pregnancy for pregnancy, _ in pairs], clinic)
    return Visit.objects.bulk_create(made)


def redate(action: Visit, day: date, who: object, clinic: Clinic) -> None:
    """It keeps its place in the order of entry, so it settles no result that came after it."""
    key, now, was = action.pk, clinic.now(), action.day
    action.pk, action.withdrawn = None, now
    action.save()
    Visit.objects.filter(pk=key).update(day=day, source=None, by=str(who), entered=now)
    LogEntry.write(who, "corrected an action's date", action.pregnancy.number, f"{was} to {day}")


def criteria_for(stage: Stage, clinic: Clinic) -> Criteria:
    return load_criteria(clinic.postnatal_criteria if stage in LATER_TESTS else clinic.criteria)


def _judged(pairs: Sequence[tuple[Pregnancy, visits.Visit]], clinic: Clinic) -> list[Diagnosis]:
    weeks = [(visit.day - (pregnancy.ended_on or visit.day)).days / 7 for pregnancy, visit in pairs]
    tests = [visit for _, visit in pairs]
    found = visits.judged(criteria_for(tests[0].stage, clinic), [t.values for t in tests], weeks)
    return [
        Diagnosis(UNREAD)
        if DOUBT in test.values or (test.result == UNREAD and own.result in _COULD_BE_WORSE)
        else own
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


def keep_what_stands(pregnancy: Pregnancy) -> None:
    """Her record says no less than the tests, birth and prescriptions that she still has."""
    for visit in pregnancy.visits.filter(withdrawn=None):
        if visit.result in DIAGNOSING:
            change(pregnancy, _diagnosed(pregnancy, visit.day, visit.result), None)
        elif visit.stage == Stage.BIRTH and not pregnancy.ended_on:
            birth = visits.Visit(Stage.BIRTH, visit.day, visit.values)
            change(pregnancy, _follows(pregnancy, birth, ""), visit.source)
            if visit.source:
                visit.source.save()
    latest = pregnancy.prescriptions.last()
    if latest and Treatment(latest.treatment).is_stronger_than(pregnancy.treatment):
        change(pregnancy, {"treatment": latest.treatment, "treatment_since": latest.since}, None)
    if pregnancy.treatment or pregnancy.diagnosed_on:
        change(pregnancy, {"awaiting_diagnosis": False}, None)
    pin_if_open_after_birth(pregnancy)


def pin_if_open_after_birth(pregnancy: Pregnancy) -> None:
    """She has left the list that showed her abnormal result."""
    abnormal = pregnancy.visits.filter(withdrawn=None, result__in=("prediabetes", "diabetes"))
    if not pregnancy.ended_on and abnormal.exists():
        change(pregnancy, {"pinned": _pinned(_REOPENED, pregnancy.pinned)}, None)


def with_pins_of_tests(reason: str, pregnancy: Pregnancy) -> str:
    """Only a person takes away a pin that a test's result put there."""
    for pin in _PINS_OF_TESTS:
        reason = _pinned(pin, reason) if pin in pregnancy.pinned else reason
    return reason


def without_pins_of_tests(pinned: str) -> str:
    return "; ".join(pin for pin in pinned.split("; ") if pin not in _PINS_OF_TESTS)


def _pinned(pin: str, others: str) -> str:
    return others if pin in others else "; ".join(filter(None, (pin, others)))[:200]


def change(pregnancy: Pregnancy, wanted: dict[str, Any], source: Import | None) -> None:
    if not (fields := register.update(pregnancy, wanted)):
        return
    pregnancy.woman.save()
    pregnancy.changed()
    if source:
        source.changes.append({"pregnancy": pregnancy.pk, "fields": fields})


def _follows(pregnancy: Pregnancy, visit: visits.Visit, result: str) -> dict[str, Any]:
    if visit.stage is Stage.BOOKING:
        return {name: float(visit.values[name]) for name in ("age", "bmi") if name in visit.values}
    if visit.stage is Stage.BIRTH:
        is_loss = visit.values.get("loss") == YES or pregnancy.ending == Ending.LOSS
        return {"ended_on": visit.day, "ending": (Ending.LOSS if is_loss else Ending.BIRTH).value}
    if result not in DIAGNOSING:
        return {}
    return _diagnosed(pregnancy, visit.day, result, is_whole=visit.result != UNREAD)


def _diagnosed(
    pregnancy: Pregnancy, day: date, result: str, is_whole: bool = True
) -> dict[str, Any]:
    pin = _OVERT if result == "overt" else "" if is_whole else _HALF_READ
    return {
        "awaiting_diagnosis": False,
        "diagnosed_on": pregnancy.diagnosed_on or day,
        "pinned": _pinned(pin, pregnancy.pinned),
    }
