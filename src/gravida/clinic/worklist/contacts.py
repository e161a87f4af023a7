"""Ringing a woman, and recording what came of it."""

from datetime import date, datetime

from gravida.clinic.ledger import writing
from gravida.clinic.models import Call, Channel, Fact, LogEntry, Pregnancy, User
from gravida.clinic.models.projections import COMMENT
from gravida.clinical.pregnancies import REVIEWED
from gravida.intake.parsers.ids import bare_id
from gravida.records.facts import Contacted, Seen

_ACTION = "recorded a contact"


def start_ringing(record: Pregnancy, user: User, now: datetime, take_over: bool = False) -> User:
    """Tell everyone that this user is ringing her, unless another is. Return whoever now is."""
    with writing.locked():
        if (other := Call.ringers(now).get(record.pk)) and other != user and not take_over:
            return other
        Call(pregnancy=record.pk, by=user, since=now).save()
        LogEntry.write(user, "began ringing", record.number)
    return user


def stop_ringing(key: int, user: User) -> None:
    """Tell everyone that this user is no longer ringing her."""
    Call.objects.filter(pregnancy=key, by=user).delete()


def record(
    pregnancy: Pregnancy,
    user: User,
    seen: Seen,
    outcome: str,
    note: str = "",
    next_review: date | None = None,
    once: str | None = None,
) -> None:
    """Record a contact. It covers only what was `seen`: whatever has come since stays new."""
    if outcome not in REVIEWED:
        seen, next_review = Seen(seen.position), None
    fact = Contacted(outcome, seen, note, next_review, about=pregnancy.anchor)
    proposal = writing.Proposal(Channel.FORM, _ACTION, [(pregnancy.number, fact)])
    writing.submit(proposal, user, once)
    if outcome != COMMENT:
        stop_ringing(pregnancy.pk, user)


def saved_by(user: User, pregnancy: Pregnancy) -> int:
    """Count the contacts that a user has recorded on one pregnancy, undone ones too."""
    hers = Fact.objects.filter(folder=bare_id(pregnancy.number), pregnancy=pregnancy.pk)
    return hers.filter(submission__user=user, submission__name=_ACTION).count()
