"""The list as of now. Only what has changed since it was last made is loaded and judged again."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from gravida.clinic.models import (
    Clinic,
    Contact,
    Ending,
    Import,
    Pregnancy,
    Reading,
    UnreadRow,
    Visit,
)
from gravida.clinic.models.contacts import COMMENT
from gravida.clinic.registry import approvals
from gravida.clinic.worklist import frames
from gravida.clinical.pregnancies import Review
from gravida.clinical.problems import Problem
from gravida.clinical.readings import Kind
from gravida.monitoring import wording
from gravida.monitoring.forecast import Forecaster
from gravida.monitoring.history import History, histories
from gravida.monitoring.placement import Entry
from gravida.monitoring.spans import Moments
from gravida.monitoring.worklist import WATCHED_AFTER_ENDING, Worklist, from_histories
from gravida.questions.visits import UNREAD, Stage

_OWNERLESS_ROWS_SHOWN = timedelta(days=3)
# A trace's slots close with the hour, so it is judged again even if nothing arrives.
_TRACE_KEEPS = timedelta(hours=1)


@dataclass(frozen=True)
class Held:
    """One pregnancy's records, at one revision. `drawn` is for pages to keep what they make."""

    record: Pregnancy
    readings: pd.DataFrame
    reviews: Sequence[Review]
    problems: Sequence[Problem]
    history: History
    has_trace: bool
    drawn: dict[object, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Caseload:
    """`held` is by hospital number, and `entries` by key, in list order.

    `basis` is all that it rests on besides each woman's own records.
    """

    basis: str
    version: str
    worklist: Worklist
    held: Mapping[str, Held]
    entries: Mapping[int, Entry]


_making = threading.Lock()
_latest: dict[str, Caseload] = {}


def current(clinic: Clinic) -> Caseload:
    """One thread makes it while the others wait, and it stands for up to a minute."""
    with _making:
        now, before = clinic.now(), _latest.get(clinic.epoch)
        watched = list(_watched(now).values_list("pk", "revision", "ended_on").order_by("pk"))
        imports = Import.objects.aggregate(Max("pk"), Max("undone_at"))
        basis = _digest(
            clinic.epoch, f"{now:%F %R}", imports, [(key, ended) for key, _, ended in watched]
        )
        version = _digest(basis, watched)
        if before is None or before.version != version:
            held = _refreshed({key: revision for key, revision, _ in watched}, before, clinic, now)
            made = (
                _amended(before, held, clinic, now)
                if before and before.basis == basis
                else _listed(held, clinic, now)
            )
            entries = {held[entry.id].record.pk: entry for entry in made.pregnancies}
            _latest.clear()
            _latest[clinic.epoch] = Caseload(basis, version, made, held, entries)
        return _latest[clinic.epoch]


def _digest(*state: object) -> str:
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def _watched(now: datetime) -> QuerySet[Pregnancy]:
    """Open pregnancies; and ended ones to which readings still come, which the list warns of."""
    is_open, is_recent = Q(ended_on=None), Q(stamp__gt=now - WATCHED_AFTER_ENDING)
    pregnant = Pregnancy.objects.filter(is_open).values("woman")
    # A woman who has only booked is listed as soon as anything of hers arrives.
    has_sent = Exists(Reading.objects.filter(pregnancy=OuterRef("pk"))) | Exists(
        UnreadRow.objects.filter(pregnancy=OuterRef("pk"), may_hide_risk=True)
    )
    return Pregnancy.objects.filter(
        Q(awaiting_diagnosis=False) | ~Q(pinned="") | has_sent,
        is_open | (is_recent & ~Q(woman__in=pregnant) & ~Q(ending=Ending.ERROR)),
    )


def _refreshed(
    revisions: dict[int, int], before: Caseload | None, clinic: Clinic, now: datetime
) -> dict[str, Held]:
    earlier = before.held.values() if before else ()
    kept = [held for held in earlier if revisions.get(held.record.pk) == held.record.revision]
    fresh = load(revisions.keys() - {held.record.pk for held in kept}, clinic, now)
    stale = [h for h in kept if h.has_trace and now - h.history.as_of >= _TRACE_KEEPS]
    judged = _judged(
        [held.record for held in stale], [held.readings for held in stale], clinic, now
    )
    again = [replace(held, history=h, drawn={}) for held, h in zip(stale, judged, strict=True)]
    return {h.record.number: h for h in sorted([*kept, *again, *fresh], key=lambda h: h.record.pk)}


def _listed(
    held: Mapping[str, Held], clinic: Clinic, now: datetime, forecaster: Forecaster | None = None
) -> Worklist:
    as_of = max([now, *(own.record.stamp for own in held.values())])
    ownerless = UnreadRow.objects.filter(
        pregnancy=None, may_hide_risk=True, arrived__gt=now - _OWNERLESS_ROWS_SHOWN
    )
    return from_histories(
        [replace(held[number].history, as_of=as_of) for number in sorted(held)],
        held.keys(),
        [review for own in held.values() for review in own.reviews],
        [
            *(p for own in held.values() for p in own.problems),
            *(_problem(row, None) for row in ownerless),
        ],
        Import.objects.filter(undone_at=None, added__gt=0).aggregate(at=Max("at"))["at"],
        targets=clinic.targets,
        as_of=as_of,
        forecaster=forecaster,
        model=approvals.forecast_model(clinic)[0],
        shown_in=clinic.glucose_unit,
    )


def _amended(before: Caseload, held: Mapping[str, Held], clinic: Clinic, now: datetime) -> Worklist:
    """Within one minute, only the women whose records have changed are placed again."""
    changed = {number: own for number, own in held.items() if own is not before.held.get(number)}
    made = _listed(changed, clinic, now, before.worklist.forecaster)
    others = [e for e in before.worklist.pregnancies if e.id in held and e.id not in changed]
    entries = sorted([*others, *made.pregnancies], key=lambda entry: (entry.order, entry.id))
    return replace(
        before.worklist, pregnancies=tuple(entries), as_of=max(made.as_of, before.worklist.as_of)
    )


def load(keys: Iterable[int], clinic: Clinic, now: datetime) -> list[Held]:
    """The records come first, so that nothing is missing that their stamps say has arrived."""
    records = list(Pregnancy.objects.filter(pk__in=list(keys)).select_related("woman", "team"))
    if not records:
        return []
    table = frames.stored(Reading.objects.filter(pregnancy__in=records, excluded=""))
    rows = table.groupby("pregnancy").indices
    contacts = _by_pregnancy(
        Contact.objects.filter(pregnancy__in=records, undone_at=None).exclude(outcome=COMMENT)
    )
    unread = _by_pregnancy(UnreadRow.objects.filter(pregnancy__in=records, may_hide_risk=True))
    tests = _by_pregnancy(
        Visit.objects.filter(pregnancy__in=records, result=UNREAD, withdrawn=None)
    )
    readings = [
        _backdated(r, table.take(np.asarray(rows.get(r.pk, []), int)), unread[r.pk], contacts[r.pk])
        for r in records
    ]
    return [
        Held(
            record,
            own,
            [contact.for_rules(record.number) for contact in contacts[record.pk]],
            [_problem(row, record.number) for row in unread[record.pk]]
            + [_unread_test(test, record.number) for test in tests[record.pk]],
            history,
            has_trace=bool((own["kind"] == Kind.SENSOR).any()),
        )
        for record, own, history in zip(
            records, readings, _judged(records, readings, clinic, now), strict=True
        )
    ]


def _by_pregnancy(rows: QuerySet[Any]) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for row in rows:
        found[row.pregnancy_id].append(row)
    return found


def _seen_elsewhere(
    arrived: Moments, time: Moments, first: np.datetime64, contacts: Sequence[Contact]
) -> Moments:
    """A review from a spreadsheet saw the earlier rows that she came with, but no late ones."""
    for contact in (contact for contact in contacts if contact.source_id):
        arrived = np.where(
            (arrived <= first) & (time < np.datetime64(contact.covers)), time, arrived
        )
    return arrived


def _backdated(
    record: Pregnancy,
    readings: pd.DataFrame,
    unread: Sequence[UnreadRow],
    contacts: Sequence[Contact],
) -> pd.DataFrame:
    """The unread rows are changed in place."""
    if readings.empty:
        return readings
    arrived, first = readings["arrived"].to_numpy(), np.datetime64(record.first_arrival, "s")
    times = np.array([(row.arrived, row.time) for row in unread], "datetime64[s]").reshape(-1, 2)
    for row, at in zip(
        unread,
        _seen_elsewhere(times[:, 0], times[:, 1], first, contacts).tolist(),
        strict=True,
    ):
        row.arrived = at
    return readings.assign(
        arrived=_seen_elsewhere(arrived, readings["time"].to_numpy(), first, contacts)
    )


def _judged(
    records: Sequence[Pregnancy], readings: Sequence[pd.DataFrame], clinic: Clinic, now: datetime
) -> list[History]:
    if not records:
        return []
    table = pd.concat(readings)
    # By key, since two of one woman's pregnancies share her number.
    keyed = [replace(record.for_rules(), id=str(record.pk)) for record in records]
    table = frames.with_ids(table, {record.pk: str(record.pk) for record in records})
    as_of = max([now, *(record.stamp for record in records)])
    found = histories(table, keyed, clinic.targets, as_of)
    return [
        replace(h, pregnancy=replace(h.pregnancy, id=r.number))
        for h, r in zip(found, records, strict=True)
    ]


def _problem(row: UnreadRow, id_: str | None) -> Problem:
    return Problem(row.place, 0, None, row.cause, row.remedy, id_, row.time, arrived=row.arrived)


def _unread_test(test: Visit, id_: str) -> Problem:
    """No other list looks at a woman who is pregnant with GDM."""
    cause = f"her {Stage(test.stage).label} of {wording.day(test.day)}"
    return Problem("Her pathway", 0, None, cause, "Correct it there", id_, arrived=test.entered)
