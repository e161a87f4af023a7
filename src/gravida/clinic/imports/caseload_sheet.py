"""A pregnancies table, with the columns that only the clinic keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from gravida.clinic.models import Ending, Team
from gravida.clinical import pregnancies as rules
from gravida.clinical.inputs import YES, InputSpec
from gravida.clinical.problems import Problem
from gravida.intake.options import ReadOptions
from gravida.intake.parsers.values import read_choices
from gravida.intake.pregnancies import pregnancy_columns
from gravida.intake.pregnancies.rows import read_pregnancies
from gravida.intake.tables.columns import quoted
from gravida.intake.tables.table import Source, open_table
from gravida.questions.visits import LOSS

_MORE_COLUMNS = (
    InputSpec("team", ("midwifery team",)),
    InputSpec("interpreter", ("interpreter language", "needs interpreter", "interpreter needed")),
)
_SAYS_NO = ("", "no", "n", "none", "false", "0", "-")


@dataclass(frozen=True)
class Row:
    """One pregnancy. `more` has the clinic's own fields."""

    facts: rules.Pregnancy
    more: Mapping[str, str]
    problems: Sequence[Problem]


@dataclass(frozen=True)
class Sheet:
    """A woman's earlier pregnancies come before her latest."""

    rows: Sequence[Row]
    problems: Sequence[Problem]
    notes: Sequence[str]


def read_sheet(source: Source, options: ReadOptions, today: date) -> Sheet:
    table = open_table(source, pregnancy_columns.LAYOUT, options)
    own = {s.name: column for s in _MORE_COLUMNS if (column := table.column(s)) is not None}
    endings = {column: read_choices(column, LOSS, ()) for column in table.all_named(LOSS)}
    rest = tuple(c for c in table.columns if c not in (*own.values(), *endings))
    found = read_pregnancies(replace(table, columns=rest), options, today)
    positions = {row: i for i, row in enumerate(table.rows.tolist())}
    by_row: dict[int, list[Problem]] = {}
    for problem in found.problems:
        by_row.setdefault(problem.row, []).append(problem)

    teams = {name.casefold(): name for name in Team.objects.values_list("name", flat=True)}
    rows = []
    for facts, numbers in found.every:
        more: dict[str, str] = {}
        for row, i in ((n, positions[n]) for n in numbers if not table.shifted[positions[n]]):
            more |= {name: c[i] for name, c in own.items() if c[i].casefold() not in _SAYS_NO}
            for column, read in endings.items():
                is_loss = read.given[i] == list(LOSS.choices).index(YES)
                more |= {"ending": Ending.LOSS.value} if is_loss else {}
                if why := _doubt(column[i], is_loss, bool(read.unusable[i]), facts):
                    problem = Problem(table.name, row, column.header, *why, facts.id)
                    by_row.setdefault(row, []).append(problem)
        if team := more.get("team"):
            more["team"] = teams.setdefault(team.casefold(), team)
        rows.append(Row(facts, more, [p for row in numbers for p in by_row.get(row, ())]))
    return Sheet(rows, [p for row in sorted(by_row) for p in by_row[row]], found.notes)


def _doubt(
    outcome: str, is_loss: bool, is_unknown: bool, facts: rules.Pregnancy
) -> tuple[str, str] | None:
    """A loss that is missed leads to a routine call or letter."""
    if is_loss and not facts.ended_on:
        return f"Her outcome is {quoted(outcome)}, with no date", "Add ended_on"
    if is_unknown and facts.ended_on:
        return f"{quoted(outcome)} is not a known outcome", "Write live birth or loss"
    return None
