"""The caseload as a spreadsheet: first what would change, and then all of it or none."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Max, Q

from gravida.clinic import register
from gravida.clinic.models import (
    Clinic,
    Contact,
    Ending,
    Import,
    LogEntry,
    Pregnancy,
)
from gravida.clinic.models.women import SAME_IN_RULES
from gravida.clinical import pregnancies as rules
from gravida.clinical.gestation import TERM_DAYS
from gravida.clinical.inputs import ID, YES, InputSpec
from gravida.errors import InputError
from gravida.intake import pregnancy_columns
from gravida.intake.columns import quoted
from gravida.intake.options import ReadOptions
from gravida.intake.pregnancies import TableOfPregnancies, read_pregnancies
from gravida.intake.tables import Source, open_table
from gravida.intake.values import read_choices
from gravida.monitoring.reviews import review_in_table
from gravida.monitoring.wording import counted
from gravida.questions.visits import LOSS, UNREAD

_MORE_COLUMNS = (
    InputSpec("team", ("midwifery team",)),
    InputSpec("interpreter", ("interpreter language", "needs interpreter", "interpreter needed")),
)
_LONGEST = {"name": 200, "phone": 100, "interpreter": 60, "team": 60, "pinned": 200}
_QUIETENING = ("ended_on", "ending", "ceiling", "ceiling_until", "inpatient_until", "next_review")
# Due dates further apart than this are two pregnancies'.
_SAME_PREGNANCY = timedelta(days=150)


@dataclass(frozen=True)
class Sheet:
    """`more` has, by id, the columns that only the clinic keeps."""

    table: TableOfPregnancies
    more: Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Change:
    """`fields` are before and after. `pregnancy` is None for one that would be added."""

    row: rules.Pregnancy
    pregnancy: Pregnancy | None
    fields: Mapping[str, tuple[Any, Any]]
    is_new_review: bool

    @property
    def is_news(self) -> bool:
        return bool(self.fields) or self.is_new_review or self.pregnancy is None


def read_sheet(source: Source, options: ReadOptions, today: date) -> Sheet:
    table = open_table(source, pregnancy_columns.LAYOUT, options)
    own = {
        spec.name: column for spec in _MORE_COLUMNS if (column := table.column(spec)) is not None
    }
    endings = table.all_named(LOSS)
    rest = tuple(c for c in table.columns if c not in (*own.values(), *endings))
    found, ids = read_pregnancies(replace(table, columns=rest), options, today), table.column(ID)
    assert ids is not None
    says_no = ("", "no", "n", "none", "false", "0", "-")
    more = {
        ids[i].casefold(): {
            name: column[i] for name, column in own.items() if column[i].casefold() not in says_no
        }
        for i in range(len(table))
        if not table.shifted[i]
    }
    for column in endings:
        for i in np.flatnonzero(
            read_choices(column, LOSS, ()).given == list(LOSS.choices).index(YES)
        ):
            more.setdefault(ids[i].casefold(), {})["ending"] = Ending.LOSS.value
    return Sheet(found, more)


def plan(sheet: Sheet) -> list[Change]:
    """An empty cell changes nothing, and an ended pregnancy is never opened again."""
    return [change for change in _for_each_row(sheet) if change.is_news]


def _for_each_row(sheet: Sheet) -> list[Change]:
    known, changes = register.pregnancies_of([row.id for row in sheet.table.pregnancies]), []
    today = Clinic.objects.get().now().date()
    stands = Q(undone_at=None)
    was_undone_by_hand = Q(source__isnull=False, source__undone_at=None)
    reviewed = set(
        Contact.objects.filter(stands | was_undone_by_hand, pregnancy__ended_on=None).values_list(
            "pregnancy", "at__date"
        )
    )
    for row in sheet.table.pregnancies:
        pregnancy = _meant(row, register.latest_first(known.get(row.id, [])))
        wanted = _fields(row, pregnancy, today) | dict(sheet.more.get(row.id.casefold(), {}))
        has_ended = bool(pregnancy and pregnancy.ended_on)
        if pregnancy and has_ended:
            wanted = _after_the_end(wanted, pregnancy)
        elif not row.ended_on:
            wanted.pop("ending", None)
        wanted = {
            name: value[: _LONGEST[name]] if name in _LONGEST else value
            for name, value in wanted.items()
        }
        fields = {
            name: (register.value_of(pregnancy, name), value)
            for name, value in wanted.items()
            if register.value_of(pregnancy, name) != value
        }
        is_new_review = (
            bool(row.last_review)
            and not has_ended
            and (pregnancy and pregnancy.pk, row.last_review) not in reviewed
        )
        changes.append(Change(row, pregnancy, fields, is_new_review))
    return changes


def _meant(row: rules.Pregnancy, own: Sequence[Pregnancy]) -> Pregnancy | None:
    def may_be(pregnancy: Pregnancy) -> bool:
        if not _overlap(row, pregnancy):
            return False
        hers, rows = pregnancy.due_date or pregnancy.ended_on, row.due_date or row.ended_on
        if rows and not hers:
            latest = pregnancy.readings.aggregate(at=Max("time"))["at"]
            active = latest.date() if latest else pregnancy.diagnosed_on
            return not active or active - rows < _SAME_PREGNANCY
        return not (hers and rows) or abs(hers - rows) < _SAME_PREGNANCY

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
        conceived = row.due_date - timedelta(TERM_DAYS) if row.due_date else date.min
        return max(row.diagnosed_on or date.min, conceived) <= held.ended_on
    if not row.ended_on:
        return True
    since = held.visits.filter(withdrawn=None, day__gt=row.ended_on).exclude(result=UNREAD)
    return (held.diagnosed_on or date.min) <= row.ended_on and not since.exists()


def _after_the_end(wanted: dict[str, Any], held: Pregnancy) -> dict[str, Any]:
    """Only what her follow-up turns on: that she had GDM, or a loss."""
    names = [
        "awaiting_diagnosis",
        "diagnosed_on",
        "treatment",
        "treatment_since",
    ] * held.awaiting_diagnosis
    names += ["ending"] * (wanted.get("ending") == Ending.LOSS)
    return {name: wanted[name] for name in names if name in wanted}


def _fields(row: rules.Pregnancy, held: Pregnancy | None, today: date) -> dict[str, Any]:
    fields = {name: getattr(row, name) for name in (*SAME_IN_RULES, "name", "phone", "pinned")}
    if held and held.awaiting_diagnosis:
        fields["awaiting_diagnosis"] = False
    fields["ending"] = Ending.UNRECORDED.value if row.ended_on else None
    if row.own_targets:
        limits = {name: list(astuple(limit)) for name, limit in row.own_targets.items()}
        fields["own_targets"] = (held.own_targets if held else {}) | limits
    if row.ceiling:
        fields |= {"ceiling": list(astuple(row.ceiling.limit)), "ceiling_until": row.ceiling.until}
        is_renewed = held and (held.ceiling_until or date.min) < today <= row.ceiling.until
        if held and (is_renewed or held.ceiling != fields["ceiling"]):
            fields["ceiling_since"] = today
    if row.treatment and _is_news(row.treatment, row.treatment_since, held):
        return {n: v for n, v in fields.items() if v is not None} | {
            "treatment": row.treatment.value,
            "treatment_since": row.treatment_since,
        }
    return {name: value for name, value in fields.items() if value is not None}


def _is_news(treatment: rules.Treatment, since: date | None, held: Pregnancy | None) -> bool:
    """An old spreadsheet must not take her off insulin."""
    if held is None or not held.treatment:
        return True
    order = list(rules.Treatment)
    is_stronger = order.index(treatment) > order.index(rules.Treatment(held.treatment))
    if is_stronger or since is None:
        return is_stronger
    latest = held.prescriptions.last()
    return since > max(held.treatment_since or date.min, latest.since if latest else date.min)


def summary(changes: Sequence[Change], sheet: Sheet) -> str:
    added = sum(change.pregnancy is None for change in changes)
    return (
        f"{added:,} added, {len(changes) - added:,} changed, "
        f"{counted(len(sheet.table.problems), 'problem')}"
    )


@transaction.atomic
def commit(sheet: Sheet, name: str, who: object) -> Import | None:
    now, rows = Clinic.objects.select_for_update().get().now(), _for_each_row(sheet)
    if not (changes := [change for change in rows if change.is_news]):
        return None
    done = Import.objects.create(
        name=name[:255], by=str(who), at=now, summary=summary(changes, sheet)
    )
    pregnancies = {change.row.id: _apply(change, done, who) for change in changes}
    for change in rows:
        pregnancy = pregnancies.get(change.row.id, change.pregnancy)
        assert pregnancy is not None
        for name in _vouched_for(change.row, sheet, pregnancy, now.date()):
            done.held_fields.setdefault(name, []).append(pregnancy.pk)
    register.keep_problems(
        [p for p in sheet.table.problems if p.id is None or p.id in pregnancies], pregnancies, done
    )
    done.save()
    LogEntry.write(who, "imported the caseload", detail=f"Import {done.pk}: {done.summary}")
    return done


def _vouched_for(row: rules.Pregnancy, sheet: Sheet, held: Pregnancy, today: date) -> list[str]:
    """What undoing an earlier import must leave. Whatever quietens her alerts may always go."""
    said = _fields(row, None, today) | {"awaiting_diagnosis": False}
    said |= sheet.more.get(row.id.casefold(), {})
    return [n for n in said if n not in _QUIETENING and register.value_of(held, n) == said[n]]


def _apply(change: Change, done: Import, who: object) -> Pregnancy:
    row = change.row
    (pregnancy,) = (
        Pregnancy.locked(change.pregnancy.pk)
        if change.pregnancy
        else [register.add_by_number(row.id, done, ended_on=row.ended_on)]
    )
    stored = register.update(pregnancy, {n: after for n, (_, after) in change.fields.items()})
    made = {"pregnancy": pregnancy.pk, "fields": stored}
    if (
        row.treatment
        and row.treatment_since
        and change.fields.keys() & {"treatment", "treatment_since"}
    ):
        made["prescription"] = pregnancy.prescriptions.create(
            treatment=row.treatment, since=row.treatment_since
        ).pk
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
    done.changes.append(made)
    pregnancy.next_stamp(done.at)
    pregnancy.woman.save()
    pregnancy.changed()
    if change.pregnancy is None:
        register.claim_readings(pregnancy, done.at)
    LogEntry.write(
        who,
        "changed by import",
        pregnancy.number,
        "; ".join(f"{n}: {a} to {b}" for n, (a, b) in stored.items()),
    )
    return pregnancy
