"""The simulated clinic's phones, messages and outbox."""

import uuid
from datetime import date, datetime, time, timedelta

import numpy as np
from django.db import transaction

from gravida.clinic.ledger import writing
from gravida.clinic.messaging import outbox
from gravida.clinic.models import Channel, Clinic, Notification, Phone, Pregnancy
from gravida.clinic.portal import phones
from gravida.records import facts

WHO = "the demo"
_SHARE_WITH_A_PHONE, _SHARE_WHO_AGREE = 0.7, 0.8
_USUAL_AGE, _DAYS_A_YEAR = 31, 365
_MESSAGE = (
    "Thank you for your readings. Please keep testing, and write here if you have a question."
)


def give_phones(seed: int) -> tuple[str, str] | None:
    """Join most women's phones. Return one woman's name, and the path that opens her phone."""
    rng, today = np.random.default_rng(seed), Clinic.objects.get().now().date()
    # No quiet hours, so that the outbox has something to show at any time of day.
    Clinic.objects.update(quiet_from=time.min, quiet_until=time.min)
    everyone = list(Pregnancy.objects.select_related("woman").order_by("pk"))
    in_care = [own for own in everyone if own.is_listed]
    shown = max(in_care, key=_has_most_to_show, default=None)
    details: list[tuple[Pregnancy, facts.Fact]] = []
    for own in everyone:
        agrees = own is shown or rng.random() < _SHARE_WHO_AGREE
        said: facts.Details = {"date_of_birth": _born(own, today, rng), "agrees_to_texts": agrees}
        details.append((own, facts.Edited(said, about=own.anchor)))
    _submit("recorded her consent", details)
    if shown is None:
        return None
    with transaction.atomic():
        for own in in_care:
            if own is not shown and rng.random() < _SHARE_WITH_A_PHONE:
                _join(own, today)
        token = _join(shown, today)
        message = facts.MessageSent(str(uuid.uuid4()), _MESSAGE, about=shown.anchor)
        _submit("sent her a message", [(shown, message)])
        outbox.notify(shown.pk, Notification.Kind.WAITING)
    return str(shown.woman), f"me/demo/{token}"


def _has_most_to_show(own: Pregnancy) -> tuple[bool, datetime]:
    return own.treatment == "insulin", own.last_reading or datetime.min


def _born(own: Pregnancy, today: date, rng: np.random.Generator) -> date:
    days = int(own.age or _USUAL_AGE) * _DAYS_A_YEAR + int(rng.integers(30, 330))
    return (own.diagnosed_on or today) - timedelta(days)


def _join(own: Pregnancy, today: date) -> str:
    """Join a phone as of her diagnosis, and return its token."""
    own.woman.refresh_from_db()
    phone, token = phones.add(own, "Android")
    joined = datetime.combine(own.diagnosed_on or today, time.min)
    Phone.objects.filter(pk=phone.pk).update(joined=joined, last_seen=own.last_reading or joined)
    return token


def _submit(action: str, said: list[tuple[Pregnancy, facts.Fact]]) -> None:
    numbered = [(own.number, fact) for own, fact in said]
    writing.submit(writing.Proposal(Channel.FORM, action, numbered), WHO)
