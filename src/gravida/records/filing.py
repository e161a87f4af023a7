"""One woman's entries, filed in order under her pregnancies."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from gravida.clinical.inputs import NO, YES
from gravida.clinical.pregnancies import Outcome, Pin
from gravida.questions.visits import Stage
from gravida.records import belonging, ending, facts
from gravida.records.belonging import Misfit
from gravida.records.drafts import Draft
from gravida.records.entries import Entry
from gravida.records.facts import WOMANS_FIELDS, Answer, Doubt, Ending, Query
from gravida.records.identity import Patient
from gravida.records.inbox import Inbox
from gravida.records.precedence import Fields, HeldBack, Why
from gravida.records.visits import Visits

_WOMANS = frozenset(WOMANS_FIELDS)
# Every position from a format 1 database is below this, and every later one above.
_UPGRADE = 0


class Filing:
    """Everything that has been said of one woman. `filed` has each entry's pregnancy, by its id."""

    def __init__(self, patient: Patient, inbox: Inbox) -> None:
        self.patient, self.inbox = patient, inbox
        self.fields, self.visits = Fields(), Visits()
        self.drafts: list[Draft] = []
        self.corrections: list[Entry] = []
        self.filed: dict[int, Draft] = {}
        self.held_back: list[HeldBack] = []
        self.misfits: dict[int, Misfit] = {}
        # The pregnancy of her last row in each caseload, whose unread cells follow it.
        self._rows_in: dict[int, Draft] = {}
        for entry in patient.entries:
            self._file(entry)
        self._retry_misfits()

    @property
    def hers(self) -> list[Draft]:
        return belonging.latest_first(self.drafts)

    def _file(self, entry: Entry) -> None:
        match fact := entry.fact:
            case facts.CaseloadRow():
                self._row(fact, entry)
            case facts.Baseline():
                self._baseline(fact, entry)
            case facts.PregnancyAdded():
                anchor = facts.Anchor(entry.id, fact.details.get("due_date"))
                still_open = [draft for draft in self.hers if not draft.ended_on]
                draft = belonging.of_anchor(anchor, still_open) or self._open(entry)
                self.filed[entry.id] = draft
                self._edit(facts.Edited(fact.details), entry, draft)
            case _ if fact.about:
                self._form(entry, self._anchored(fact.about, entry))
            case facts.VisitRecorded():
                self._visit(fact, entry)
            case facts.ReadingsSent() | facts.RowUnread():
                self._unanchored(entry)

    def _open(self, entry: Entry) -> Draft:
        self.drafts.append(Draft(entry))
        return self.drafts[-1]

    def _anchored(self, anchor: facts.Anchor, entry: Entry) -> Draft:
        """Return a form's pregnancy. If it has gone, open one: a person's entry is never lost."""
        draft = self.filed.get(anchor.key) or belonging.of_anchor(anchor, self.hers)
        if draft is None:
            draft = self._open(entry)
            if anchor.has_gdm:
                draft.fields.offer("has_gdm", True, entry)
        self.filed[anchor.key] = self.filed[entry.id] = draft
        return draft

    # What people say

    def _form(self, entry: Entry, draft: Draft) -> None:
        match fact := entry.fact:
            case facts.Edited():
                self._edit(fact, entry, draft)
            case facts.VisitRecorded() | facts.VisitWithdrawn():
                self._visit_by_hand(fact, entry, draft)
            case facts.Ended():
                self._end(fact.ending, fact.day, entry, draft)
            case facts.Prescribed():
                draft.prescriptions.prescribe(fact, entry)
            case facts.PrescriptionWithdrawn():
                draft.prescriptions.withdraw(fact, entry)
            case facts.Contacted() | facts.ReviewWithdrawn():
                _contact(fact, entry, draft)
            case facts.ReadingCorrected():
                self.corrections.append(entry)
            case facts.ReadingsSent() | facts.RowUnread():
                _deliver(entry, draft)

    def _fields(self, name: str, draft: Draft) -> Fields:
        return self.fields if name in _WOMANS else draft.fields

    def _edit(self, fact: facts.Edited, entry: Entry, draft: Draft) -> None:
        details: Mapping[str, Any] = fact.details
        replaced: Mapping[str, Any] = fact.replaced
        old = draft.fields.values.copy()
        for name, value in details.items():
            self._fields(name, draft).decide(name, value, entry, replaced.get(name))
        draft.date_changes(old, entry, fact.hours_from)
        if "has_gdm" in details:
            draft.decided_at = entry.position
        draft.cleared_at |= dict.fromkeys(fact.cleared_pins, entry.position)

    def _end(self, how: Ending | None, day: date | None, entry: Entry, draft: Draft) -> None:
        ending.decide(draft.fields, how, day, entry)
        birth = self.visits.only(Stage.BIRTH, draft)
        if birth and how not in (Ending.BIRTH, Ending.LOSS):
            birth.withdrawal = entry

    def _visit_by_hand(
        self, fact: facts.VisitRecorded | facts.VisitWithdrawn, entry: Entry, draft: Draft
    ) -> None:
        if isinstance(fact, facts.VisitWithdrawn):
            self.visits.withdraw(fact.visit, entry, draft)
            if fact.visit.stage is Stage.BIRTH:
                self._end(None, None, entry, draft)
        elif fact.carried:
            self.visits.carry(fact, entry, draft)
        else:
            self.visits.from_person(fact, entry, draft)
            if fact.stage is Stage.BIRTH:
                was = fact.corrects.values.get("loss") if fact.corrects else None
                said = fact.values.get("loss", NO if was == YES else None)
                is_loss = said == YES if said != was else draft.ending is Ending.LOSS or was == YES
                self._end(Ending.LOSS if is_loss else Ending.BIRTH, fact.day, entry, draft)
        self._note_booking(draft)

    def _note_booking(self, draft: Draft) -> None:
        booking = self.visits.only(Stage.BOOKING, draft)
        draft.booked_on = booking.latest.day if booking else None

    def _baseline(self, fact: facts.Baseline, entry: Entry) -> None:
        draft = self.filed[entry.id] = self._open(entry)
        draft.baseline, draft.ceiling_since = fact, fact.ceiling_since or date.min
        draft.cleared_at, draft.decided_at = dict.fromkeys(Pin, _UPGRADE), _UPGRADE
        draft.due_dates_in_files = {None, fact.details.get("due_date")}
        held: dict[str, Any] = {**fact.details, "ending": fact.ending, "ended_on": fact.ended_on}
        for name, value in held.items():
            self._fields(name, draft).offer(name, value, entry)
        for replaced in fact.overruled:
            for name, value in dict[str, Any](replaced).items():
                self._fields(name, draft).overrule(name, [value])
        draft.fields.overrule("ending", fact.overruled_endings)
        draft.fields.overrule("ended_on", fact.overruled_ends)

    # What files say

    def _row(self, row: facts.CaseloadRow, entry: Entry) -> None:
        draft = belonging.of_row(row, self.hers) or self._unmatched(row, entry)
        if draft is None:
            return
        self.filed[entry.id] = self._rows_in[entry.origin.sequence] = draft
        draft.due_dates_in_files.add(row.details.get("due_date"))
        if row.ended_on:
            how = Ending.LOSS if row.is_loss else Ending.UNRECORDED
            moves_day = self.visits.only(Stage.BIRTH, draft) is None
            self._offer_ending(how, row.ended_on, entry, draft, moves_day, row.taken)
        # To be in a caseload is to have GDM.
        self._offer({**row.details, "has_gdm": True}, entry, draft, row.taken)
        if row.treatment:
            today, is_taken = min(entry.day, draft.ended_on or date.max), "treatment" in row.taken
            prescriptions = draft.prescriptions
            if why := prescriptions.offer(
                row.treatment, row.treatment_since, entry, today, is_taken
            ):
                self.held_back.append(
                    HeldBack(entry, "treatment", row.treatment, prescriptions.present, why)
                )
        if (day := row.last_review) and day not in draft.review_days:
            planned = row.details.get("next_review")
            planned = planned if planned and planned > day else None
            _contact(
                facts.Contacted(Outcome.CONVERSATION, next_review=planned, day=day), entry, draft
            )

    def _offer(
        self, details: dict[str, Any], entry: Entry, draft: Draft, taken: tuple[str, ...]
    ) -> None:
        hers = {name: details.pop(name) for name in WOMANS_FIELDS if name in details}
        if len(self.drafts) > 1 and draft is not self.hers[0]:
            # The row of an earlier pregnancy has the name and phone that she had then.
            hers = {name: value for name, value in hers.items() if name not in self.fields.values}
        old = draft.fields.values.copy()
        if "team" in details and details["team"].casefold() == (old.get("team") or "").casefold():
            details["team"] = old["team"]
        for fields, offered in ((self.fields, hers), (draft.fields, details)):
            for name in fields.offer_all(offered, entry, taken):
                kept = fields.values.get(name)
                self.held_back.append(HeldBack(entry, name, offered[name], kept, Why.CORRECTED))
        draft.date_changes(old, entry)

    def _offer_ending(
        self,
        how: Ending,
        day: date,
        entry: Entry,
        draft: Draft,
        moves_day: bool,
        taken: tuple[str, ...],
    ) -> None:
        if why := ending.offer(draft.fields, how, day, entry, moves_day, "ending" in taken):
            kept = (draft.ending, draft.ended_on) if draft.ending else None
            self.held_back.append(HeldBack(entry, "ending", (how, day), kept, why))

    def _unmatched(self, row: facts.CaseloadRow, entry: Entry) -> Draft | None:
        """Open a pregnancy for a row that describes none on record, unless a person must say."""
        due, hers = row.details.get("due_date"), self.hers
        if row.ended_on or not hers or hers[0].ended_on:
            return self._open_from_file(entry, due, row.taken)
        if (answer := self._ask(Doubt.OTHER_DUE_DATE, due, entry)) is None:
            return None
        return hers[0] if answer is Answer.HERS else self._open(entry)

    def _open_from_file(
        self, entry: Entry, due: date | None, taken: tuple[str, ...] = ()
    ) -> Draft | None:
        """Open a pregnancy, unless it may be one that a person has ended as entered in error."""
        for draft in self.drafts:
            if draft.ending is not Ending.ERROR or belonging.are_far_apart(due, draft.due_date):
                continue
            if "pregnancy" in taken:
                break
            is_row = isinstance(entry.fact, facts.CaseloadRow | facts.VisitRecorded)
            if is_row and due in draft.due_dates_in_files:
                self.held_back.append(HeldBack(entry, "pregnancy", due, None, Why.ENTERED_IN_ERROR))
                return None
            if not self._ask(Doubt.ENTERED_IN_ERROR, draft.ended_on, entry):
                return None
        return self._open(entry)

    def _ask(self, doubt: Doubt, day: date | None, entry: Entry) -> Answer | None:
        query = Query(entry.number.casefold(), doubt, day.isoformat() if day else "")
        asked = self.inbox.ask(query, entry, [self.patient.number])
        return asked[1].answer if asked else None

    def _unanchored(self, entry: Entry) -> None:
        """File readings, or an unread row, under her latest pregnancy or the row's own."""
        draft = self._rows_in.get(entry.origin.sequence) or next(iter(self.hers), None)
        if draft is None and (draft := self._open_from_file(entry, None)):
            draft.fields.offer("has_gdm", True, entry)
        if draft:
            self.filed[entry.id] = draft
            _deliver(entry, draft)

    def _visit(self, fact: facts.VisitRecorded, entry: Entry, is_retry: bool = False) -> None:
        if not fact.stage.happens_once:
            self.held_back += self.visits.from_file(fact, entry, None)
            return
        assert fact.day is not None
        hers = self.hers
        fitting = belonging.of_visit(fact.stage, fact.day, hers)
        # Only a due date can show that a birth which came first is this pregnancy's.
        draft = next((draft for draft in fitting if draft.due_date or not is_retry), None)
        is_after_all = all((draft.ended_on or date.max) < fact.day for draft in hers)
        if draft is None and fact.stage is Stage.BOOKING and is_after_all:
            self.misfits.pop(entry.id, None)
            draft = self._open_from_file(entry, fact.details.get("due_date"), fact.taken)
            if draft is None:
                return
        if draft is None:
            why = belonging.misfit(hers[0], fact.stage, fact.day) if hers else None
            self.misfits[entry.id] = why or Misfit.NO_WOMAN
        elif why := self._objection(fact, entry, draft):
            self.misfits[entry.id] = why
        else:
            self.misfits.pop(entry.id, None)
            self.filed[entry.id] = draft
            (self._birth if fact.stage is Stage.BIRTH else self._booking)(fact, entry, draft)

    def _objection(self, fact: facts.VisitRecorded, entry: Entry, draft: Draft) -> Misfit | None:
        """Return why her other visits rule out a booking or birth, if they do."""
        held = self.visits.only(fact.stage, draft)
        if held and held.last_in == entry.origin.sequence and held.differs_from(fact):
            return Misfit.ANOTHER_IN_FILE
        if fact.stage is Stage.BIRTH and fact.day and not draft.ended_on:
            for test in self.visits.standing(Stage.TOLERANCE_TEST):
                day = test.latest.day
                is_hers = not belonging.misfit(draft, Stage.TOLERANCE_TEST, day)
                if is_hers and day > fact.day and not test.latest.is_undated:
                    return Misfit.WENT_ON_AFTER
        return None

    def _birth(self, fact: facts.VisitRecorded, entry: Entry, draft: Draft) -> None:
        assert fact.day is not None
        how = Ending.LOSS if fact.values.get("loss") == YES else Ending.BIRTH
        self._offer_ending(how, fact.day, entry, draft, True, fact.taken)
        if draft.ending is Ending.LOSS and fact.values.get("loss") == NO:
            kept = draft.ending, draft.ended_on
            self.held_back.append(HeldBack(entry, "ending", (how, fact.day), kept, Why.LOSS_STANDS))
        if draft.ending:
            held_back = self.visits.from_file(fact, entry, draft)
            # The ending has the last word on a birth's day and outcome, and has been named.
            self.held_back += [held for held in held_back if held.field not in ("day", "loss")]

    def _booking(self, fact: facts.VisitRecorded, entry: Entry, draft: Draft) -> None:
        """Record a booking. It fills in what her record lacks, and corrects an earlier booking."""
        self.held_back += self.visits.from_file(fact, entry, draft)
        self._note_booking(draft)
        draft.due_dates_in_files.add(fact.details.get("due_date"))
        offered = {}
        for name, value in fact.details.items():
            fields = self._fields(name, draft)
            source, old = fields.sources.get(name), fields.values.get(name)
            is_bookings = source is None or isinstance(source.fact, facts.VisitRecorded)
            if is_bookings or old in (None, value) or name in fact.taken:
                offered[name] = value
            else:
                self.held_back.append(HeldBack(entry, name, value, old, Why.RECORD_HAS_ANOTHER))
        self._offer(offered, entry, draft, fact.taken)

    def _retry_misfits(self) -> None:
        """File the bookings and births that came before the pregnancy or dates that they need."""
        for entry in self.patient.entries if self.misfits else ():
            is_misfit = self.misfits.get(entry.id, Misfit.ANOTHER_IN_FILE) != Misfit.ANOTHER_IN_FILE
            if is_misfit and isinstance(entry.fact, facts.VisitRecorded):
                self._visit(entry.fact, entry, is_retry=True)


def _contact(fact: facts.Contacted | facts.ReviewWithdrawn, entry: Entry, draft: Draft) -> None:
    if isinstance(fact, facts.ReviewWithdrawn):
        draft.contacts = [pair for pair in draft.contacts if pair[1].day != fact.day]
    else:
        draft.contacts.append((entry, fact))
    draft.review_days.add(fact.day or entry.origin.at.date())


def _deliver(entry: Entry, draft: Draft) -> None:
    if isinstance(entry.fact, facts.ReadingsSent):
        draft.sent.append(entry)
        if last := entry.fact.last:
            draft.last_reading = max(last, draft.last_reading or last)
    else:
        draft.unread.append(entry)
