"""The caseload as a spreadsheet: first what would change, and then all of it or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from gravida.clinic import heeding, register
from gravida.clinic.imports.caseload_sheet import Row, Sheet
from gravida.clinic.models import Clinic, Contact, Import, LogEntry, Pregnancy, UnreadRow
from gravida.clinic.models.readings import packed
from gravida.clinical import pregnancies as rules
from gravida.clinical.gestation import began_after
from gravida.clinical.problems import Problem
from gravida.errors import InputError
from gravida.intake.tables.columns import quoted
from gravida.monitoring.reviews import review_in_table
from gravida.monitoring.wording import counted
from gravida.questions.visits import UNREAD


@dataclass(frozen=True)
class Change:
    """`fields` are before and after. `pregnancy` is None for one that would be added.

    Of the row's problems, `held_problems` has the keys of those that her record already shows.
    `overruled` names the fields in which it repeats a value that a person has replaced.
    """

    row: Row
    pregnancy: Pregnancy | None
    fields: Mapping[str, tuple[Any, Any]]
    is_new_review: bool
    fresh_problems: Sequence[Problem]
    held_problems: Sequence[int]
    overruled: Sequence[str]

    @property
    def is_news(self) -> bool:
        is_any = self.fields or self.is_new_review or self.fresh_problems
        return bool(is_any) or self.pregnancy is None


def plan(sheet: Sheet) -> list[Change]:
    """One for each row. An empty cell changes nothing, and an ended pregnancy never opens again."""
    known, changes = register.pregnancies_of([row.facts.id for row in sheet.rows]), []
    today = Clinic.objects.get().now().date()
    stands = Q(undone_at=None)
    was_undone_by_hand = Q(source__isnull=False, source__undone_at=None)
    reviewed = set(
        Contact.objects.filter(stands | was_undone_by_hand, pregnancy__ended_on=None).values_list(
            "pregnancy", "at__date"
        )
    )
    unread = UnreadRow.objects.filter(time=None).values_list("pregnancy", "cause", "pk")
    met = {(owner, cause): key for owner, cause, key in unread}
    free = {id_: register.latest_first(hers) for id_, hers in known.items()}
    for row in sheet.rows:
        facts, own = row.facts, free.get(row.facts.id, [])
        if pregnancy := _meant(facts, own):
            own.remove(pregnancy)
        key = pregnancy.pk if pregnancy else 0
        # The row of an earlier pregnancy has the name and phone that she had then.
        is_past = pregnancy is None and any(
            (facts.ended_on or date.max) < (p.ended_on or date.max) for p in own
        )
        said = heeding.said_by(row)
        wanted = heeding.heeded(said, pregnancy, today)
        fields = {
            name: (register.value_of(pregnancy, name), value)
            for name, value in register.differing(pregnancy, wanted).items()
            if not (is_past and name in register.HERS)
        }
        is_open = not (pregnancy and pregnancy.ended_on)
        is_new_review = (
            bool(facts.last_review) and is_open and (key, facts.last_review) not in reviewed
        )
        fresh = [problem for problem in row.problems if (key, problem.cause) not in met]
        held = [met[key, p.cause] for p in row.problems if p not in fresh]
        overruled = sorted(heeding.overruled(said, pregnancy)) if pregnancy else []
        changes.append(Change(row, pregnancy, fields, is_new_review, fresh, held, overruled))
    return changes


def _meant(row: rules.Pregnancy, own: Sequence[Pregnancy]) -> Pregnancy | None:
    def may_be(pregnancy: Pregnancy) -> bool:
        if not _overlap(row, pregnancy):
            return False
        hers, rows = pregnancy.due_date or pregnancy.ended_on, row.due_date or row.ended_on
        if rows and not hers:
            return not register.was_active_long_after(pregnancy, rows)
        return not (hers and rows) or abs(hers - rows) < register.SAME_PREGNANCY

    # A cumulative export keeps the rows of her earlier pregnancies.
    day = row.diagnosed_on or row.ended_on or date.max
    earlier = [p for p in reversed(own) if day <= (p.ended_on or date.min)]
    found = next(filter(may_be, [*earlier, *own]), None)
    if found is None and not row.ended_on and any(p.ended_on is None for p in own):
        raise InputError(
            f"The due date for {quoted(row.id)} is months from her record. Correct it, or "
            "end her earlier pregnancy first."
        )
    return found


def _overlap(row: rules.Pregnancy, held: Pregnancy) -> bool:
    """Neither began after the other had ended."""
    if held.ended_on:
        if not (row.due_date or row.diagnosed_on or row.ended_on):
            active = max(row.treatment_since or date.min, row.last_review or date.min)
            return active - held.ended_on < register.SAME_PREGNANCY
        is_later = row.due_date and began_after(row.due_date, held.ended_on)
        return not is_later and (row.diagnosed_on or date.min) <= held.ended_on
    if not row.ended_on:
        return True
    since = held.visits.filter(withdrawn=None, day__gt=row.ended_on).exclude(result=UNREAD)
    return (held.diagnosed_on or date.min) <= row.ended_on and not since.exists()


def summary(rows: Sequence[Change], sheet: Sheet) -> str:
    added = sum(change.pregnancy is None for change in rows)
    changed = sum(change.is_news for change in rows) - added
    overruled = sum(bool(change.overruled) for change in rows)
    kept = f"{overruled:,} with a correction that stays, " * bool(overruled)
    return f"{added:,} added, {changed:,} changed, {kept}{counted(len(sheet.problems), 'problem')}"


@transaction.atomic
def commit(sheet: Sheet, name: str, who: object) -> str:
    """Says what it did."""
    now, rows = Clinic.objects.select_for_update().get().now(), plan(sheet)
    is_news = any(change.is_news for change in rows)
    done = Import(name=name[:255], by=str(who), at=now, summary=summary(rows, sheet))
    if is_news:
        done.save()
    for change in rows:
        pregnancy = _apply(change, done, who) if change.is_news else change.pregnancy
        assert pregnancy is not None
        said = heeding.said_by(change.row)
        for field in heeding.vouched_for(said, pregnancy):
            done.held_fields.setdefault(field, []).append(pregnancy.pk)
        if waiting := heeding.passed_over(said, pregnancy):
            done.passed_over[str(pregnancy.pk)] = waiting
    done.held_problems = packed([key for change in rows for key in change.held_problems])
    if is_news or not done.is_repeat():
        done.save()
        register.keep_problems([p for p in sheet.problems if p.id is None], {}, done)
        LogEntry.write(who, "imported the caseload", detail=f"Import {done.pk}: {done.summary}")
    return done.summary


def _apply(change: Change, done: Import, who: object) -> Pregnancy:
    row = change.row.facts
    (pregnancy,) = (
        Pregnancy.locked(change.pregnancy.pk)
        if change.pregnancy
        else [register.add_by_number(row.id, done, ended_on=row.ended_on)]
    )
    stored = _change(pregnancy, {n: after for n, (_, after) in change.fields.items()}, done)
    if change.pregnancy is None and row.ended_on:
        stored["ended_on"] = register.as_json([None, row.ended_on])
    if change.is_new_review and row.last_review:
        (review,) = review_in_table(row, done.at.date())
        pregnancy.contacts.create(
            source=done,
            at=review.at,
            covers=review.at,
            entered=done.at,
            outcome=review.outcome,
            next_review=review.next_review,
            changed_treatment=review.changed_treatment,
        )
    pregnancy.next_stamp(done.at)
    pregnancy.woman.save()
    pregnancy.changed()
    register.keep_problems(change.fresh_problems, {row.id: pregnancy}, done)
    if change.pregnancy is None:
        register.claim_readings(pregnancy, done.at)
    LogEntry.write(
        who,
        "changed by import",
        pregnancy.number,
        "; ".join(f"{n}: {a} to {b}" for n, (a, b) in stored.items()),
    )
    return pregnancy


def _change(
    pregnancy: Pregnancy, wanted: Mapping[str, Any], source: Import
) -> dict[str, list[Any]]:
    """A treatment with a date is a prescription too. Gives the fields as the import keeps them."""
    stored = register.update(pregnancy, wanted)
    made: dict[str, Any] = {"pregnancy": pregnancy.pk, "fields": stored}
    if stored.keys() & register.TREATMENT and pregnancy.treatment_since:
        made["prescription"] = pregnancy.prescriptions.create(
            treatment=pregnancy.treatment, since=pregnancy.treatment_since
        ).pk
    source.changes.append(made)
    return stored


def heed_again(pregnancies: Sequence[Pregnancy], later: QuerySet[Import], today: date) -> None:
    """Once an import is undone, a treatment or a loss that it kept out may count."""
    by_key = {str(pregnancy.pk): pregnancy for pregnancy in pregnancies}
    for source in later.exclude(passed_over={}).iterator():
        count = len(source.changes)
        for key in by_key.keys() & source.passed_over:
            pregnancy = by_key[key]
            said = {n: register.from_json(n, value) for n, value in source.passed_over[key].items()}
            wanted = heeding.heeded(said, pregnancy, today)
            if register.differing(pregnancy, wanted):
                _change(pregnancy, wanted, source)
                pregnancy.changed()
        if len(source.changes) > count:
            source.save()
