"""Taking an import back. What anyone has added or changed since stays."""

from collections import defaultdict
from datetime import date, datetime
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet

from gravida.clinic import register, visiting
from gravida.clinic.models import Clinic, Ending, Import, LogEntry, Pregnancy, Reading, Visit
from gravida.clinic.models.readings import unpacked
from gravida.clinical.slots import Slot
from gravida.questions.visit_tables import ABOUT_HER
from gravida.questions.visits import Stage

_AT_A_TIME = 5_000
_ENDING = ("ended_on", "ending")
# These are set on any record, so they are no sign that someone has worked on it.
_BOOKKEEPING = ("id", "woman", "awaiting_diagnosis", "revision", "stamp", "first_arrival", *_ENDING)


@transaction.atomic
def undo(key: int, who: object) -> None:
    now = Clinic.objects.select_for_update().get().now()
    done = Import.objects.filter(pk=key, undone_at=None).first()
    if done is None:
        return
    rows = done.readings, done.unread.exclude(pregnancy=None), done.contacts, done.visits
    keys = {
        key for own in rows for key in own.order_by().values_list("pregnancy", flat=True).distinct()
    }
    pregnancies = Pregnancy.locked(*keys)
    _only_its_own(done.readings.all(), "held", done).delete()
    _only_its_own(done.unread.all(), "held_problems", done).delete()
    done.contacts.update(undone_at=now)
    _hand_on_changes(done)
    _withdraw_visits(done, now)
    for pregnancy in pregnancies:
        pregnancy.changed()
    _restore_tags(done, now)
    _restore_records(done, now.date())
    done.undone_at = now
    done.save()
    LogEntry.write(who, "undid an import", detail=f"Import {done.pk}: {done.summary}")


def _later(done: Import) -> QuerySet[Import]:
    return Import.objects.filter(pk__gt=done.pk, undone_at=None).order_by("pk")


def added_by(done: Import) -> set[int]:
    return {made["pregnancy"] for made in done.changes if made.get("added")}


def _hand_on_changes(done: Import) -> None:
    """A change to her record that a later import also had stays, and becomes that one's.

    So does all that followed from a booking or birth that has since been corrected.
    """
    once = done.visits.filter(stage__in=[stage for stage in Stage if stage.happens_once])
    owners, added, corrected = (
        dict(once.values_list("pk", "pregnancy")),
        added_by(done),
        _corrected(once, done),
    )
    for key, visits, fields in _later(done).values_list("pk", "held_visits", "held_fields"):
        whole = corrected[key] | {owners[v] for v in owners.keys() & unpacked(visits).tolist()}
        vouched: dict[int, set[str]] = defaultdict(set)
        for name, pregnancies in fields.items():
            for pregnancy in pregnancies:
                # An ending goes, unless the pregnancy came already ended.
                vouched[pregnancy].update(
                    _ENDING * (pregnancy in added) if name in _ENDING else [name]
                )
        handed = [
            {"pregnancy": made["pregnancy"]} | taken
            for made in done.changes
            if (taken := _take(made, made["pregnancy"] in whole, vouched[made["pregnancy"]]))
        ]
        if handed:
            heir = Import.objects.filter(pk=key)
            heir.update(changes=handed + heir.get().changes)
    done.changes = [made for made in done.changes if made["pregnancy"] not in corrected[None]]


def _corrected(visits: QuerySet[Visit], done: Import) -> dict[int | None, set[int]]:
    """The pregnancies that have a later version of one of these, by its import or None."""
    found: dict[int | None, set[int]] = defaultdict(set)
    for source, pregnancy in Visit.objects.filter(
        Q(source__gt=done.pk) | Q(source=None, withdrawn=None),
        pregnancy__in=visits.values("pregnancy"),
        stage__in=visits.values("stage"),
    ).values_list("source", "pregnancy"):
        found[source].add(pregnancy)
    return found


def _take(made: dict[str, Any], is_whole: bool, names: set[str]) -> dict[str, Any]:
    """Removes from a change the part that has these names, and perhaps all that a visit did."""
    fields = made.get("fields", {})
    parts = {"added": bool(names), "prescription": "treatment" in names, "replaced": False}
    taken = {p: made.pop(p) for p, goes in parts.items() if p in made and (is_whole or goes)}
    moved = {
        name: fields.pop(name)
        for name in list(fields)
        if name in names or (is_whole and name not in ABOUT_HER)
    }
    return taken | ({"fields": moved} if moved else {})


def _only_its_own(rows: QuerySet[Any], held: str, done: Import) -> QuerySet[Any]:
    """A row that a later import also had stays, and becomes that one's."""
    own = np.array(rows.values_list("pk", flat=True), np.int64)
    for key, keys in _later(done).values_list("pk", held).iterator():
        shared = np.intersect1d(own, unpacked(keys)).tolist()
        for start in range(0, len(shared), _AT_A_TIME):
            rows.filter(pk__in=shared[start : start + _AT_A_TIME]).update(source=key)
    return rows


def _withdraw_visits(done: Import, now: datetime) -> None:
    """A booking or birth that one of them replaced stands again."""
    own = _only_its_own(done.visits.all(), "held_visits", done).filter(withdrawn=None)
    replaced = [made["replaced"] for made in done.changes if "replaced" in made]
    owners = list(own.values_list("pregnancy", flat=True))
    own.update(withdrawn=now)
    Visit.objects.filter(pk__in=replaced, pregnancy__in=owners, source__undone_at=None).update(
        withdrawn=None
    )


def _restore_tags(done: Import, now: datetime) -> None:
    """One may be urgent again, so it counts as new. A stricter one may be a later import's too."""
    stricter = {
        key: [key, slot, before]
        for key, slot, before in done.retagged
        if Slot(slot).strictness >= Slot(before["slot"]).strictness
    }
    for heir in _later(done).only("held", "retagged").iterator() if stricter else ():
        if shared := [stricter.pop(key) for key in stricter.keys() & unpacked(heir.held).tolist()]:
            heir.retagged += shared
            heir.save(update_fields=["retagged"])
            done.retagged = [change for change in done.retagged if change not in shared]
    for key, slot, before in done.retagged:
        for reading in Reading.objects.filter(pk=key, slot=slot):
            (pregnancy,) = Pregnancy.locked(reading.pregnancy_id)
            Reading.objects.filter(pk=key).update(**before, arrived=pregnancy.next_stamp(now))
            pregnancy.changed()


def _restore_records(done: Import, today: date) -> None:
    added = added_by(done)
    for made in reversed(done.changes):
        (pregnancy,) = Pregnancy.locked(made["pregnancy"])
        others = pregnancy.woman.pregnancies.exclude(pk=pregnancy.pk)
        stays_ended = pregnancy.pk in added or others.filter(ended_on=None).exists()
        for name, (before, after) in made.get("fields", {}).items():
            is_as_left = register.as_json(register.value_of(pregnancy, name)) == after
            if is_as_left and not (stays_ended and name in _ENDING):
                register.assign(pregnancy, name, before)
        pregnancy.prescriptions.filter(pk=made.get("prescription")).delete()
        if made.get("added") and _is_bare(pregnancy, is_new_woman=not others.exists()):
            pregnancy.ended_on, pregnancy.ending = pregnancy.ended_on or today, Ending.ERROR
        pregnancy.woman.save()
        pregnancy.changed()
    for pregnancy in Pregnancy.locked(*(made["pregnancy"] for made in done.changes)):
        visiting.keep_diagnosis(pregnancy)


def _is_bare(pregnancy: Pregnancy, is_new_woman: bool) -> bool:
    names = [field.name for field in Pregnancy._meta.fields if field.name not in _BOOKKEEPING]
    return not (
        any(register.value_of(pregnancy, n) for n in (*names, *register.HERS * is_new_woman))
        or pregnancy.readings.exists()
        or pregnancy.unread.exists()
        or pregnancy.prescriptions.exists()
        or pregnancy.contacts.filter(undone_at=None).exists()
        or pregnancy.visits.filter(withdrawn=None).exists()
    )
