"""What tells one of a sender's observations from another, and which one an amendment means.

An amendment is a correction or a retraction. It names its original by an id, but some senders use
an id again, so an id alone is not proof.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

_LONGEST_COUNTER = 4


@dataclass(frozen=True, slots=True)
class Observed:
    """One version of an observation. A field is empty where the sender left it out.

    `number` is her case-folded hospital number, and `what` names the kind of measurement. Like
    `time` and `value`, it is only ever compared. `reference` is how its sender referred to her.
    """

    id: str
    number: str = ""
    time: str = ""
    what: str = ""
    value: str = ""
    sender: str = ""
    reference: str = field(default="", compare=False)

    @property
    def name(self) -> str:
        """The `external_id` of its readings. Stored rows have it, so it must never change."""
        content = "\n".join((self.time, self.what, self.value)).encode()
        return f"{self.sender}: Observation/{self.id} {hashlib.sha256(content).hexdigest()[:16]}"

    @property
    def has_counter_for_id(self) -> bool:
        """Whether its id is a small number, such as each bundle may count from 1."""
        return self.id.isdecimal() and len(self.id) <= _LONGEST_COUNTER


def could_mean(amendment: Observed, earlier: Observed, is_retraction: bool) -> bool:
    """Return whether an amendment could be of an earlier observation that has its id."""
    if amendment.has_counter_for_id and amendment.what not in ("", earlier.what):
        return False
    if _agrees(amendment, earlier):
        return True
    if amendment.has_counter_for_id and amendment.value != earlier.value:
        return False
    is_for_another_woman = bool(amendment.time) and amendment.time == earlier.time
    return is_for_another_woman or (amendment.number == earlier.number and not is_retraction)


def meant(amendment: Observed, possible: Iterable[Observed]) -> list[Observed] | None:
    """Return the versions that an amendment means, of those that it could. None if in doubt."""
    chosen = list(possible)
    chosen = [one for one in chosen if _agrees(amendment, one)] or chosen
    chosen = [one for one in chosen if one.what == amendment.what] or chosen
    return chosen if len({(one.number, one.time, one.what) for one in chosen}) <= 1 else None


def _agrees(amendment: Observed, earlier: Observed) -> bool:
    """Return whether it has the same woman and time, so far as it gives them."""
    return amendment.number in ("", earlier.number) and amendment.time in ("", earlier.time)
