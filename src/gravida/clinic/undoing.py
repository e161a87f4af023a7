"""Taking an import back. What anyone has added or changed since stays."""

from collections.abc import Sequence
from datetime import date, datetime

from django.db import transaction

from gravida.clinic import register, visiting
from gravida.clinic.handing_on import hand_on, later_than
from gravida.clinic.imports import caseload
from gravida.clinic.models import Clinic, Ending, Import, LogEntry, Pregnancy, Reading, Visit
from gravida.clinic.register import ENDING

# These are set on any record, so they are no sign that someone has worked on it.
_BOOKKEEPING = ("id", "woman", "awaiting_diagnosis", "revision", "stamp", "first_arrival", *ENDING)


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
    pregnancies, changed = Pregnancy.locked(*keys), {made["pregnancy"] for made in done.changes}
    hand_on(done)
    done.readings.all().delete()
    done.unread.all().delete()
    done.contacts.update(undone_at=now)
    _withdraw_visits(done, now)
    for pregnancy in pregnancies:
        pregnancy.changed()
    _restore_tags(done, now)
    _restore_records(done, now.date())
    done.undone_at = now
    done.save()
    _settle(Pregnancy.locked(*changed), done, now.date())
    LogEntry.write(who, "undid an import", detail=f"Import {done.pk}: {done.summary}")


def _withdraw_visits(done: Import, now: datetime) -> None:
    """A booking or birth that one of them replaced stands again."""
    own = done.visits.filter(withdrawn=None)
    replaced = [made["replaced"] for made in done.changes if "replaced" in made]
    owners = list(own.values_list("pregnancy", flat=True))
    own.update(withdrawn=now)
    Visit.objects.filter(pk__in=replaced, pregnancy__in=owners, source__undone_at=None).update(
        withdrawn=None
    )


def _restore_tags(done: Import, now: datetime) -> None:
    """One may be urgent again, so it counts as new."""
    for key, slot, before in done.retagged:
        for reading in Reading.objects.filter(pk=key, slot=slot):
            (pregnancy,) = Pregnancy.locked(reading.pregnancy_id)
            Reading.objects.filter(pk=key).update(**before, arrived=pregnancy.next_stamp(now))
            pregnancy.changed()


def _restore_records(done: Import, today: date) -> None:
    added = done.added_pregnancies
    for made in reversed(done.changes):
        (pregnancy,) = Pregnancy.locked(made["pregnancy"])
        others = pregnancy.woman.pregnancies.exclude(pk=pregnancy.pk)
        stays_ended = pregnancy.pk in added or others.filter(ended_on=None).exists()
        fields = made.get("fields", {})
        staying = {
            name
            for name, (_, after) in fields.items()
            if register.as_json(register.value_of(pregnancy, name)) != after
        }
        if stays_ended or staying.intersection(ENDING):
            staying.update(ENDING)
        for name in fields.keys() - staying:
            register.assign(pregnancy, name, register.from_json(name, fields[name][0]))
        pregnancy.prescriptions.filter(pk=made.get("prescription")).delete()
        if made.get("added") and _is_bare(pregnancy, is_new_woman=not others.exists()):
            pregnancy.ended_on, pregnancy.ending = pregnancy.ended_on or today, Ending.ERROR
        pregnancy.woman.save()
        pregnancy.changed()


def _settle(pregnancies: Sequence[Pregnancy], done: Import, today: date) -> None:
    """What stands may have changed nothing when it came, only because this had been first."""
    for pregnancy in pregnancies:
        visiting.keep_what_stands(pregnancy)
    caseload.heed_again(pregnancies, later_than(done), today)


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
