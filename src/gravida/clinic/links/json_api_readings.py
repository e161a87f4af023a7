"""The body of `POST /api/readings`. Each row is checked by itself, so that none stops another."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from gravida.clinic.imports.parsed import unread_rows
from gravida.clinic.ledger.writing import LONGEST_NUMBER, Proposal
from gravida.clinic.links import receipts, sent_values
from gravida.clinic.links.sent_values import Clock, SentValue
from gravida.clinic.models import Channel, Token
from gravida.clinical.problems import Fault
from gravida.errors import InputError
from gravida.intake.json_cells import cell, shown
from gravida.intake.tables.columns import cell_fault

MOST_READINGS = 100_000
_LONGEST_ID = 200
_EXPECTED = {
    "id": "her hospital number as text",
    "time": "an ISO 8601 time as text",
    "value": "a number, HI or LO",
    "unit": "mmol/L or mg/dL",
    "slot": "a meal tag as text",
    "kind": "meter, scan or sensor",
    "hours_after_meal": "1 or 2",
    "external_id": f"text of at most {_LONGEST_ID} characters",
    "withdrawn": "true or false",
}


def _not_true(value: object) -> object:
    """Keep `true` from passing for 1, which it equals in Python."""
    return str(value) if isinstance(value, bool) else value


class _Row(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    id: Annotated[str, Field(description="Her hospital number", max_length=LONGEST_NUMBER)]


class SentReading(_Row):
    time: Annotated[str, Field(description="ISO 8601: local, with an offset, or a date alone")]
    value: Annotated[float | str, Field(description="A number, HI or LO")]
    unit: Literal["mmol/L", "mg/dL"]
    slot: Annotated[str, Field(description="Such as fasting, after_lunch or before meal")] = ""
    kind: Literal["meter", "scan", "sensor"] = "meter"
    hours_after_meal: Annotated[Literal[1, 2] | None, BeforeValidator(_not_true)] = None
    external_id: Annotated[
        str,
        Field(description="Your id for it. Sent again, it replaces the first"),
        Field(max_length=_LONGEST_ID),
    ] = ""
    withdrawn: Annotated[bool, Field(description="Takes back the one with this external_id")] = (
        False
    )


class Withdrawal(_Row):
    external_id: Annotated[str, Field(min_length=1, max_length=_LONGEST_ID)]
    withdrawn: Literal[True]


def schema() -> dict[str, Any]:
    """Return the JSON Schema of a well-formed request."""
    rows = [model.model_json_schema() for model in (SentReading, Withdrawal)]
    rows.append({"title": "UnusableRow", "description": "Any other row is listed in `problems`"})
    listed = {"type": "array", "items": {"anyOf": rows}, "minItems": 1, "maxItems": MOST_READINGS}
    return {"type": "object", "properties": {"readings": listed}, "required": ["readings"]}


def proposal(body: Any, token: Token, clock: Clock) -> Proposal:
    """Return the submission for a request. Each program's own ids are kept apart from others'."""
    withdrawn: dict[str, dict[str, None]] = defaultdict(dict)
    values, problems = [], []
    for row, given in enumerate(_rows(body), 1):
        number = cell(given, "id") if _has_plain_id(given) else ""
        if fault := sent_values.number_fault(number):
            problems.append(clock.problem(row, fault, ""))
        elif isinstance(sent := _checked(given), Fault):
            problems.append(clock.problem(row, sent, number, cell(given, "time")))
        elif isinstance(sent, Withdrawal):
            withdrawn[number][_external_id(sent, token)] = None
        else:
            values.append(_value(row, sent, given, _external_id(sent, token)))
            # Sent after its withdrawal, it is a replacement.
            withdrawn[number].pop(values[-1].external_id, None)
    table, unread = sent_values.read(values, clock)
    problems = sorted([*problems, *unread], key=lambda problem: problem.row)
    return Proposal(
        Channel.PROGRAM,
        sent_values.NAME,
        list(unread_rows(problems, adds_woman=True)),
        table,
        withdrawn={number: list(own) for number, own in withdrawn.items() if own},
        report=partial(receipts.report, problems),
    )


def _rows(body: Any) -> Sequence[Any]:
    rows = body.get("readings") if isinstance(body, dict) else None
    if not isinstance(rows, list) or not 0 < len(rows) <= MOST_READINGS:
        raise InputError(f'Send {{"readings": [...]}}, with 1 to {MOST_READINGS:,} readings.')
    return rows


def _has_plain_id(given: Any) -> bool:
    """Return whether a row's id is text, or a whole number that shows whose problem it is."""
    return isinstance(given, dict) and type(given.get("id")) in (str, int)


def _checked(given: Any) -> SentReading | Withdrawal | Fault:
    """Return a row as what it is, or its fault. A key whose value is null is taken as absent."""
    if not isinstance(given, dict):
        return Fault("row_not_an_object")
    keys = {key: given[key] for key in _EXPECTED if given.get(key) is not None}
    is_withdrawal = keys.get("withdrawn") is True
    if is_withdrawal and not (cell(keys, "id") and cell(keys, "external_id")):
        return Fault("withdrawal_without_id")
    try:
        return (Withdrawal if is_withdrawal else SentReading).model_validate(keys)
    except ValidationError as error:
        key, value = str(error.errors()[0]["loc"][0]), cell(keys, "value")
    if key not in keys:
        return cell_fault("key_missing", key)
    if key == "value":
        return cell_fault("reading_unreadable", shown(keys[key]))
    return cell_fault("key_unusable", key, shown(keys[key]), value, _EXPECTED[key])


def _external_id(sent: SentReading | Withdrawal, token: Token) -> str:
    return sent.external_id and f"{token.name}: {sent.external_id}".replace("\0", "")


def _value(row: int, sent: SentReading, given: Any, external_id: str) -> SentValue:
    number, time, value, tag = (cell(given, key) for key in ("id", "time", "value", "slot"))
    hours = str(sent.hours_after_meal or "")
    return SentValue(row, number, time, value, sent.unit, tag, sent.kind, hours, external_id)
