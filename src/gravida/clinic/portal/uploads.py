"""Her sensor's or meter's export. It only ever goes to her own record, whatever id it has."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from http import HTTPStatus
from pathlib import PurePath
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.views.decorators.http import require_POST
from msgspec import structs

from gravida.clinic.imports import readings, staging
from gravida.clinic.ledger import writing
from gravida.clinic.ledger.writing import Proposal
from gravida.clinic.models import Channel, Pregnancy
from gravida.clinic.portal import diary, identity, rate_limits
from gravida.clinic.portal.access import Request, even_if_paused, refusal
from gravida.clinical.problems import Fault
from gravida.errors import InputError
from gravida.intake.options import NOBODY
from gravida.intake.readings.records import Records, read_records
from gravida.records.facts import RowUnread

# Two years of a sensor's readings are about 10 MB.
LARGEST_BYTES = 20_000_000
# No member of staff has this id, so none can open her file while it is being read.
_OWNER = 0
_ADVISED_FOR = timedelta(days=1)


@even_if_paused
@require_POST
def upload(request: Request) -> HttpResponse:
    """Store a file's readings. Staff are told of one that cannot be used, as it may hold a low."""
    if int(request.headers.get("Content-Length") or 0) > LARGEST_BYTES:
        return refusal("too_large", HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    if not rate_limits.UPLOADS.allows(request.phone.digest):
        return refusal("too_many", HTTPStatus.TOO_MANY_REQUESTS)
    try:
        file = request.FILES.get("file")
    except MultiPartParserError:
        file = None
    if file is None:
        return refusal("unreadable", HTTPStatus.BAD_REQUEST)
    records = _read(file, request)
    has_several = records is not None and len(staging.ids_in(records)) > 1
    with writing.locked():
        if (pregnancy := identity.pregnancy_with(request.phone.pregnancy_key)) is None:
            return refusal("not_joined", HTTPStatus.UNAUTHORIZED)
        if records is None or has_several:
            writing.submit(_unusable(pregnancy, request.clinic.now()), request.phone)
            code = "several_people" if has_several else "unreadable"
            return refusal(code, HTTPStatus.UNPROCESSABLE_ENTITY)
        receipt = writing.submit(_proposal(records, pregnancy), request.phone)
    tally = readings.Tally.of(receipt.effect)
    unread = sum(problem.may_hide_risk for problem in records.problems)
    last = _last_reading(records, request.clinic.now())
    return JsonResponse({"readings": tally.new + tally.earlier, "unread": unread, "last": last})


def _last_reading(records: Records, now: datetime) -> dict[str, Any] | None:
    """Return the reading that a file ends with, if it is new enough for her phone to advise on."""
    table = records.readings
    recent = table[table["timed"] & (table["time"] >= now - _ADVISED_FOR)]
    if recent.empty:
        return None
    last = recent.sort_values("time").iloc[-1]
    off_scale = (word for word, end in diary.OFF_SCALE.items() if last["censored"] == end)
    value = next(off_scale, None) or round(float(last["value"]), 2)
    return {"time": last["time"].isoformat(), "value": value, "unit": last["unit"]}


def _read(file: "UploadedFile[bytes]", request: Request) -> Records | None:
    """Return what a file holds, if it has anything. Its name is dropped, as it may be hers."""
    suffix = re.sub(r"[^.a-z]", "", PurePath(file.name or "").suffix.lower())[:10]
    token = staging.hold(f"Her upload{suffix}", file.chunks(), _OWNER)
    options = replace(staging.options_for(request.clinic), id=NOBODY)
    try:
        path = staging.held(token, _OWNER)
        now = request.clinic.horizon(request.clinic.now())
        records = read_records([path], None, options, now) if path else None
    except InputError:
        return None
    finally:
        staging.discard(token, _OWNER)
    return records if records and staging.ids_in(records) else None


def _proposal(records: Records, pregnancy: Pregnancy) -> Proposal:
    hers = staging.given_to(pregnancy.number, records)
    # Even a row with no id is hers, and may hide a low.
    hers = replace(hers, problems=tuple(replace(p, id=pregnancy.number) for p in hers.problems))
    proposal = readings.parsed(hers, "uploaded a file").proposal()
    facts = [(n, structs.replace(fact, about=pregnancy.anchor)) for n, fact in proposal.facts]
    return replace(proposal, channel=Channel.PHONE, facts=facts, about=pregnancy.anchor)


def _unusable(pregnancy: Pregnancy, now: datetime) -> Proposal:
    row = RowUnread("Her phone", Fault("phone_file_unusable"), now, about=pregnancy.anchor)
    return Proposal(Channel.PHONE, "sent an unusable file", [(pregnancy.number, row)])
