"""Signing in and out, and what is shown when a page is refused."""

import time
from typing import Any

from django.contrib.auth import signals, views
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse_lazy
from django.utils import timezone

from gravida.clinic.access import needs
from gravida.clinic.models import LogEntry, Role, User
from gravida.clinic.ops import deferred

sign_in = views.LoginView.as_view(template_name="clinic/sign_in.html")
sign_out = needs(Role.VIEWER)(views.LogoutView.as_view())
password = needs(Role.VIEWER)(
    views.PasswordChangeView.as_view(
        template_name="clinic/password.html", success_url=reverse_lazy("worklist")
    )
)


# Django's own receiver would wait for the database, so `_signed_in` does its job.
signals.user_logged_in.disconnect(dispatch_uid="update_last_login")


@receiver(signals.user_logged_in)
def _signed_in(request: HttpRequest, user: User, **_: Any) -> None:
    request.session["active_at"] = time.time()
    LogEntry.write(user, "signed in")
    signed_in_at = timezone.now()

    def note_last_login() -> None:
        User.objects.filter(pk=user.pk).update(last_login=signed_in_at)

    deferred.write(note_last_login)


@receiver(signals.user_logged_out)
def _signed_out(user: User | None, **_: Any) -> None:
    if user:
        LogEntry.write(user, "signed out")


@receiver(signals.user_login_failed)
def _failed(credentials: dict[str, Any], **_: Any) -> None:
    # What was typed may be a password in the wrong box.
    known = User.objects.filter(username=credentials.get("username")).first()
    LogEntry.write(known or "an unknown name", "failed to sign in")


def _refusal(status: int, title: str, advice: str) -> Any:
    def view(request: HttpRequest, *_: Any, **__: Any) -> HttpResponse:
        return render(
            request, "clinic/refusal.html", {"title": title, "advice": advice}, status=status
        )

    return view


locked_out = _refusal(
    429,
    "This account is locked",
    "Try again in 15 minutes, or ask an administrator for a new password.",
)
stale_form = _refusal(
    403, "That page was out of date", "Nothing was saved. What you typed is kept: save it again."
)
forbidden = _refusal(403, "Your account cannot do this", "Ask an administrator if it should.")
not_found = _refusal(404, "There is no such page", "Check its address.")
