"""When an import is undone, what a later one also had stays, and becomes that one's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from gravida.clinic.models import Import, Visit
from gravida.clinic.models.readings import unpacked
from gravida.clinic.register import ENDING
from gravida.clinical.slots import Slot
from gravida.questions.visit_tables import ABOUT_HER
from gravida.questions.visits import Stage

_AT_A_TIME = 5_000


def hand_on(done: Import) -> None:
    """It is left with only what is its own."""
    _changes(done)
    _tags(done)
    _rows(done.readings.all(), "held", done)
    _rows(done.unread.all(), "held_problems", done)
    _rows(done.visits.all(), "held_visits", done)


def later_than(done: Import) -> QuerySet[Import]:
    return Import.objects.filter(pk__gt=done.pk, undone_at=None).order_by("pk")


def _rows(rows: QuerySet[Any], held: str, done: Import) -> None:
    own = np.array(rows.values_list("pk", flat=True), np.int64)
    for key, keys in later_than(done).values_list("pk", held).iterator():
        shared = np.intersect1d(own, unpacked(keys)).tolist()
        for start in range(0, len(shared), _AT_A_TIME):
            rows.filter(pk__in=shared[start : start + _AT_A_TIME]).update(source=key)


def _tags(done: Import) -> None:
    """How a later import tagged a reading is not kept, so the stricter slot is taken for its."""
    own = {key: (key, slot, before) for key, slot, before in done.retagged}
    stricter = {
        key
        for key, slot, before in done.retagged
        if Slot(slot).strictness >= Slot(before["slot"]).strictness
    }
    for heir in later_than(done).only("held", "retagged").iterator() if stricter else ():
        if shared := stricter.intersection(unpacked(heir.held).tolist()) & own.keys():
            heir.retagged += [own.pop(key) for key in sorted(shared)]
            heir.save(update_fields=["retagged"])
    done.retagged = list(own.values())


def _changes(done: Import) -> None:
    """Fields that it gave or changed too, and all from a booking or birth that it repeats."""
    once = done.visits.filter(stage__in=[stage for stage in Stage if stage.happens_once])
    owners = dict(once.values_list("pk", "pregnancy"))
    added, corrected = done.added_pregnancies, _corrected(once, done)
    later = later_than(done).values_list("pk", "held_visits", "held_fields", "changes")
    for key, visits, fields, changes in later.iterator():
        whole = corrected[key] | {owners[v] for v in owners.keys() & unpacked(visits).tolist()}
        names = _by_pregnancy(fields, added)
        for made in changes:
            changed = made.get("fields", {}).keys()
            names[made["pregnancy"]].update(changed, ENDING if changed & ENDING else ())
        handed = [
            {"pregnancy": made["pregnancy"]} | taken
            for made in done.changes
            if (taken := _take(made, made["pregnancy"] in whole, names[made["pregnancy"]]))
        ]
        if handed:
            Import.objects.filter(pk=key).update(changes=handed + changes)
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


def _by_pregnancy(fields: Mapping[str, Sequence[int]], added: set[int]) -> dict[int, set[str]]:
    """An ending is taken back whoever repeats it, unless the pregnancy came already ended."""
    found: dict[int, set[str]] = defaultdict(set)
    for name, pregnancies in fields.items():
        for pregnancy in pregnancies:
            if name not in ENDING:
                found[pregnancy].add(name)
            elif pregnancy in added:
                found[pregnancy].update(ENDING)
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
