"""The link that `gravida demo` prints. A real clinic does not have it."""

from django.http import Http404, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_safe

from gravida.clinic.portal import access, phones


@access.public
@require_safe
def open_phone(request: access.Request, token: str) -> HttpResponse:
    """Make this browser a simulated woman's phone, given that phone's own token."""
    if not (request.clinic.simulated and phones.holding(token)):
        raise Http404
    response = HttpResponseRedirect(access.PREFIX)
    access.sign_in(request, response, token)
    return response
