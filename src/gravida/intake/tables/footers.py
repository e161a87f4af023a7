"""Find the rows among a table's records that are totals, headings or footers."""

import re
from collections.abc import Sequence

import numpy as np

from gravida.intake.tables.columns import LETTER, Column, Mask

# What is typed for a woman whose number is not known.
NO_ID = (
    r"^(?:[-?]+|0{6,}|9{8,}|n/a|unknown|not known|missing|null|nan|tb[ac]|pending|awaited|new|"
    r"temp)$"
)
# Sum and Mean are also women's names.
_SUMMARY = (
    r"^(?:grand |sub-?|weekly )?(?:(?:totals?|averages?|avg|median|targets?)\b\D*|(?:sum|mean)"
    r"(?: *[(:=/]\D*| (?:of|for|values?|glucose|bg|readings?|levels?)\b\D*)?)$"
)
HEADING_WORDS = (
    r"\b(?:team|totals?|count|updated|printed|generated|exported|page \d+|report|clinic|caseload|"
    r"confidential|rows?|records?|patients|women|referrals|continued)\b"
)
_WORDS = rf"^\D*{LETTER}{{3}}\D*$|{LETTER}{{3}}.*[ :]|[ :].*{LETTER}{{3}}"
_MOST_CELLS = 2


def headings_and_footers(columns: Sequence[Column], ids: Column | None, height: int) -> Mask:
    """Mark the rows that describe the table, such as "Blue team" or "Total: 3", and no woman."""
    leading = next((column for column in columns if not column.blank.all()), None)
    if leading is None:
        return np.zeros(height, bool)
    summary = leading.matches(_SUMMARY)
    if ids is None:
        return summary
    # "Average" beside her own number is her risk group.
    summary &= ids.blank | ids.matches(_SUMMARY)
    is_worded = ids.matches(_WORDS) & ~ids.matches(NO_ID)
    if not (is_worded | ids.blank).any():
        return summary
    filled = np.sum([~column.blank for column in columns], axis=0)
    says_so = np.logical_or.reduce([column.matches(HEADING_WORDS) for column in columns])
    is_unlike = is_worded & (filled == 1) & ~ids.matches(r"^[^:/]*\d{3}[^:/]*$")
    is_unlike &= _unlike_the_others(ids, filled > _MOST_CELLS, is_worded)
    is_named = (ids.blank & (filled == 1) & says_so) | (is_worded & ids.matches(HEADING_WORDS))
    return np.asarray(summary | ((filled <= _MOST_CELLS) & (is_unlike | is_named)))


def _unlike_the_others(ids: Column, is_full: Mask, is_worded: Mask) -> Mask:
    """Mark the ids that are not shaped like the rest, in a table where those have digits."""
    usual = (is_full if is_full.any() else ~is_worded) & ~ids.blank
    if ids.matches(r"\d")[usual].sum() * 2 <= usual.sum():
        return np.zeros(len(ids), bool)
    shapes = ids.rewritten(lambda text: re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "A", text))).codes
    return ~np.isin(shapes, shapes[usual & ids.matches(r"\d")])
