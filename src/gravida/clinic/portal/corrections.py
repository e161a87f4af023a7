"""Her corrections. A slip is taken back, but an entry that may be urgent stands until staff act.

Otherwise a low could be typed over before anyone had seen it.
"""

from dataclasses import replace
from uuid import UUID

from gravida.clinic.ledger import writing
from gravida.clinic.ledger.writing import Proposal
from gravida.clinic.models import Phone, PhoneEntry, Pregnancy
from gravida.clinic.portal import diary
from gravida.clinic.portal.sent import RefusedError, Sent
from gravida.clinical.remarks import Remark, RemarkKind

WITHDRAWN = "withdrawn"


def latest_version(entry_id: UUID | None, pregnancy: Pregnancy) -> PhoneEntry:
    """Return what one of her own entries has become, after any corrections to it."""
    hers = PhoneEntry.objects.filter(pregnancy_key=pregnancy.pk)
    named = hers.filter(entry_id=entry_id).first() if entry_id else None
    if named is None or named.fields.get("kind") not in diary.KINDS:
        raise RefusedError("unknown_entry")
    return hers.filter(first=named.first, refusal="").order_by("pk").last() or named


def applied(correction: Sent, earlier: PhoneEntry, is_withdrawn: bool) -> Sent:
    """Return the entry as corrected. It keeps its time, and every field that she did not send."""
    kind, changes = earlier.fields["kind"], dict(correction.fields)
    changes = diary.cleaned(changes | {"kind": kind}) if "value" in changes else changes
    fields = earlier.fields | changes | {"kind": kind, WITHDRAWN: is_withdrawn}
    return replace(correction, fields=fields, time=earlier.time, is_timed=True)


def replace_earlier(earlier: PhoneEntry, sent: Sent, phone: Phone) -> Proposal | None:
    """Take back the earlier version if that is safe. Return what is submitted in its place."""
    proposal = None if sent.fields[WITHDRAWN] else diary.proposal(sent)
    PhoneEntry.objects.filter(pk=earlier.pk).update(is_replaced=True)
    if earlier.refusal or earlier.fields.get(WITHDRAWN) or earlier.submission_id is None:
        return proposal
    if not diary.may_be_urgent(earlier.fields, earlier.time, sent.clinic.targets):
        writing.void(earlier.submission_id, phone)
        return proposal and replace(proposal, name="corrected an entry")
    was, now = diary.in_brief(earlier.fields), diary.in_brief(sent.fields)
    changed = f"She changed {was} to {now}" if proposal else f"She withdrew {was}"
    note = Remark(sent.time, True, RemarkKind.NOTE, f"{changed} on her phone. It still counts.")
    notes = [(sent.pregnancy.number, note)] if was != now or not proposal else []
    proposal = proposal or sent.proposal("")
    return replace(proposal, name="corrected an entry", remarks=[*proposal.remarks, *notes])
