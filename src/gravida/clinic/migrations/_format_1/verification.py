"""Checking that the new ledger gives the records that a format 1 database held."""

from collections.abc import Iterator
from typing import Any

from gravida.clinic.migrations._format_1.ledger import PINS, Ledger
from gravida.clinical.pregnancies import Ceiling
from gravida.errors import InputError
from gravida.records.fold import fold
from gravida.records.record import PregnancyRecord


def verify(ledger: Ledger) -> None:
    """Raise InputError unless the fold gives every record as format 1 held it."""
    standing = [e for e in ledger.entries if not ledger.submissions[e.origin.sequence].voided_at]
    folded = {p.key: (woman, p) for woman in fold(standing).women for p in woman.pregnancies}
    for key, old in ledger.old.items():
        woman, new = folded.get(key, (None, None))
        differing = (
            list(_differences(ledger, old, woman.details, new)) if woman and new else ["pregnancy"]
        )
        if differing:
            raise InputError(
                f"The upgrade would alter the record of {old.woman.hospital_number} "
                f"({', '.join(differing)}), so nothing was changed. Go on with the Gravida "
                "that you had, and report this."
            )


def _differences(
    ledger: Ledger, old: Any, hers: dict[str, Any], new: PregnancyRecord
) -> Iterator[str]:
    held, given = ledger.details(old), hers | new.details
    standing = [visit for visit in ledger.visits[old.pk] if ledger.stands(visit)]
    # Format 1 could keep a caseload's age or BMI beside a booking's, which its scores used.
    booked = {name for visit in standing if visit.stage == "booking" for name in visit.values}
    if plan := given.get("ceiling"):
        given["ceiling"] = Ceiling(plan.limit, plan.until)
    yield from (name for name in held.keys() - booked if held[name] != given.get(name))
    contacts = [contact for contact in ledger.contacts[old.pk] if not contact.undone_at]
    doses = {(p.treatment, p.dose, p.stated_since) for p in new.prescriptions}
    pairs = {
        "diagnosis": (not old.awaiting_diagnosis or bool(old.diagnosed_on), new.has_gdm),
        "ending": (old.ended_on, new.ended_on),
        "treatment": (old.treatment, new.prescriptions[-1].treatment if old.treatment else ""),
        "prescriptions": (
            {(p.treatment, p.dose, p.since) for p in ledger.prescriptions[old.pk]} <= doses,
            True,
        ),
        "pins": (
            {PINS[pin] for pin in old.pinned.split("; ") if pin in PINS} <= {*new.pins},
            True,
        ),
        "visits": (
            sorted((v.stage, v.result) for v in standing),
            sorted((v.stage, v.result) for v in new.visits),
        ),
        "contacts": (
            sorted((c.at, c.note) for c in contacts),
            sorted((c.at, c.note) for c in new.contacts),
        ),
    }
    yield from (name for name, (before, after) in pairs.items() if before != after)
