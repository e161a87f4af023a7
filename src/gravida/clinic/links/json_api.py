"""The JSON API, for a monitoring app or a laboratory's feed that sends values or shows the list."""

import json
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError
from ninja.security import HttpBearer

from gravida.clinic import export
from gravida.clinic.ledger import writing
from gravida.clinic.links import fhir_bundles, json_api_readings, receipts
from gravida.clinic.links.receipts import FhirReceipt, ReadingsReceipt, Refusal
from gravida.clinic.links.sent_values import Clock
from gravida.clinic.models import Clinic, LogEntry, Prescription, Token
from gravida.clinic.worklist import cache, snapshots
from gravida.errors import InputError
from gravida.reports import worklist as report

_REFUSED = frozenset([401, 403, 503, 507])
_NOT_TAKEN = _REFUSED | {400, 413, 422}
_FHIR = {
    "type": "object",
    "properties": {"resourceType": {"enum": ["Bundle", "Observation", "DiagnosticReport"]}},
    "required": ["resourceType"],
}


class _Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        return Token.holding(token)


def _for_staff_or_programs(view: Any) -> Any:
    def guarded(request: HttpRequest, *arguments: Any, **named: Any) -> Any:
        is_known = request.user.is_authenticated or _Bearer()(request)
        return view(request, *arguments, **named) if is_known else HttpResponse(status=401)

    return guarded


# The interactive page is left out, as it would load scripts from elsewhere.
api = NinjaAPI(
    title="Gravida",
    version="1",
    auth=_Bearer(),
    docs_url=None,
    docs_decorator=_for_staff_or_programs,
)


@api.exception_handler(InputError)
def _refused(request: HttpRequest, error: InputError) -> HttpResponse:
    return api.create_response(request, {"detail": error.cause}, status=422)


def _allowed(request: Any, to: str) -> Token:
    token: Token = request.auth
    if not getattr(token, f"can_{to}"):
        raise HttpError(403, f"This token may not {to}.")
    return token


def _body(request: HttpRequest, status_if_not_json: int) -> Any:
    """Return a request's parsed JSON."""
    try:
        return json.loads(request.body)
    except RequestDataTooBig:
        megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 1_000_000
        raise HttpError(413, f"The body is over {megabytes} MB. Send less at a time.") from None
    except RecursionError:
        cause = "is nested too deeply"
    except UnicodeDecodeError:
        cause = "is not in UTF-8"
    except json.JSONDecodeError as error:
        cause = f"is not valid JSON, at line {error.lineno}, column {error.colno}"
    except ValueError:
        cause = "has a number with too many digits"
    raise HttpError(status_if_not_json, f"The body {cause}.")


def _clock() -> Clock:
    clinic = Clinic.objects.get()
    return Clock(clinic, clinic.now())


def _taking(schema: dict[str, Any], *media_types: str) -> dict[str, Any]:
    """Describe a body that the view parses itself."""
    content = {media_type: {"schema": schema} for media_type in media_types}
    return {"requestBody": {"content": content, "required": True}}


@api.post(
    "/readings",
    response={200: ReadingsReceipt, _NOT_TAKEN: Refusal},
    openapi_extra=_taking(json_api_readings.schema(), "application/json"),
)
def send_readings(request: HttpRequest) -> dict[str, Any]:
    """Sending one again adds nothing. An unknown id is added as a woman, so that none is lost."""
    token = _allowed(request, "send")
    body = _body(request, 400)
    stored = writing.submit(json_api_readings.proposal(body, token, _clock()), token)
    return receipts.of(stored) | {"unknown_keys": json_api_readings.unknown_keys(body)}


@api.post(
    "/fhir",
    response={200: FhirReceipt, _NOT_TAKEN: Refusal},
    openapi_extra=_taking(_FHIR, "application/fhir+json", "application/json"),
)
def send_fhir(request: HttpRequest) -> dict[str, Any]:
    """FHIR R4 Observations of home readings and laboratory results, with their corrections.

    Her hospital number is her identifier of type MR, or else is in `Patient/HOSPITAL-NUMBER`.
    """
    token = _allowed(request, "send")
    stored, counts = fhir_bundles.submit(_body(request, 422), token, _clock())
    return receipts.of(stored) | {"observations": dict(counts)}


@api.get("/worklist", response={200: dict[str, Any], _REFUSED: Refusal})
def fetch_worklist(request: HttpRequest) -> dict[str, Any]:
    """As `gravida triage --format json` gives it, with each woman's latest `prescription`."""
    LogEntry.write(_allowed(request, "fetch"), "fetched the list")
    clinic = Clinic.objects.get()
    load = cache.current(clinic)
    snapshots.keep(load, clinic)
    listed = Prescription.objects.filter(pregnancy__is_listed=True).order_by("order")
    latest = {own.pregnancy_id: own for own in listed}
    answer = report.as_dict(load.worklist, ())
    for row in answer["pregnancies"]:
        own = latest.get(load.held[row["id"]].record.pk)
        row["prescription"] = own and export.prescription(own)
    return answer
