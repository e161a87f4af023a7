"""An administrator's pages: settings and the log."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import F, Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from gravida.clinic import heeding
from gravida.clinic.access import Request, needs
from gravida.clinic.forms.service import SettingsForm, TeamForm
from gravida.clinic.models import Clinic, LogEntry, Pregnancy, Role, Team

administrators = needs(Role.ADMINISTRATOR)


def _sent(request: Request, name: str) -> QueryDict | None:
    return request.POST if request.POST.get("form") == name else None


@administrators
@transaction.atomic
def settings(request: Request) -> HttpResponse:
    form, team = (
        SettingsForm(_sent(request, "settings"), Clinic.objects.select_for_update().get()),
        TeamForm(_sent(request, "team")),
    )
    if form.is_valid():
        LogEntry.write(request.user, "changed the settings", detail=form.save())
    elif team.is_valid():
        LogEntry.write(request.user, "added a team", detail=str(team.save()))
    else:
        return render(
            request,
            "clinic/settings.html",
            {"form": form, "team": team, "teams": Team.objects.all()},
        )
    messages.success(request, "Saved.")
    return redirect("settings")


@administrators
@require_POST
@transaction.atomic
def remove_team(request: Request, key: int) -> HttpResponse:
    team = get_object_or_404(Team, pk=key)
    for pregnancy in Pregnancy.locked(
        *team.pregnancy_set.filter(ended_on=None).values_list("pk", flat=True)
    ):
        with heeding.by_hand(pregnancy):
            pregnancy.team = None
    Pregnancy.objects.filter(team=team).update(team=None, revision=F("revision") + 1)
    LogEntry.write(request.user, "removed a team", detail=team.name)
    team.delete()
    return redirect("settings")


@administrators
def log(request: Request) -> HttpResponse:
    entries, wanted = (
        LogEntry.objects.order_by("-pk"),
        request.GET.get("q", "").replace("\0", "").strip(),
    )
    if wanted:
        entries = entries.filter(Q(hospital_number__iexact=wanted) | Q(who__iexact=wanted))
    LogEntry.write(request.user, "saw the log")
    return render(
        request,
        "clinic/log.html",
        {"page": Paginator(entries, 100).get_page(request.GET.get("page"))},
    )
