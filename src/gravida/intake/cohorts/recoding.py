"""A dictionary's `recode` cell, such as "N0=No; 999=(blank)", and its effect on a column."""

import re
from collections.abc import Mapping

from gravida.clinical.inputs import NO
from gravida.errors import InputError
from gravida.intake.parsers.numbers import missing_cells
from gravida.intake.parsers.values import YES_OR_NO, choice_key
from gravida.intake.tables.columns import Column, quoted

BLANK, ANY_OTHER = "(blank)", "*"
_SPREADSHEET_ERROR, _A_YES = r"^#(?:ref|value|name|div/0|num|null)[!?]$", r"^(?:y|true|yes\b.*)$"
# The = of "<=5" is part of a value.
_BECOMES = re.compile(r"->|→|(?<![<>])=")


def parse_recoding(text: str) -> dict[str, str]:
    """Return each old value with its new one. An empty cell is `BLANK` on either side."""
    recoding: dict[str, str] = {}
    for pair in filter(str.strip, _pairs(text)):
        sides = _BECOMES.split(pair)
        if len(sides) != 2:
            raise InputError(f"write {quoted(pair.strip())} as OLD=NEW, with ; between pairs.")
        new = _value(sides[1])
        for old in map(_value, sides[0].split("|")):
            if any(_key(old) == _key(other) and new != to for other, to in recoding.items()):
                raise InputError(f"{quoted(old)} is recoded in two ways.")
            recoding[old] = new
    return recoding


def recoded(column: Column, recoding: Mapping[str, str]) -> Column:
    """Return the column with its values replaced."""
    new = {_key(old): to for old, to in recoding.items() if old != ANY_OTHER}
    new |= {_key(text): recoding[ANY_OTHER] for text in others(column, recoding)}
    return column.rewritten(lambda text: new.get(_key(text), text).replace(BLANK, ""))


def others(column: Column, recoding: Mapping[str, str]) -> list[str]:
    """Return the values that `ANY_OTHER` replaces.

    It never makes an answer of a missing value or a spreadsheet's error, nor a no of a yes.
    """
    if ANY_OTHER not in recoding:
        return []
    values, named = Column.from_texts(column.texts), set(map(_key, recoding))
    is_spared = missing_cells(values) | values.matches(_SPREADSHEET_ERROR)
    if choice_key(recoding[ANY_OTHER]) in YES_OR_NO[NO]:
        is_spared |= values.matches(_A_YES)
    return [text for text in values.take(~is_spared).texts if _key(text) not in named]


def holds(column: Column, old: str) -> bool:
    """Return whether a recoding's old value occurs in a column."""
    return old == ANY_OTHER or _key(old) in map(_key, column.texts)


def _pairs(text: str) -> list[str]:
    for separator in (";", ",", "|"):
        parts = text.split(separator)
        is_list = len(parts) > 1 and all(map(_BECOMES.search, filter(str.strip, parts)))
        if is_list or (separator == ";" and len(parts) > 1):
            return parts
    return [text]


def _value(text: str) -> str:
    text = text.strip().strip("\"'")
    return BLANK if text.casefold() in ("", BLANK, "blank") else text


def _key(text: str) -> str:
    return "" if text == BLANK else choice_key(text) or text
