"""What her phone reads and writes, as JSON."""

import json
from http import HTTPStatus

from django.http import HttpResponse, JsonResponse
from django.views.decorators.http import require_POST, require_safe

from gravida.clinic.portal import entries, her_view
from gravida.clinic.portal.access import Request, even_if_paused, refusal

MOST_ENTRIES, LARGEST_BYTES = 500, 1_000_000


@require_safe
def state(request: Request) -> HttpResponse:
    """Give all that her pages show."""
    return JsonResponse(her_view.state(request.pregnancy, request.clinic))


@even_if_paused
@require_POST
def receive(request: Request) -> HttpResponse:
    """Store her entries, and answer for each once it is committed."""
    try:
        body = json.loads(request.read(LARGEST_BYTES), parse_constant=str)
    except (ValueError, RecursionError):
        return refusal("bad_request", HTTPStatus.BAD_REQUEST)
    sent = body.get("entries") if isinstance(body, dict) else None
    if not isinstance(sent, list) or not all(isinstance(entry, dict) for entry in sent):
        return refusal("bad_request", HTTPStatus.BAD_REQUEST)
    # A queue that was made for one woman must not go to another who has joined on the same phone.
    if body.get("owner", request.pregnancy.pk) != request.pregnancy.pk:
        return refusal("other_owner", HTTPStatus.CONFLICT)
    answers = entries.receive(sent[:MOST_ENTRIES], body.get("now"), request.phone, request.clinic)
    return JsonResponse({"entries": answers})
