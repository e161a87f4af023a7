"""The caseload as a spreadsheet: first what would change, and then all of it or none."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Q

from gravida.clinic import register
from gravida.clinic.caseload_sheets import Row, Sheet
from gravida.clinic.models import Clinic, Contact, Ending, Import, LogEntry, Pregnancy, UnreadRow
from gravida.clinic.models.readings import packed
from gravida.clinic.models.women import SAME_IN_RULES
from gravida.clinical import pregnancies as rules
from gravida.clinical.gestation import began_after
from gravida.clinical.problems import Problem
from gravida.errors import InputError
from gravida.intake.columns import quoted
from gravida.monitoring.reviews import review_in_table
from gravida.monitoring.wording import counted
from gravida.questions.visits import UNREAD

_LONGEST = {"name": 200, "phone": 100, "interpreter": 60, "team": 60, "pinned": 200}
_QUIETENING = ("ending", "ceiling", "ceiling_until", "inpatient_until", "next_review")
_ALWAYS_HEEDED = ("awaiting_diagnosis", "treatment", "treatment_since")
_TOGETHER = (register.ENDING, ("ceiling", "ceiling_until", "ceiling_since"))


@dataclass(frozen=True)
class Change:
    """`fields` are before and after. `pregnancy` is None for one that would be added.

    Of the row's problems, `held_problems` has the keys of those that her record already shows.
    """

    row: Row
    pregnancy: Pregnancy | None
    fields: Mapping[str, tuple[Any, Any]]
    is_new_review: bool
    fresh_problems: Sequence[Problem]
    held_problems: Sequence[int]

    @property
    def is_news(self) -> bool:
        is_any = self.fields or self.is_new_review or self.fresh_problems
        return bool(is_any) or self.pregnancy is None


def plan(sheet: Sheet) -> list[Change]:
    """An empty cell changes nothing, and an ended pregnancy is never opened again."""
    return [change for change in _for_each_row(sheet) if change.is_news]


def _for_each_row(sheet: Sheet) -> list[Change]:
    known, changes = register.pregnancies_of([row.facts.id for row in sheet.rows]), []
    today, given = Clinic.objects.get().now().date(), _last_given()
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
        fields = {
            name: (register.value_of(pregnancy, name), value)
            for name, value in _wanted(row, pregnancy, given[key], today).items()
            if register.value_of(pregnancy, name) != value
            and not (is_past and name in register.HERS)
        }
        is_open = not (pregnancy and pregnancy.ended_on)
        is_new_review = (
            bool(facts.last_review) and is_open and (key, facts.last_review) not in reviewed
        )
        fresh = [problem for problem in row.problems if (key, problem.cause) not in met]
        held = [met[key, p.cause] for p in row.problems if p not in fresh]
        changes.append(Change(row, pregnancy, fields, is_new_review, fresh, held))
    return changes


def _last_given() -> dict[int, dict[str, Any]]:
    """By pregnancy, the value that a caseload last put in each field."""
    given: dict[int, dict[str, Any]] = defaultdict(dict)
    caseloads = (
        Import.objects.filter(undone_at=None)
        .filter(held_fields__has_key="awaiting_diagnosis")
        .order_by("pk")
    )
    for changes in caseloads.values_list("changes", flat=True).iterator():
        for made in changes:
            given[made["pregnancy"]] |= {
                n: after for n, (_, after) in made.get("fields", {}).items()
            }
    return given


def _wanted(
    row: Row, held: Pregnancy | None, given: Mapping[str, Any], today: date
) -> dict[str, Any]:
    """What a person has corrected does not come back with the next export."""
    wanted = _fields(row, held, today)
    if held and held.ended_on:
        return _after_the_end(wanted, held)
    if not row.facts.ended_on:
        wanted.pop("ending", None)
    said = register.as_json(_fields(row, None, today))
    news = {name for name, value in said.items() if not _is_within(value, given.get(name))}
    news.update(_ALWAYS_HEEDED, *(names for names in _TOGETHER if news.intersection(names)))
    return {name: value for name, value in wanted.items() if name in news}


def _is_within(said: Any, given: Any) -> bool:
    if isinstance(said, dict):
        return all((given or {}).get(name) == limit for name, limit in said.items())
    return bool(said == given)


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


def _fields(whole: Row, held: Pregnancy | None, today: date) -> dict[str, Any]:
    row = whole.facts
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
    fields = {
        name: value[: _LONGEST[name]] if name in _LONGEST else value
        for name, value in {**fields, **whole.more}.items()
        if value is not None
    }
    if row.treatment and _is_news(row.treatment, row.treatment_since, held, today):
        fields |= {"treatment": row.treatment.value, "treatment_since": row.treatment_since}
    return fields


def _is_news(
    treatment: rules.Treatment, since: date | None, held: Pregnancy | None, today: date
) -> bool:
    """An old spreadsheet must not take her off insulin."""
    if held is None or not held.treatment:
        return True
    order = list(rules.Treatment)
    is_stronger = order.index(treatment) > order.index(rules.Treatment(held.treatment))
    if is_stronger or since is None:
        return is_stronger
    latest = held.prescriptions.last()
    starts = [day for day in (held.treatment_since, latest and latest.since) if day]
    # Where hers has no date, only a change today is known to come after it.
    return since > max(starts) if starts else since >= today or treatment == held.treatment


def summary(changes: Sequence[Change], sheet: Sheet) -> str:
    added = sum(change.pregnancy is None for change in changes)
    return (
        f"{added:,} added, {len(changes) - added:,} changed, "
        f"{counted(len(sheet.problems), 'problem')}"
    )


@transaction.atomic
def commit(sheet: Sheet, name: str, who: object) -> str:
    """Says what it did."""
    now, rows = Clinic.objects.select_for_update().get().now(), _for_each_row(sheet)
    changes = [change for change in rows if change.is_news]
    done = Import(name=name[:255], by=str(who), at=now, summary=summary(changes, sheet))
    if changes:
        done.save()
    for change in rows:
        pregnancy = _apply(change, done, who) if change.is_news else change.pregnancy
        assert pregnancy is not None
        for field in _vouched_for(change.row, pregnancy, now.date()):
            done.held_fields.setdefault(field, []).append(pregnancy.pk)
    if changes or not Import.stands(held_fields=done.held_fields):
        done.held_problems = packed([key for change in rows for key in change.held_problems])
        done.save()
        register.keep_problems([p for p in sheet.problems if p.id is None], {}, done)
        LogEntry.write(who, "imported the caseload", detail=f"Import {done.pk}: {done.summary}")
    return done.summary


def _vouched_for(row: Row, held: Pregnancy, today: date) -> list[str]:
    """What undoing an earlier import may leave. Whatever quietens her alerts can always go."""
    said = _fields(row, None, today) | {"awaiting_diagnosis": False}
    return [n for n in said if n not in _QUIETENING and register.value_of(held, n) == said[n]]


def _apply(change: Change, done: Import, who: object) -> Pregnancy:
    row = change.row.facts
    (pregnancy,) = (
        Pregnancy.locked(change.pregnancy.pk)
        if change.pregnancy
        else [register.add_by_number(row.id, done, ended_on=row.ended_on)]
    )
    stored = register.update(pregnancy, {n: after for n, (_, after) in change.fields.items()})
    if change.pregnancy is None and row.ended_on:
        stored["ended_on"] = register.as_json([None, row.ended_on])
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
