"""One woman's page: all that a call needs, and every change to her record."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.forms import Form
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from gravida.clinic import heeding, visiting
from gravida.clinic.access import Request, automatic
from gravida.clinic.forms.diary import DiaryForm
from gravida.clinic.forms.woman import (
    ContactForm,
    DetailsForm,
    EndingForm,
    PlanForm,
    ReadingForm,
    TreatmentForm,
)
from gravida.clinic.imports import readings
from gravida.clinic.models import Clinic, Contact, LogEntry, Pregnancy, Reading
from gravida.clinic.pathway import journeys
from gravida.clinic.templating import sentence
from gravida.clinic.views.worklist import chosen
from gravida.clinic.worklist import cache, contacts, logbook
from gravida.clinic.worklist.cache import Caseload
from gravida.questions.visits import Stage

_EDITS: dict[str, tuple[Callable[..., Any], str]] = {
    "details": (DetailsForm, "changed her details"),
    "plan": (PlanForm, "changed her plan"),
    "treatment": (TreatmentForm, "recorded her treatment"),
    "ending": (EndingForm, "ended the pregnancy"),
}


def _record(key: int) -> Pregnancy:
    return get_object_or_404(
        Pregnancy.objects.select_related("woman", "team", "ringing_by"), pk=key
    )


def _sheet(
    record: Pregnancy, load: Caseload, clinic: Clinic, last: date | None = None
) -> dict[str, Any]:
    """What her page and her printed sheet share."""
    now, held = clinic.now(), load.held.get(record.number)
    if held is None or held.record.pk != record.pk:
        (held,) = cache.load([record.pk], clinic, now)
    latest = min(
        now.date(),
        max(record.ended_on or date.max, (held.history.last_reading or datetime.min).date()),
    )
    last = min(last or latest, latest)
    prescriptions = list(record.prescriptions.all())
    return {
        "record": held.record,
        "history": held.history,
        "entry": load.entries.get(record.pk),
        "book": logbook.logbook(held, clinic, last),
        "chart": logbook.chart(held, prescriptions, clinic, last),
        "is_latest": last == latest,
        "prescriptions": prescriptions,
        "contacts": list(record.contacts.select_related("by")),
        "now": now,
    }


def _reading(request: Request, record: Pregnancy) -> Reading | None:
    key = request.GET.get("reading", "")
    return (
        record.readings.filter(pk=int(key)).first() if key.isdecimal() and len(key) < 18 else None
    )


def _contact_form(
    data: QueryDict | None, clinic: Clinic, record: Pregnancy, load: Caseload
) -> ContactForm:
    entry = load.entries.get(record.pk)
    return ContactForm(data, clinic, record, bool(entry and entry.group.needs_a_call))


def _page(request: Request, key: int, **bound: Form) -> HttpResponse:
    clinic, last = request.clinic, None
    with suppress(ValueError):
        last = max(date.fromisoformat(request.GET.get("until", "")), date(1900, 1, 1))
    load, live = cache.current(clinic), _record(key)
    context = _sheet(live, load, clinic, last)
    record, reading = context["record"], _reading(request, live)
    forms: dict[str, Any] = {}
    if request.user.can_edit:
        forms = {name: form(None, clinic, record) for name, (form, _) in _EDITS.items()}
        forms["diary"] = DiaryForm(None, clinic, record)
        forms["contact"] = _contact_form(None, clinic, record, load)
        forms["reading"] = reading and ReadingForm(None, clinic, reading)
    context |= {
        "forms": forms | bound,
        "reading": reading,
        "her": journeys.cases(Pregnancy.objects.filter(pk=key))[0][1],
        "ringer": live.ringer(context["now"]),
        "version": _version(record.revision, live, clinic),
        "shown": request.GET.get("shown", record.tick),
        "others": record.woman.pregnancies.exclude(pk=key),
    }
    return render(request, "clinic/woman.html", context)


def _version(revision: int, record: Pregnancy, clinic: Clinic) -> str:
    ringer = record.ringer(clinic.now())
    return f"{revision}-{ringer.pk if ringer else 0}"


def woman(request: Request, key: int) -> HttpResponse:
    record = _record(key)
    if request.method != "POST":
        LogEntry.write(request.user, "saw her page", record.number)
        return _page(request, key)
    name = request.POST.get("form", "")
    submit = {"contact": _contact, "diary": _diary}.get(name, _edit)
    if (failed := submit(request, record)) is not None:
        return _page(request, key, **{name: failed})
    return redirect("woman", key)


@transaction.atomic
def _edit(request: Request, record: Pregnancy) -> Form | None:
    (record,), name = Pregnancy.locked(record.pk), request.POST.get("form", "")
    if name == "reading" and (reading := _reading(request, record)):
        form, action = ReadingForm(request.POST, request.clinic, reading), "corrected a reading"
    elif name in _EDITS:
        form, action = _EDITS[name][0](request.POST, request.clinic, record), _EDITS[name][1]
    else:
        raise Http404
    if not form.is_valid():
        return form
    with heeding.by_hand(record):
        detail = form.save(record)
    record.changed()
    LogEntry.write(request.user, action, record.number, detail)
    messages.success(request, sentence(f"{action}."))
    return None


def _contact(request: Request, record: Pregnancy) -> Form | None:
    clinic = request.clinic
    form = _contact_form(request.POST, clinic, record, cache.current(clinic))
    if not form.is_valid():
        return form
    contact = contacts.record(record.pk, request.user, clinic.now(), **form.cleaned_data)
    if record.readings.filter(arrived__gte=contact.covers).exists():
        messages.warning(
            request, "Readings arrived after you opened her page. They still need a look."
        )
    messages.success(request, "Saved.")
    return None


def _diary(request: Request, record: Pregnancy) -> Form | None:
    form = DiaryForm(request.POST, request.clinic, record)
    if not form.is_valid():
        return form
    plan, _ = readings.commit(form.records, f"Diary of {record.number}", request.user)
    (messages.warning if plan.too_early else messages.success)(request, f"{plan.summary}.")
    return None


@automatic
@require_safe
def news(request: Request, key: int) -> HttpResponse:
    record = _record(key)
    is_same = request.GET.get("version") == _version(record.revision, record, request.clinic)
    return HttpResponse(status=204) if is_same else _page(request, key)


@require_POST
def ring(request: Request, key: int) -> HttpResponse:
    wish, record = request.POST.get("ring"), _record(key)
    if wish == "stop":
        contacts.stop_ringing(key, request.user)
    elif (
        ringer := contacts.start_ringing(key, request.user, request.clinic.now(), wish == "take")
    ) != request.user:
        messages.warning(request, f"{ringer} is already ringing {record.woman}.")
    return redirect("woman", key)


@require_POST
def undo_contact(request: Request, key: int) -> HttpResponse:
    contact = get_object_or_404(Contact, pk=key)
    contacts.undo(contact, request.user, request.clinic.now())
    messages.success(request, "Undone.")
    return (
        redirect("worklist") if "list" in request.GET else redirect("woman", contact.pregnancy_id)
    )


@require_POST
@transaction.atomic
def reopen(request: Request, key: int) -> HttpResponse:
    (record,) = Pregnancy.locked(_record(key).pk)
    if record.woman.pregnancies.filter(ended_on=None).exists():
        messages.warning(request, "She already has an open pregnancy.")
    else:
        with heeding.by_hand(record):
            record.ended_on, record.ending = None, ""
        record.visits.filter(stage=Stage.BIRTH, withdrawn=None).update(
            withdrawn=request.clinic.now()
        )
        record.changed()
        visiting.pin_if_open_after_birth(record)
        LogEntry.write(request.user, "opened the pregnancy again", record.number)
    return redirect("woman", key)


@require_safe
def sheets(request: Request, key: int | None = None) -> HttpResponse:
    """Hers, or one for each woman on the list as it is filtered."""
    load, group = cache.current(request.clinic), request.GET.get("group")
    records = (
        [_record(key)]
        if key
        else [row.record for row in chosen(request, load) if group in (None, row.group)]
    )
    with transaction.atomic():
        for record in records:
            LogEntry.write(request.user, "printed her sheet", record.number)
    return render(
        request,
        "clinic/sheets.html",
        {"sheets": [_sheet(record, load, request.clinic) for record in records]},
    )
