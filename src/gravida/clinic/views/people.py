"""The People page: accounts, and the tokens of other programs."""

from axes.utils import reset as unlock
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from gravida.clinic.access import Request, needs
from gravida.clinic.forms.people import AccountForm, TokenForm, UserForm
from gravida.clinic.models import LogEntry, Role, Token, User

administrators = needs(Role.ADMINISTRATOR)


def _sent(request: Request, name: str) -> QueryDict | None:
    return request.POST if request.POST.get("form") == name else None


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
