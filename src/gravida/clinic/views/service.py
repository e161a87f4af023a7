"""An administrator's pages: settings, people, programs and the log."""

from axes.utils import reset as unlock
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import F, Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from gravida.clinic import heeding
from gravida.clinic.access import Request, needs
from gravida.clinic.forms.service import AccountForm, SettingsForm, TeamForm, TokenForm, UserForm
from gravida.clinic.models import Clinic, LogEntry, Pregnancy, Role, Team, Token, User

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


def _people(request: Request, secret: str = "", **bound: object) -> HttpResponse:
    """A new password or token is shown once, and stored nowhere."""
    context = {
        "users": User.objects.order_by("-is_active", "username"),
        "tokens": Token.objects.order_by("-pk"),
        "roles": Role.choices,
        "user_form": UserForm(prefix="user"),
        "token_form": TokenForm(prefix="token"),
        "secret": secret,
    }
    return render(request, "clinic/people.html", context | bound)


@administrators
def people(request: Request) -> HttpResponse:
    user, token = (
        UserForm(_sent(request, "user"), prefix="user"),
        TokenForm(_sent(request, "token"), prefix="token"),
    )
    if user.is_valid():
        password = user.instance.give_new_password()
        LogEntry.write(
            request.user,
            "added an account",
            detail=f"{user.instance.username}, {user.instance.get_role_display()}",
        )
        return _people(request, f"The password for {user.instance.username}: {password}")
    if token.is_valid():
        secret = token.instance.issue()
        LogEntry.write(request.user, "made a token", detail=token.instance.name)
        return _people(request, f"The token for {token.instance.name}: {secret}")
    return _people(request, user_form=user, token_form=token)


@administrators
@require_POST
def account(request: Request, key: int) -> HttpResponse:
    """Not her own, so that the clinic is never left with no administrator."""
    user, form = (
        get_object_or_404(User.objects.exclude(pk=request.user.pk), pk=key),
        AccountForm(request.POST),
    )
    if "password" in request.POST:
        unlock(username=user.username)
        LogEntry.write(request.user, "gave a new password", detail=user.username)
        return _people(request, f"The password for {user.username}: {user.give_new_password()}")
    if form.is_valid():
        User.objects.filter(pk=key).update(**form.cleaned_data)
        LogEntry.write(
            request.user, "changed an account", detail=f"{user.username}: {form.cleaned_data}"
        )
        messages.success(request, "Saved.")
    return redirect("people")


@administrators
@require_POST
def revoke(request: Request, key: int) -> HttpResponse:
    token = get_object_or_404(Token, pk=key)
    Token.objects.filter(pk=key, revoked=None).update(revoked=request.clinic.now())
    LogEntry.write(request.user, "revoked a token", detail=token.name)
    return redirect("people")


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
