"""The JSON API, for a monitoring app that sends readings or shows the list."""

from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, NinjaAPI, Schema
from ninja.errors import HttpError
from ninja.security import HttpBearer

from gravida.clinic.imports import readings, staging
from gravida.clinic.ledger import writing
from gravida.clinic.links import json_api_readings
from gravida.clinic.links.json_api_readings import SentReading, Withdrawal
from gravida.clinic.models import Channel, Clinic, LogEntry, Token
from gravida.clinic.worklist import cache, snapshots
from gravida.errors import InputError
from gravida.reports import worklist as report
from gravida.reports.problems import problem_as_dict

MOST_READINGS = 100_000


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


class Sent(Schema):
    readings: Annotated[
        list[SentReading | Withdrawal], Field(min_length=1, max_length=MOST_READINGS)
    ]


class Receipt(Schema):
    id: Annotated[int, Field(description="By which gravida clinic undo takes the request back")]
    new: int
    already_held: int
    before_this_pregnancy: int
    waiting: Annotated[int, Field(description="Readings that wait in the inbox for a person")]
    taken_away: Annotated[int, Field(description="Readings that were withdrawn or replaced")]
    women_added: list[str]
    problems: list[dict[str, Any]]


@api.exception_handler(InputError)
def _refused(request: HttpRequest, error: InputError) -> HttpResponse:
    return api.create_response(request, {"detail": error.cause}, status=422)


def _allowed(request: Any, to: str) -> Token:
    token: Token = request.auth
    if not getattr(token, f"can_{to}"):
        raise HttpError(403, f"This token may not {to}.")
    return token


def _stored(proposal: writing.Proposal, token: Token) -> Receipt:
    receipt = writing.submit(proposal, token)
    tally = readings.Tally.of(receipt.effect)
    return Receipt(
        id=receipt.sequence,
        new=tally.new,
        already_held=tally.held,
        before_this_pregnancy=tally.earlier,
        waiting=tally.waiting,
        taken_away=tally.taken_away,
        women_added=tally.women_added,
        problems=list(map(problem_as_dict, receipt.report.problems)),
    )


@api.post("/readings", response=Receipt)
def send_readings(request: HttpRequest, sent: Sent) -> Receipt:
    """Sending one again adds nothing. An unknown id is added as a woman, so that none is lost."""
    token = _allowed(request, "send")
    return _stored(json_api_readings.proposal(sent.readings, token, Clinic.objects.get()), token)


@api.post(
    "/fhir",
    response=Receipt,
    openapi_extra={
        "requestBody": {"content": {"application/fhir+json": {"schema": {"type": "object"}}}}
    },
)
def send_fhir(request: HttpRequest) -> Receipt:
    """A FHIR R4 bundle of Observations, whose subjects are Patient/HOSPITAL-NUMBER."""
    token, clinic = _allowed(request, "send"), Clinic.objects.get()
    held = staging.hold("bundle", [request.body], owner=0)
    try:
        path = staging.held(held, owner=0)
        assert path is not None
        records = staging.readings_in(path, "", staging.options_for(clinic), clinic.now())
        parsed = readings.parsed(records, json_api_readings.NAME)
        return _stored(parsed.proposal(channel=Channel.PROGRAM), token)
    finally:
        staging.discard(held, owner=0)


@api.get("/worklist", response=dict[str, Any])
def fetch_worklist(request: HttpRequest) -> dict[str, Any]:
    """As `gravida triage --format json` gives it."""
    LogEntry.write(_allowed(request, "fetch"), "fetched the list")
    clinic = Clinic.objects.get()
    load = cache.current(clinic)
    snapshots.keep(load, clinic)
    return report.as_dict(load.worklist, ())
