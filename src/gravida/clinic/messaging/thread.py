"""Her side of the thread: what her phone shows of it, and the facts for what she does there."""

from datetime import datetime
from typing import Any

import msgspec

from gravida.clinic.models import Fact, Message, Pregnancy
from gravida.clinical import regimens
from gravida.clinical.messages import CardState, DoseCard, MessageKind
from gravida.intake.parsers.ids import bare_id
from gravida.records import facts

_SHOWN = 50


class NoLongerStandsError(Exception):
    """A dose card or a message no longer stands. `code` is its `CardState`."""

    def __init__(self, code: CardState) -> None:
        super().__init__(code)
        self.code = code


def for_her(pregnancy: Pregnancy) -> list[dict[str, Any]]:
    """Return her latest messages, and any older one that waits for her, oldest first."""
    rows = list(pregnancy.messages.all())
    waiting = [row for row in rows[:-_SHOWN] if row.said.can_be_confirmed and row.said.card]
    return [_shown(row) for row in (*waiting, *rows[-_SHOWN:])]


def _shown(row: Message) -> dict[str, Any]:
    message = row.said
    is_team = message.kind in (MessageKind.ADVICE, MessageKind.NOTICE)
    return {
        "id": message.id,
        "kind": "message" if is_team else message.kind.value,
        "from": "her" if message.kind.is_hers else "team",
        "time": message.at.isoformat(),
        "text": message.text,
        "card": message.card and _card(message.card) | {"state": message.card_state},
        "read": message.read_at is not None,
        "confirmed": message.confirmed_at is not None,
        "can_confirm": message.can_be_confirmed,
    }


def _card(card: DoseCard) -> dict[str, Any]:
    """Return all her doses, each with the amount that it `was`, and those that are `stopped`."""
    was = {dose.place: dose.amount for dose in card.before}
    changes = regimens.differences(card.before, card.doses)
    return {
        "since": card.since.isoformat(),
        "doses": [msgspec.to_builtins(dose) | {"was": was.get(dose.place)} for dose in card.doses],
        "stopped": [msgspec.to_builtins(own.before) for own in changes if own.after is None],
    }


def receipt(pregnancy: Pregnancy, key: str, time: datetime, confirms: bool) -> facts.MessageRead:
    """Return the fact that she has read a message of hers, or has confirmed it.

    Raise LookupError if she was sent no such message, and NoLongerStandsError if it no longer stands.
    """
    row = pregnancy.messages.filter(key=key).first()
    if row and row.said.kind in (MessageKind.ADVICE, MessageKind.NOTICE):
        state, has_dose = row.said.card_state or CardState.CURRENT, row.card is not None
    else:
        # Her phone may have shown it with no signal, after it was undone.
        state, has_dose = CardState.WITHDRAWN, _as_sent(pregnancy, key).card is not None
    if confirms and state is not CardState.CURRENT:
        raise NoLongerStandsError(state)
    return facts.MessageRead(key, time, confirms, has_dose, about=pregnancy.anchor)


def _as_sent(pregnancy: Pregnancy, key: str) -> facts.MessageSent:
    """Return a message from the ledger, whether or not it stands."""
    hers = Fact.objects.filter(folder=bare_id(pregnancy.number), pregnancy=pregnancy.pk)
    for body in hers.filter(body__contains=key).exclude(body="").values_list("body", flat=True):
        if isinstance(fact := facts.decoded(body), facts.MessageSent) and fact.id == key:
            return fact
    raise LookupError(key)
