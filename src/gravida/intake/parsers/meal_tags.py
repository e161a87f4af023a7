"""Give each reading a slot from its tag, or from the clock where the tag falls short."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gravida.clinical.slots import SLOTS, Marker, Slot, Tag, parse_tag, slot_from_clock
from gravida.intake.tables.columns import Column, Mask, quoted

_MARKERS = (None, *Marker)
_BY_MARKER_AND_HOUR = np.array(
    [[SLOTS.index(slot_from_clock(hour, marker)) for hour in range(24)] for marker in _MARKERS],
    dtype=np.int8,
)
_BETWEEN_PARTS = re.compile(r"[()\[\],;]| - ")
_TAGS_NAMED, _LUNCH_HOUR = 8, 13


@dataclass(frozen=True)
class Slots:
    """Each reading's slot, as a position in `SLOTS`, with notes on what was assumed."""

    codes: NDArray[np.int8]
    inferred: Mask
    hours_after_meal: NDArray[np.int8]
    notes: list[str]


def understood(text: str) -> Tag | None:
    """Parse a tag, leaving out any comment, as in "After lunch (2h, pizza)". None if unknown."""
    if (tag := parse_tag(text)) is not None:
        return tag
    parts = _tag_parts(text)
    if not parts:
        return None
    return parse_tag(" ".join(parts)) or next(
        (tag for tag in map(parse_tag, parts) if tag and tag.slot), None
    )


def without_comments(text: str) -> str:
    """Return only those parts of a cell that are tags."""
    return ", ".join(_tag_parts(text))


def _tag_parts(text: str) -> list[str]:
    parts = map(str.strip, _BETWEEN_PARTS.split(text))
    return [part for part in parts if parse_tag(part) not in (None, Tag())]


def read_slots(tags: Column, at: NDArray[np.datetime64], timed: Mask) -> Slots:
    """Return each reading's slot and hours after the meal, from its tag and its time."""
    parsed = [understood(text) for text in tags.texts]
    known = [tag or Tag() for tag in parsed]

    def by_row(values: list[int]) -> NDArray[np.int8]:
        return np.array(values, np.int8)[tags.codes]

    stated = by_row([SLOTS.index(tag.slot) if tag.slot else -1 for tag in known])
    hour = at.view(np.int64) // 3600 % 24
    marker = by_row([_MARKERS.index(tag.marker) for tag in known])
    # With no time the meal is a guess, but `other` would give the reading too lax a target.
    is_guess = ~timed & (marker > 0) & (stated < 0)
    from_clock = _BY_MARKER_AND_HOUR[marker, np.where(is_guess, _LUNCH_HOUR, hour)]
    is_unknown = by_row([tag is None for tag in parsed]) == 1
    from_clock[(~timed & ~is_guess) | is_unknown] = SLOTS.index(Slot.OTHER)

    unknown = [text for text, tag in zip(tags.texts, parsed, strict=True) if tag is None]
    bare = [text for text, tag in zip(tags.texts, known, strict=True) if tag.names_only_the_meal]
    notes = [
        *([f"unknown tags were kept, in the slot 'other': {_some(unknown)}"] if unknown else []),
        *([f"{_some(bare)} taken to mean after the meal"] if bare else []),
        *(
            ["tags that name no meal, with no time, were counted as lunch"]
            if is_guess.any()
            else []
        ),
    ]
    hours = by_row([tag.hours_after_meal or 0 for tag in known])
    return Slots(np.where(stated < 0, from_clock, stated), stated < 0, hours, notes)


def _some(texts: list[str]) -> str:
    more = f" and {len(texts) - _TAGS_NAMED} more" if len(texts) > _TAGS_NAMED else ""
    return ", ".join(map(quoted, sorted(texts)[:_TAGS_NAMED])) + more
