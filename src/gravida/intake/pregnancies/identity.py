"""The columns that say who a woman is, besides her hospital number."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from importlib import import_module

from gravida.clinical.inputs import InputSpec
from gravida.clinical.problems import Fault
from gravida.intake.options import ReadOptions
from gravida.intake.parsers.times import read_days
from gravida.intake.tables.columns import Column, cell_fault
from gravida.intake.tables.table import Table

SPECS = (
    InputSpec(
        "date_of_birth",
        ("dob", "d o b", "birth date", "birthdate", "maternal dob", "maternal date of birth"),
        unless=("baby", "infant", "child"),
    ),
    InputSpec(
        "national_number",
        ("nhs number", "nhs no", "nhs", "chi number", "chi", "national id", "national no"),
        unless=("baby", "infant", "child"),
    ),
    InputSpec("email", ("e mail", "email address", "e mail address")),
    InputSpec("language", ("preferred language", "first language", "main language")),
)
# Each is a module of python-stdnum. Scotland's and Northern Ireland's numbers check as NHS ones do.
NATIONAL_NUMBERS = {
    "gb.nhs": "UK: NHS, CHI or H&C number",
    "be.nn": "Belgium: national number",
    "fi.hetu": "Finland: HETU",
    "ie.pps": "Ireland: PPS number",
    "nl.bsn": "Netherlands: BSN",
    "no.fodselsnummer": "Norway: fødselsnummer",
    "se.personnummer": "Sweden: personnummer",
    "": "Not checked",
}
YOUNGEST, OLDEST = timedelta(days=9 * 365), timedelta(days=100 * 365)
_NOT_GIVEN = re.compile(
    r"\W*|#?n/?a|none|null|nan|unknown|not (?:known|recorded)|tbc", re.IGNORECASE
)


def national_number(text: str, scheme: str) -> str | Fault:
    """Return a national number with no spaces or dashes, or why it cannot be right."""
    compact = re.sub(r"[\s.,-]", "", text.removesuffix(".0")).upper()
    # A word, such as "pending", or one digit over and over, stands for a number that is not known.
    is_number = compact.isalnum() and len(re.findall(r"\d", compact)) >= 4 and len(set(compact)) > 1
    is_checked = scheme and (scheme != "gb.nhs" or re.fullmatch(r"\d{9,11}", compact))
    if not is_number or (is_checked and not import_module(f"stdnum.{scheme}").is_valid(compact)):
        return cell_fault("bad_national_number", text)
    return compact


@dataclass(frozen=True)
class Identities:
    """For each row of a table, the values that it gives, and the cells that cannot be used."""

    columns: list[Column]
    values: list[dict[str, str | date]]
    faults: list[tuple[int, Column, Fault]]


def read_identities(
    table: Table, other_dates: Mapping[str, Column], options: ReadOptions, today: date, scheme: str
) -> Identities:
    """Read these columns. The table's `other_dates` can show whether the day or month is first."""
    columns = {s.name: column for s in SPECS if (column := table.column(s)) is not None}
    read = Identities(list(columns.values()), [{} for _ in range(len(table))], [])
    for name, column in columns.items():
        cells: list[str | date | Fault] = column.map(str).tolist()
        if name == "date_of_birth":
            days = read_days({**other_dates, name: column}, options, table.name)[name].tolist()
            cells = [_date_of_birth(column[i], day, today) for i, day in enumerate(days)]
        elif name == "national_number":
            cells = column.map(lambda text: national_number(text, scheme)).tolist()
        is_given = column.map(lambda text: not _NOT_GIVEN.fullmatch(text), bool) & ~table.shifted
        for i in is_given.nonzero()[0].tolist():
            if isinstance(cell := cells[i], Fault):
                read.faults.append((i, column, cell))
            else:
                read.values[i][name] = cell
    return read


def _date_of_birth(text: str, day: date | None, today: date) -> date | Fault:
    is_likely = day and YOUNGEST <= today - day <= OLDEST
    return day if day and is_likely else cell_fault("bad_date_of_birth", text)
