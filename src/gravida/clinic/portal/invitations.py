"""Invitations: a short code that joins one phone, together with her date of birth."""

import re
import secrets
from datetime import date, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.crypto import salted_hmac

from gravida.clinic.ledger import writing
from gravida.clinic.messaging import outbox
from gravida.clinic.models import Clinic, Invitation, LogEntry, Notification, Pregnancy
from gravida.clinic.portal import identity, phones
from gravida.errors import InputError

LASTS, MOST_TRIES = timedelta(days=3), 5
# Crockford's base 32, which has no two characters that look alike. Twelve of them make 60 bits.
_ALPHABET, _LENGTH = "0123456789ABCDEFGHJKMNPQRSTVWXYZ", 12
_MISREAD = str.maketrans("OIL", "011")


class NotJoinedError(Exception):
    """A phone could not join. `code` is `wrong_date`, or `no_invitation` for any other cause."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


def obstacle(pregnancy: Pregnancy, clinic: Clinic) -> str:
    """Return why she cannot be invited, in words for staff, or nothing if she can."""
    if not identity.is_reachable(pregnancy):
        return "Nobody can be invited to this record."
    if identity.has_later_pregnancy(pregnancy):
        return "Invite her from the page of her latest pregnancy."
    if not clinic.can_invite:
        return "An administrator must first give the numbers for her to ring, in Settings."
    if not pregnancy.woman.date_of_birth:
        return "Add her date of birth first: she needs it to join."
    return ""


@transaction.atomic
def invite(pregnancy: Pregnancy, clinic: Clinic, who: object) -> str:
    """Make an invitation in place of any that is open. Return its code, which is not kept."""
    if why := obstacle(pregnancy, clinic):
        raise InputError(why)
    now, code = clinic.now(), "".join(secrets.choice(_ALPHABET) for _ in range(_LENGTH))
    _open(now).filter(pregnancy_key=pregnancy.pk).update(expires=now)
    Invitation.objects.create(
        pregnancy_key=pregnancy.pk,
        identity=identity.of(pregnancy.woman),
        digest=_digest(code),
        made=now,
        by=str(who)[:150],
        expires=now + LASTS,
    )
    LogEntry.write(who, "invited her phone", pregnancy.number)
    return code


@transaction.atomic
def cancel(pregnancy: Pregnancy, clinic: Clinic, who: object) -> None:
    """End her open invitation, if she has one, and any that is still to be sent."""
    outbox.withdraw(pregnancy.pk, Notification.Kind.INVITATION)
    now = clinic.now()
    if _open(now).filter(pregnancy_key=pregnancy.pk).update(expires=now):
        LogEntry.write(who, "cancelled her invitation", pregnancy.number)


def link(code: str, origin: str = "") -> str:
    """Return the address at which she joins: under her pages' own address, or else `origin`."""
    return f"{(settings.PORTAL_URL or origin).rstrip('/')}/me/j/{code}"


def is_open(code: str, clinic: Clinic) -> bool:
    """Return whether a code can still be used. Asking does not use it up."""
    return _open(clinic.now()).filter(digest=_digest(code)).exists()


def accept(code: str, date_of_birth: date, clinic: Clinic, user_agent: str = "") -> str:
    """Join a phone, and return the token for its cookie. Raise NotJoinedError if it cannot."""
    # Before the lock, so that a guess never makes anyone wait.
    if not is_open(code, clinic):
        raise NotJoinedError("no_invitation")
    with writing.locked():
        same = _open(clinic.now()).filter(digest=_digest(code))
        invitation = same.first()
        pregnancy = invitation and identity.pregnancy_with(invitation.pregnancy_key)
        if not invitation or not pregnancy or invitation.identity != identity.of(pregnancy.woman):
            raise NotJoinedError("no_invitation")
        if date_of_birth == pregnancy.woman.date_of_birth:
            same.update(used=clinic.now())
            return phones.add(pregnancy, user_agent)[1]
        same.update(tries=F("tries") + 1)
        LogEntry.write("an invited phone", "gave a wrong date of birth", pregnancy.number)
    raise NotJoinedError("wrong_date" if invitation.tries + 1 < MOST_TRIES else "no_invitation")


def _open(now: datetime) -> QuerySet[Invitation]:
    return Invitation.objects.filter(used=None, expires__gt=now, tries__lt=MOST_TRIES)


def _digest(code: str) -> str:
    """Return a keyed digest of a code however it was typed: it is too short for a plain one."""
    plain = re.sub(r"[^0-9A-Z]", "", code.upper()).translate(_MISREAD)
    return salted_hmac("invitation", plain, algorithm="sha256").hexdigest()
