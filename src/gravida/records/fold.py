"""The fold: from the ledger's standing entries to every woman's record."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gravida.records import assembly, diagnosis, from_files, from_people, identity
from gravida.records.belonging import Misfit
from gravida.records.drafts import Draft
from gravida.records.entries import Entry
from gravida.records.facts import CaseloadRow, Fact
from gravida.records.filing import Filing
from gravida.records.inbox import Inbox, Waiting
from gravida.records.precedence import HeldBack
from gravida.records.record import WomanRecord

# Far above any entry's id.
SPARE_KEYS = 2**40


@dataclass(frozen=True)
class Folded:
    """Women's records, and what became of the entries that are not in them.

    `misfits` and `pregnancy_of` are by an entry's id.
    """

    women: list[WomanRecord]
    waiting: list[Waiting]
    held_back: list[HeldBack]
    misfits: dict[int, Misfit]
    pregnancy_of: dict[int, int]


def fold(entries: Sequence[Entry]) -> Folded:
    """Return the records that these entries make.

    They are in sequence, and with any entry come all that could be about the same woman. The result
    depends on nothing else: an entry carries the day and the criteria that were in force.
    """
    inbox = Inbox(entries)
    patients, nobodys = identity.patients(entries, inbox)
    filings = [_filed(patient, inbox) for patient in patients]
    visits = [assembly.file_tests(filing) for filing in filings]
    diagnosis.judge(filed for hers in visits for filed in hers)
    _give_keys(draft for filing in filings for draft in filing.drafts)
    return Folded(
        [
            assembly.woman_record(filing, hers)
            for filing, hers in zip(filings, visits, strict=True)
            if filing.drafts
        ],
        list(inbox.waiting.values()),
        [held for filing in filings for held in filing.held_back],
        {entry.id: Misfit.NO_WOMAN for entry in nobodys}
        | {id_: why for filing in filings for id_, why in filing.misfits.items()},
        {id_: draft.key for filing in filings for id_, draft in filing.filed.items()},
    )


def _filed(patient: identity.Patient, inbox: Inbox) -> Filing:
    filing = Filing(patient, inbox)
    for entry in patient.entries:
        (from_people if entry.is_persons else from_files).file(filing, entry)
        if entry.joined and (draft := filing.filed.get(entry.id)) and _says_gdm(entry.fact):
            draft.vouched_at = max(draft.vouched_at, entry.position)
    from_files.retry_misfits(filing)
    assembly.close_earlier(filing)
    return filing


def _says_gdm(fact: Fact) -> bool:
    return isinstance(fact, CaseloadRow) or identity.details_of(fact).get("has_gdm", False)


def _give_keys(drafts: Iterable[Draft]) -> None:
    """Give each pregnancy the key that it has had before, or else its first entry's id."""
    used = set()
    for draft in sorted(drafts, key=lambda draft: draft.opened.id):
        key = draft.opened.pregnancy or draft.opened.id
        key = draft.opened.id if key in used else key
        draft.key = key + SPARE_KEYS if key in used else key
        used.add(draft.key)
