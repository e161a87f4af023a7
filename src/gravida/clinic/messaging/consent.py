"""Her consent to texts and e-mail. It is in the ledger, whether she or staff recorded it."""

from gravida.clinic.models import Pregnancy
from gravida.records import facts


def stated(record: Pregnancy, texts: bool, email: bool) -> list[facts.Fact]:
    """Return the facts that record her answers, which are none if her record has them already."""
    said: facts.Details = {}
    if texts is not record.woman.agrees_to_texts:
        said["agrees_to_texts"] = texts
    if email is not record.woman.agrees_to_email:
        said["agrees_to_email"] = email
    return [facts.Edited(said, about=record.anchor)] if said else []
