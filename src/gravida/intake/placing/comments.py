"""Find the rows whose unread cells, such as a comment, say that all is not as it seems.

To set a column aside is to say what it held that day. Next week's file can have worse news in it.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gravida.clinical.problems import Fault
from gravida.intake.parsers import births
from gravida.intake.parsers.numbers import read_numbers
from gravida.intake.placing import care
from gravida.intake.placing.placement import IGNORE
from gravida.intake.tables.columns import Column, Mask, cell_fault
from gravida.intake.tables.headers import words
from gravida.intake.tables.table import Table

# A row's position, the column, and the fault.
Comment = tuple[int, Column, Fault]
_SPOILT = (
    r"invalid|not valid|vomit|cancel|wrong (?:patient|woman|blood|sample|person)|mislabel|"
    r"in error|abandon|"
    r"(?:test|gtt) incomplete|incomplete (?:test|o?gtt)|"
    r"not (?:complet|finish|toler|fast)|non-? ?fast|unable to|"
    r"h[ae]+moly[sz]|insufficient|reject|unsuitable|unreliable|disregard|delet|\bvoid|"
    r"please repeat|repeat (?:needed|required|test)"
)
_NOT_SPOILT = r"\b(?:no|not|nil|without)\W+(?:vomit|h[ae]+moly)"
_TYPE_1_OR_2 = r"\b(?:type ?(?:[12]|i{1,2}|one|two)|pre-? ?existing|mody)\b"
_EARLIER_GDM = r"\bgdm\b|gestational diab"
_NOT_HERS = r"mother|father|\bmum\b|\bdad\b|sister|brother|famil|\bfhx?\b|grand|aunt|uncle|parent"
_DENIED = r"\b(?:no|not|nil|never|risk of|screen\w*)\b[^,;.]{0,20}(?:gdm|diab|type)"
# A relative or a denial accounts for its own sentence, and not for the rest of the cell.
_NOT_OF_HER = rf"^no\b[^,;.]*|[^;.]*(?:{_NOT_HERS}|{_DENIED})[^;.]*"


def _unread(table: Table, unless: str = "^$") -> list[Column]:
    columns = [*table.columns, *table.assigned_to(IGNORE)]
    return [column for column in columns if not re.search(unless, words(column.header))]


def _comments(code: str, column: Column, rows: Mask) -> Iterator[Comment]:
    for i in np.flatnonzero(rows).tolist():
        yield i, column, cell_fault(code, column[i])


def on_tests(table: Table) -> Iterator[Comment]:
    """Yield each cell that says that its row's test was spoilt or withdrawn."""
    for column in _unread(table, rf"indication|reason for|clinical details|{care.OF_THE_PAST}"):
        heading = words(column.header)
        is_spoilt = say_it_was_spoilt(column)
        if re.search(_SPOILT, heading):
            is_spoilt |= column.matches(r"^(?:y|yes|true|1)$")
        elif re.fullmatch(r"(?:patient )?(?:fast(?:ed|ing)|valid|completed|tolerated)", heading):
            is_spoilt |= column.matches(r"^(?:n|no|false)$")
        yield from _comments("test_in_doubt", column, is_spoilt)


def say_it_was_spoilt(column: Column) -> Mask:
    """Mark the cells of free text that speak against a test."""
    return column.without(_NOT_SPOILT).matches(_SPOILT)


def on_births(table: Table, is_loss: Mask, also: Sequence[Column] = ()) -> Iterator[Comment]:
    """Yield each cell that speaks of a loss, in a row that was not read as one.

    Columns that were read for something else, such as the mode of birth, can be searched `also`.
    """
    for column in (*_unread(table, care.OF_THE_PAST), *also):
        says_so = births.tell_of_a_loss(column)
        if re.search(
            r"babies|f[oe]+tuses|plurality|(?:no|number)(?: of)? born", words(column.header)
        ):
            for live in table.assigned_to(care.LIVE_BIRTH.name):
                says_so |= read_numbers(column).value > read_numbers(live).value
        yield from _comments("loss_in_doubt", column, says_so & ~is_loss)


def on_treatments(table: Table) -> Iterator[Comment]:
    """Yield each cell that names a stronger drug than was read for its row."""
    read = care.strengths_read(table.assigned_to(care.TREATMENT.name), len(table))
    for column in _unread(table, care.NOT_TAKEN):
        yield from _comments("drug_in_doubt", column, care.drugs_named(column) > read)


def on_diabetes(table: Table, without_earlier_gdm: Mask | bool = False) -> Iterator[Comment]:
    """Yield each cell that says that she has diabetes, or had GDM where that was not read."""
    for column in _unread(table, rf"{_NOT_HERS}|partner"):
        hers = column.without(_NOT_OF_HER)
        is_of_diabetes = hers.matches(r"diab|\bdm\b") | ("diab" in column.header.lower())
        says_so = (hers.matches(_TYPE_1_OR_2) & is_of_diabetes) | hers.matches(r"\bt[12] ?dm?\b")
        says_so |= hers.matches(_EARLIER_GDM) & without_earlier_gdm
        yield from _comments("diabetes_in_doubt", column, says_so)
