"""An administrator's pages: settings and the log."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from gravida.clinic import teams
from gravida.clinic.access import Request, atomic_on_post, needs
from gravida.clinic.forms.service import SettingsForm, TeamForm
from gravida.clinic.models import Clinic, LogEntry, Role
from gravida.clinic.search import Search

administrators = needs(Role.ADMINISTRATOR)


def _sent(request: Request, name: str) -> QueryDict | None:
    return request.POST if request.POST.get("form") == name else None


@administrators
@atomic_on_post
def settings(request: Request) -> HttpResponse:
    clinic = Clinic.objects.select_for_update().get() if request.POST else request.clinic
    form, team = (
        SettingsForm(_sent(request, "settings"), clinic),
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
            {"form": form, "team": team, "teams": teams.team_names()},
        )
    messages.success(request, "Saved.")
    return redirect("settings")


@administrators
@require_POST
def remove_team(request: Request) -> HttpResponse:
    if (name := request.POST.get("team", "")) in teams.team_names():
        teams.remove(name, request.user)
    return redirect("settings")


@administrators
def log(request: Request) -> HttpResponse:
    entries, wanted = (
        LogEntry.objects.order_by("-pk"),
        request.GET.get("q", "").replace("\0", "").strip(),
    )
    if wanted:
        exact = entries.filter(Q(hospital_number__iexact=wanted) | Q(who__iexact=wanted))
        by_name = entries.filter(hospital_number__in=Search(wanted).numbers().values())
        entries = exact if exact.exists() else by_name
    LogEntry.write(request.user, "saw the log")
    return render(
        request,
        "clinic/log.html",
        {"page": Paginator(entries, 100).get_page(request.GET.get("page"))},
    )
