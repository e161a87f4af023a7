"""Uploading a file: its preview, its confirming and its undoing."""

from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from gravida.clinic import undoing
from gravida.clinic.access import Request, needs
from gravida.clinic.forms.uploads import CASELOAD, READINGS, AnswersForm, FileForm
from gravida.clinic.imports import caseload, caseload_sheet, readings, staging, visits
from gravida.clinic.models import Import, LogEntry, Pregnancy, Role
from gravida.errors import InputError
from gravida.questions.visit_tables import read_visits
from gravida.questions.visits import Stage


@needs(Role.CLINICIAN)
def upload(request: Request) -> HttpResponse:
    staging.sweep()
    is_sent = request.method == "POST"
    form = (
        FileForm(request.POST, request.FILES)
        if is_sent
        else FileForm(initial={"id": request.GET.get("id")})
    )
    if form.is_valid():
        file = form.cleaned_data.pop("file")
        token = staging.hold(file.name, file.chunks(), request.user.pk)
        return redirect(f"{reverse('preview', args=[token])}?{urlencode(form.cleaned_data)}")
    imports = Import.objects.defer(
        "held", "held_fields", "passed_over", "retagged", "changes"
    ).order_by("-pk")
    return render(
        request,
        "clinic/upload.html",
        {"form": form, "page": Paginator(imports, 20).get_page(request.GET.get("page"))},
    )


@needs(Role.CLINICIAN)
def preview(request: Request, token: str) -> HttpResponse:
    """Her answers are in the address, so what is confirmed is read just as it was shown."""
    path, answers = staging.held(token, request.user.pk), AnswersForm(request.GET)
    if path is None or "cancel" in request.POST or not answers.is_valid():
        staging.discard(token, request.user.pk)
        messages.info(request, "That upload is closed. The list below shows what was added.")
        return redirect("upload")
    context: dict[str, Any] = {
        "name": path.name,
        "doubt": "",
        "plan": None,
        "sheet": None,
        "visits": None,
    }
    try:
        read = {READINGS: _readings, CASELOAD: _caseload}.get(
            answers.cleaned_data["holds"], _visits
        )
        context |= read(request, path, answers)
    except InputError as error:
        context["doubt"] = str(error)
    if request.method == "POST" and not context["doubt"]:
        staging.discard(token, request.user.pk)
        messages.success(request, context["said"])
        return redirect("worklist")
    LogEntry.write(request.user, "previewed a file")
    return render(
        request,
        "clinic/preview.html",
        context | {"answers": answers, "questions": answers.asked(context["doubt"])},
    )


def _readings(request: Request, path: Path, answers: AnswersForm) -> dict[str, Any]:
    options = staging.options_for(request.clinic, **answers.options)
    records = staging.readings_in(path, answers.cleaned_data["id"], options, request.clinic.now())
    if request.method != "POST":
        return {"plan": readings.plan(records)}
    plan, _ = readings.commit(
        records, path.name, request.user, add_unknown="add_unknown" in request.POST
    )
    return {"said": f"{plan.summary}."}


def _caseload(request: Request, path: Path, answers: AnswersForm) -> dict[str, Any]:
    sheet = caseload_sheet.read_sheet(
        path, staging.options_for(request.clinic, **answers.options), request.clinic.now().date()
    )
    if request.method != "POST":
        rows = caseload.plan(sheet)
        return {
            "sheet": sheet,
            "changes": [change for change in rows if change.is_news],
            "overruled": [change for change in rows if change.overruled],
            "summary": caseload.summary(rows, sheet),
        }
    done = caseload.commit(sheet, path.name, request.user)
    return {"said": f"The caseload: {done}."}


def _visits(request: Request, path: Path, answers: AnswersForm) -> dict[str, Any]:
    options = staging.options_for(request.clinic, **answers.options)
    table = read_visits(
        path, Stage(answers.cleaned_data["holds"]), options, request.clinic.now().date()
    )
    if request.method != "POST":
        return {"visits": visits.plan(table)}
    return {"said": f"{visits.commit(table, path.name, request.user).summary}."}


@needs(Role.CLINICIAN)
def one_import(request: Request, key: int) -> HttpResponse:
    done = get_object_or_404(Import, pk=key)
    if request.method == "POST":
        undoing.undo(key, request.user)
        messages.success(request, f"Undone: {done.name}. What a later import also had has stayed.")
        return redirect("upload")
    LogEntry.write(request.user, "saw an import", detail=f"Import {key}")
    rows = done.unread.select_related("pregnancy__woman").order_by("pk")
    diagnosed, ended = (
        Pregnancy.objects.filter(
            pk__in=[made["pregnancy"] for made in done.changes if name in made.get("fields", ())]
        ).select_related("woman")
        for name in ("awaiting_diagnosis", "ended_on")
    )
    added = Pregnancy.objects.filter(pk__in=done.added_pregnancies).select_related("woman")
    return render(
        request,
        "clinic/import.html",
        {
            "added": added.order_by("pk"),
            "done": done,
            "diagnosed": diagnosed,
            "ended": ended.exclude(pk__in=done.added_pregnancies).order_by("pk"),
            "page": Paginator(rows, 100).get_page(request.GET.get("page")),
        },
    )
