"""Which of the values in a caseload's row may change her record."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple
from datetime import date
from typing import Any

from gravida.clinic import register, visiting
from gravida.clinic.imports.caseload_sheet import Row
from gravida.clinic.models import Ending, Pregnancy
from gravida.clinic.models.women import SAME_IN_RULES
from gravida.clinic.register import ENDING, TREATMENT
from gravida.clinical.pregnancies import Treatment
from gravida.intake.pregnancies.pregnancy_columns import TARGETS
from gravida.questions.visits import Stage

Fields = Mapping[str, Any]

_LONGEST = {"name": 200, "phone": 100, "interpreter": 60, "team": 60, "pinned": 200}
_PLAN_IN_PLACE = ("ceiling", "ceiling_until")
_QUIETENING = ("ending", *_PLAN_IN_PLACE, "inpatient_until", "next_review")
# A diagnosis or a stronger treatment always counts, so neither is here.
_CORRECTABLE = (*SAME_IN_RULES, *_LONGEST, *TARGETS, *_PLAN_IN_PLACE, "ending")


def said_by(row: Row) -> dict[str, Any]:
    """To be in a caseload is to have GDM. An empty cell says nothing."""
    facts = row.facts
    said = {name: getattr(facts, name) for name in (*SAME_IN_RULES, "name", "phone", "pinned")}
    said["ending"] = Ending.UNRECORDED.value if facts.ended_on else None
    for name, target in TARGETS.items():
        if limit := facts.own_targets.get(target):
            said[name] = list(astuple(limit))
    if plan := facts.ceiling:
        said |= {"ceiling": list(astuple(plan.limit)), "ceiling_until": plan.until}
    said = {
        name: value[: _LONGEST[name]] if name in _LONGEST else value
        for name, value in {**said, **row.more}.items()
        if value is not None
    }
    if facts.treatment:
        said |= {"treatment": facts.treatment.value, "treatment_since": facts.treatment_since}
    return said | {"awaiting_diagnosis": False}


def heeded(said: Fields, held: Pregnancy | None, today: date) -> dict[str, Any]:
    """The values that her record should have. `held` is None for a pregnancy that is new."""
    unheeded = set() if "ended_on" in said else {"ending"}
    if held is None:
        return _without(said, unheeded | {"awaiting_diagnosis"})
    if "treatment" in said and not _is_later_treatment(said, held, today):
        said = _without(said, set(TREATMENT))
    if held.ended_on:
        return _after_the_end(said, held)
    wanted = _without(said, unheeded | overruled(said, held) | _given_at_booking(said, held))
    if "ceiling" in wanted:
        is_renewed = (held.ceiling_until or date.min) < today <= wanted["ceiling_until"]
        if is_renewed or held.ceiling != wanted["ceiling"]:
            wanted["ceiling_since"] = today
    if "pinned" in wanted:
        wanted["pinned"] = visiting.with_pins_of_tests(wanted["pinned"], held)
    return wanted


def vouched_for(said: Fields, held: Pregnancy) -> list[str]:
    """What undoing an earlier import may leave. Whatever quietens her alerts can always go."""
    return list(_without(said, {*_QUIETENING, *register.differing(held, said)}))


def passed_over(said: Fields, held: Pregnancy) -> dict[str, Any]:
    """What must not be lost if the import that set her treatment, or her ending, is undone."""
    names = list(TREATMENT) if register.differing(held, said).keys() & TREATMENT else []
    if said.get("ending") == held.ending == Ending.LOSS:
        names.append("ending")
    return {name: register.as_json(said[name]) for name in names}


@contextmanager
def by_hand(pregnancy: Pregnancy) -> Iterator[None]:
    """A value that a person replaces here does not come back with the next export."""
    before = _correctable(pregnancy)
    yield
    after = _correctable(pregnancy)
    replaced = [name for name, old in before.items() if old not in (None, "", after[name])]
    others = Pregnancy.objects.filter(woman=pregnancy.woman).exclude(pk=pregnancy.pk)
    for hers in (pregnancy, *others):
        for name in (name for name in replaced if hers is pregnancy or name in register.HERS):
            earlier = [old for old in hers.overruled.get(name, ()) if old != after[name]]
            hers.overruled[name] = [*earlier, before[name]]
            hers.save(update_fields=["overruled"])


def _correctable(pregnancy: Pregnancy) -> dict[str, Any]:
    values = {name: register.as_json(register.value_of(pregnancy, name)) for name in _CORRECTABLE}
    return values | {"pinned": visiting.without_pins_of_tests(pregnancy.pinned)}


def overruled(said: Fields, held: Pregnancy) -> set[str]:
    """An ending, or a plan in place, counts afresh and whole if any part of it is new."""
    if held.ended_on or not held.overruled:
        return set()
    differing = set(register.differing(held, said))
    old = {name for name in differing if _was_replaced(name, said, held)}
    new = differing - old - ({"ending"} if said.get("ending") == Ending.UNRECORDED else set())
    for whole in (ENDING, _PLAN_IN_PLACE):
        if new.intersection(whole):
            old.difference_update(whole)
        elif old.intersection(whole):
            old.update(whole)
    return old


def _given_at_booking(said: Fields, held: Pregnancy) -> set[str]:
    """Her scores use those, so her record does too."""
    differing = register.differing(held, said).keys() & {"age", "bmi"}
    booking = differing and held.visits.filter(stage=Stage.BOOKING, withdrawn=None).last()
    return differing.intersection(booking.values) if booking else set()


def _was_replaced(name: str, said: Fields, held: Pregnancy) -> bool:
    return register.as_json(said.get(name)) in held.overruled.get(name, ())


def _without(said: Fields, names: set[str]) -> dict[str, Any]:
    return {name: value for name, value in said.items() if name not in names}


def _after_the_end(said: Fields, held: Pregnancy) -> dict[str, Any]:
    """Only what her follow-up turns on: that she had GDM, or a loss."""
    names = ["awaiting_diagnosis", "diagnosed_on", *TREATMENT] * held.awaiting_diagnosis
    was_corrected = all(_was_replaced(name, said, held) for name in said.keys() & ENDING)
    names += ["ending"] * (said.get("ending") == Ending.LOSS and not was_corrected)
    return {name: said[name] for name in names if name in said}


def _is_later_treatment(said: Fields, held: Pregnancy, today: date) -> bool:
    """An old spreadsheet must not take her off insulin."""
    treatment, since = Treatment(said["treatment"]), said["treatment_since"]
    is_stronger = treatment.is_stronger_than(held.treatment)
    if is_stronger or since is None:
        return is_stronger
    latest = held.prescriptions.last()
    starts = [day for day in (held.treatment_since, latest and latest.since) if day]
    # Where hers has no date, only a change today is known to come after it.
    return bool(since > max(starts) if starts else since >= today or treatment == held.treatment)
