"""The page on which she joins, with her invitation's code and her date of birth."""

from datetime import date
from http import HTTPStatus

from django.http import HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from gravida.clinic.languages import digits
from gravida.clinic.portal import access, invitations, phones, rate_limits
from gravida.clinic.portal.access import Request, public
from gravida.clinic.portal.choices import in_her_language

_STATUSES = {"": HTTPStatus.OK, "too_many": HTTPStatus.TOO_MANY_REQUESTS}


@public
@require_http_methods(["GET", "HEAD", "POST"])
@in_her_language
def join(request: Request, code: str = "") -> HttpResponse:
    """Ask for her date of birth, and for the code unless her link had it.

    The page's `error` is `bad_date`, `wrong_date`, `no_invitation` or `too_many`.
    """
    error, is_linked = "", bool(code)
    code = code or digits.latin(request.POST.get("code", ""))
    if (code or request.method == "POST") and not rate_limits.JOINING.allows(_address(request)):
        error = "too_many"
    elif request.method == "POST":
        try:
            return _joined(request, code)
        except invitations.NotJoinedError as refusal:
            error = refusal.code
    elif code and not invitations.is_open(code, request.clinic):
        # She may well open her link again, as her way back to these pages.
        if access.is_joined(request):
            return HttpResponseRedirect(access.PREFIX)
        error = "no_invitation"
    context = {"code": code, "is_linked": is_linked, "error": error, "typed": request.POST}
    status = _STATUSES.get(error, HTTPStatus.BAD_REQUEST)
    return render(request, "portal/join.html", context, status=status)


def _address(request: Request) -> tuple[str, str]:
    return request.clinic.epoch, request.META.get("REMOTE_ADDR", "")


def _joined(request: Request, code: str) -> HttpResponse:
    agent = request.headers.get("User-Agent", "")
    token = invitations.accept(code, _date_of_birth(request.POST), request.clinic, agent)
    phones.hand_over(request.COOKIES.get(access.COOKIE, ""))
    response = HttpResponseRedirect(access.PREFIX)
    access.sign_in(request, response, token)
    return response


def _date_of_birth(typed: QueryDict) -> date:
    """Return the date in three boxes, in any script's digits. A slip here costs her no try."""
    try:
        born = date(*(int(digits.latin(typed.get(part, ""))) for part in ("year", "month", "day")))
    except (ValueError, OverflowError):
        born = date.min
    if born.year < 1900:
        raise invitations.NotJoinedError("bad_date")
    return born
