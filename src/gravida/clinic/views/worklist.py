"""Today's list."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template import engines
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from markupsafe import Markup

from gravida.clinic.access import Request, automatic
from gravida.clinic.ledger import writing
from gravida.clinic.models import Call, Contact, LogEntry, Pregnancy, User
from gravida.clinic.models.projections import COMMENT
from gravida.clinic.teams import team_names
from gravida.clinic.views import saving
from gravida.clinic.worklist import cache, contacts, snapshots
from gravida.clinic.worklist.cache import Caseload
from gravida.clinic.worklist.loading import Held
from gravida.clinical.pregnancies import Outcome
from gravida.monitoring.groups import Group
from gravida.monitoring.placement import Entry
from gravida.monitoring.wording import counted
from gravida.monitoring.worklist import Worklist
from gravida.reports.fortnight import days_up_to, fortnight

_NO_CALL = (Group.WAITING, Group.STEADY)


@dataclass(frozen=True)
class Row:
    """`cells` and `actions` are the same for everyone, so they are drawn once."""

    record: Pregnancy
    group: Group
    words: str
    cells: Markup
    actions: Markup


_drawing = threading.Lock()


def _rows(load: Caseload) -> list[Row]:
    with _drawing:
        return [_row(load.held[entry.id], entry, load.worklist) for entry in load.entries.values()]


def _row(held: Held, entry: Entry, made: Worklist) -> Row:
    """Drawn again only if it would differ."""
    today, forecast = made.as_of.date(), entry.forecast
    shown = (
        today,
        entry.group,
        entry.reasons,
        forecast and (round(forecast.value, 4), forecast.low, forecast.high),
    )
    if held.drawn.get("shown") != shown:
        parts = engines["jinja2"].env.get_template("clinic/row.html").module  # type: ignore[attr-defined]
        if today not in held.drawn:
            held.drawn[today] = parts.picture(
                fortnight(entry.history, made.targets), days_up_to(today)
            )
        record, woman = held.record, held.record.woman
        numbers = woman.hospital_number, woman.national_number, woman.phone.replace(" ", "")
        words = " ".join([woman.name, woman.phone, *numbers])
        cells = parts.cells(record, entry, held.drawn[today], made.targets)
        held.drawn["row"] = Row(
            record, entry.group, words.casefold(), cells, parts.actions(record, entry, held.tick)
        )
        held.drawn["shown"] = shown
    row: Row = held.drawn["row"]
    return row


def chosen(request: Request, load: Caseload) -> list[Row]:
    words, team = request.GET.get("q", "").casefold().split()[:10], request.GET.get("team", "")
    return [
        row
        for row in _rows(load)
        if team.casefold() in ("", row.record.team.casefold() or "none")
        and all(word in row.words for word in words)
    ]


def _version(load: Caseload, ringers: dict[int, User]) -> str:
    return f"{load.version}{hash(tuple((key, user.pk) for key, user in ringers.items()))}"


def _past_the_line(rows: Sequence[Row], calls_left: int) -> Row | None:
    """The first woman whom today's calls will not reach. She is never an urgent one."""
    to_ring = [row for row in rows if row.group not in _NO_CALL]
    position = max(calls_left, sum(row.group is Group.URGENT for row in rows))
    return to_ring[position] if position < len(to_ring) else None


def _page(request: Request, load: Caseload, ringers: dict[int, User]) -> HttpResponse:
    snapshots.keep(load, request.clinic)
    now, rows = request.clinic.now(), chosen(request, load)
    done = list(
        Contact.objects.filter(at__gte=datetime.combine(now, time.min), at__lte=now)
        .exclude(seen=None)
        .exclude(outcome=COMMENT)
        .select_related("by", "pregnancy__woman")
    )
    calls = len({c.pregnancy_id for c in done if c.outcome != Outcome.NO_CALL_NEEDED})
    groups = {
        group: [row for row in rows if row.group is group]
        for group in Group
        if group is not Group.INACTIVE
    }
    waits = {
        g: max((load.entries[row.record.pk].days_unreviewed or 0 for row in own), default=0)
        for g, own in groups.items()
    }
    context: dict[str, Any] = {
        "load": load,
        "now": now,
        "ownerless": cache.with_ownerless_rows(request.clinic, now).values_list("pk", "local"),
        "newest": max(
            filter(None, (entry.history.last_reading for entry in load.entries.values())),
            default=None,
        ),
        "groups": groups,
        "waits": waits,
        "shown": len(rows),
        "urgent_elsewhere": load.worklist.backlog[Group.URGENT] - len(groups[Group.URGENT]),
        "line": None
        if request.GET.get("q")
        else _past_the_line(rows, request.clinic.capacity - calls),
        "calls": calls,
        "done": done,
        "ringers": ringers,
        "teams": team_names(),
        "filters": urlencode({name: request.GET.get(name, "") for name in ("q", "team")}),
        "version": _version(load, ringers),
    }
    return render(request, "clinic/worklist.html", context)


@require_safe
def worklist(request: Request) -> HttpResponse:
    LogEntry.write(request.user, "saw the list")
    return _page(request, cache.current(request.clinic), Call.ringers(request.clinic.now()))


@automatic
@require_safe
def news(request: Request) -> HttpResponse:
    load, ringers = cache.current(request.clinic), Call.ringers(request.clinic.now())
    is_same = request.GET.get("version") == _version(load, ringers)
    return HttpResponse(status=204) if is_same else _page(request, load, ringers)


@require_POST
def review_at_the_desk(request: Request) -> HttpResponse:
    """Record those ticked. A tick names her as she was shown, so it covers nothing newer."""
    ticked = set(request.POST.getlist("tick"))
    with writing.locked() as clinic:
        load = cache.current(clinic)
        done = sum(writing.is_submitted(saving.once(request, tick)) for tick in ticked)
        for entry in load.entries.values():
            held = load.held[entry.id]
            once = saving.once(request, held.tick) if held.tick in ticked else None
            if held.tick in ticked and entry.can_be_ticked and not writing.is_submitted(once):
                seen = held.seen(clinic.now())
                contacts.record(held.record, request.user, seen, Outcome.NO_CALL_NEEDED, once=once)
                done += 1
    if done < len(ticked):
        messages.warning(
            request,
            f"{len(ticked) - done} of those you ticked had news, and were not marked. Look again.",
        )
    messages.success(request, f"{counted(done, 'review')} recorded, with no call needed.")
    return redirect(f"{reverse('worklist')}?{request.GET.urlencode()}")
