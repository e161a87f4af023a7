"""Find the rows in which a stray separator has moved cells into the wrong columns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise

import numpy as np

from gravida.intake.tables.columns import Column, Mask
from gravida.intake.tables.headers import (
    says,
)
from gravida.intake.tables.table import NOTES


def with_whole_note(columns: Sequence[Column], width: int) -> list[Column]:
    """Return the header's columns. If the last is a note, the cells past it are the rest of it."""
    *others, last = columns[:width]
    if len(columns) > width and says(last.header, NOTES):
        whole = reduce(Column.joined, columns[width:], last)
        last = replace(whole, header=last.header, position=last.position)
    return [*others, last]


def spilt_into_notes(columns: Sequence[Column]) -> Mask:
    """Mark the rows where an unquoted "5,9" has run into a cell that was left off."""
    spilt = np.zeros(len(columns[0]), dtype=bool)
    for left, right in pairwise(columns):
        if not right.header or says(right.header, (*NOTES, "tag", "meal")):
            spilt |= right.matches(r"^\d$") & left.matches(r"^\d\d?$")
    return spilt


def shifted_rows(columns: Sequence[Column], width: int, too_long: Mask) -> Mask:
    """Mark the long rows that no trailing separator, or comma in a last note, explains."""
    suspect = np.zeros(len(too_long), dtype=bool)
    if not too_long.any():
        return suspect
    if not says(columns[width - 1].header, NOTES):
        for column in columns[width:]:
            suspect |= ~column.blank
    for left, right in pairwise(columns):
        suspect |= left.matches(r"^\d\d?$") & right.matches(r"^\d$")
        suspect |= left.matches(r"^\d$") & right.matches(r"^\d\d$")
    return suspect & too_long
