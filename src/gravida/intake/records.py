"""Any number of readings files, and a pregnancies table, as one set of records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import pandas as pd

from gravida.clinical.pregnancies import Pregnancy
from gravida.clinical.problems import Problem
from gravida.clinical.readings import codes, merged
from gravida.errors import InputError
from gravida.intake import layouts, pregnancy_columns
from gravida.intake.columns import quoted
from gravida.intake.ids import look_alikes, one_spelling
from gravida.intake.options import ReadOptions
from gravida.intake.pregnancies import read_pregnancies
from gravida.intake.readings import TableOfReadings, read_readings
from gravida.intake.tables import Source, open_table


@dataclass(frozen=True)
class Records:
    """Each row of a long table is one of `readings`, one of `duplicates` or one of `problems`.

    `notes` say what was assumed, such as an inferred unit.
    """

    readings: pd.DataFrame
    duplicates: int
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]
    pregnancies: tuple[Pregnancy, ...] | None = None


def read_records(
    sources: Sequence[Source], pregnancies: Source | None, options: ReadOptions, now: datetime
) -> Records:
    if not sources:
        raise InputError("No readings were given. Name at least one file.")
    options.check_column_names([*layouts.NAMES, *pregnancy_columns.NAMES])
    parts: list[TableOfReadings] = []
    found: set[str] = set()
    for source in sources:
        table = open_table(source, layouts.LAYOUT, options)
        found |= table.found
        parts.append(read_readings(table, options, now))
        del table
    _refuse_shared_names(sources, parts)
    problems = [problem for part in parts for problem in part.problems]
    notes = [note for part in parts for note in part.notes]

    listed = None
    if pregnancies is not None:
        table = open_table(pregnancies, pregnancy_columns.LAYOUT, options)
        found |= table.found
        register = read_pregnancies(table, options, now.date())
        listed = tuple(register.pregnancies)
        problems += register.problems
        notes += register.notes
    options.check_all_found(found)

    ids = {id_ for part in parts for id_ in part.readings["id"].cat.categories}
    registered = [pregnancy.id for pregnancy in listed or ()]
    spelling = one_spelling(ids | {problem.id for problem in problems if problem.id}, registered)
    notes += _check_look_alikes(set(spelling.values()), set(registered))
    readings = merged([_respelt(part.readings, spelling) for part in parts])
    return Records(
        readings,
        duplicates=sum(len(part.readings) for part in parts) - len(readings),
        problems=tuple(dict.fromkeys(replace(p, id=p.id and spelling[p.id]) for p in problems)),
        notes=tuple(dict.fromkeys(notes)),
        pregnancies=listed,
    )


def _respelt(readings: pd.DataFrame, spelling: dict[str, str]) -> pd.DataFrame:
    renumbered, ids = readings["id"].cat.categories.map(spelling).factorize()
    return readings.assign(
        id=pd.Categorical.from_codes(
            renumbered.astype(np.int32)[codes(readings["id"])], pd.Index(ids)
        )
    )


def _refuse_shared_names(sources: Sequence[Source], parts: Sequence[TableOfReadings]) -> None:
    """Two women's files, each called export.csv, must not become one woman."""
    seen: dict[str, pd.DataFrame] = {}
    for part in parts:
        if not part.has_ids:
            name, readings = part.readings["id"].iloc[0], part.readings[["time", "value"]]
            earlier = seen.setdefault(name.casefold(), readings)
            if earlier is not readings and earlier.merge(readings).shape[0] * 2 < min(
                len(earlier), len(readings)
            ):
                raise InputError(
                    f"Two of the {len(sources)} files have no id column and share the name "
                    f"{quoted(name)}. Name each after its woman, or add an id column."
                )


def _check_look_alikes(ids: set[str], registered: set[str]) -> list[str]:
    notes = []
    for alike in look_alikes(ids | registered):
        spellings = " and ".join(map(quoted, alike))
        if registered.isdisjoint(alike):
            notes.append(f"The ids {spellings} are taken as different women.")
        elif not registered.issuperset(alike):
            raise InputError(
                f"The ids {spellings} look like one woman, but only one is in the pregnancies "
                "table. A spreadsheet may have dropped leading zeros: write them the same way."
            )
    return notes
