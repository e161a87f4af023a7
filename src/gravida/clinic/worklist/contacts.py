"""Ringing a woman, and recording what came of it."""

from datetime import date, datetime

from django.db import transaction
from django.db.models import Min

from gravida.clinic.models import Contact, LogEntry, Pregnancy, User
from gravida.clinic.models.contacts import COMMENT, OUTCOMES
from gravida.clinical.pregnancies import REVIEWED
from gravida.monitoring import wording


@transaction.atomic
def start_ringing(key: int, user: User, now: datetime, take_over: bool = False) -> User:
    """Whoever is now ringing her."""
    (pregnancy,) = Pregnancy.locked(key)
    if (other := pregnancy.ringer(now)) and other != user and not take_over:
        return other
    Pregnancy.objects.filter(pk=key).update(ringing_by=user, ringing_since=now)
    LogEntry.write(user, "began ringing", pregnancy.number)
    return user


def stop_ringing(key: int, user: User) -> None:
    Pregnancy.objects.filter(pk=key, ringing_by=user).update(ringing_by=None, ringing_since=None)


@transaction.atomic
def record(
    key: int,
    user: User,
    now: datetime,
    seen: datetime,
    outcome: str,
    note: str = "",
    next_review: date | None = None,
) -> Contact:
    """`seen` is her stamp when the page was made. Whatever has arrived since stays new."""
    (pregnancy,) = Pregnancy.locked(key)
    arrivals = (
        rows.filter(arrived__gt=seen).aggregate(at=Min("arrived"))["at"]
        for rows in (pregnancy.readings, pregnancy.unread)
    )
    covers = min(filter(None, arrivals), default=None) or pregnancy.next_stamp(now)
    is_review = outcome in REVIEWED
    contact = pregnancy.contacts.create(
        by=user,
        at=now,
        entered=now,
        covers=covers,
        outcome=outcome,
        note=note,
        next_review=next_review if is_review else None,
        changed_treatment=is_review and pregnancy.prescriptions.filter(since=now.date()).exists(),
    )
    pregnancy.changed()
    if outcome != COMMENT:
        stop_ringing(key, user)
    LogEntry.write(user, "recorded a contact", pregnancy.number, OUTCOMES[outcome])
    return contact


@transaction.atomic
def undo(contact: Contact, user: User, now: datetime) -> None:
    """It stays on her page, struck out."""
    (pregnancy,) = Pregnancy.locked(contact.pregnancy_id)
    if Contact.objects.filter(pk=contact.pk, undone_at=None).update(undone_at=now):
        pregnancy.changed()
        LogEntry.write(
            user,
            "undid a contact",
            pregnancy.number,
            f"{OUTCOMES[contact.outcome]}, {wording.moment(contact.at)}",
        )
