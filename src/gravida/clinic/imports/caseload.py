"""The caseload: a pregnancies table, with the columns that only the clinic keeps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from gravida.clinic.imports.parsed import Choices, Parsed, left_over, unread_rows
from gravida.clinic.ledger.effects import Effect
from gravida.clinic.ledger.writing import Proposal, Report
from gravida.clinic.models import Channel, Clinic
from gravida.clinical.inputs import ID, YES
from gravida.clinical.pregnancies import Pregnancy
from gravida.clinical.problems import Fault, Problem
from gravida.intake.options import ReadOptions
from gravida.intake.parsers.births import LOSS, read_losses
from gravida.intake.placing import comments
from gravida.intake.pregnancies import pregnancy_columns
from gravida.intake.pregnancies.identity import read_identities
from gravida.intake.pregnancies.rows import read_pregnancies
from gravida.intake.readings import layouts
from gravida.intake.tables.columns import cell_fault
from gravida.intake.tables.table import Source, Table, open_table
from gravida.records.facts import CaseloadRow, Details, Fact

_AS_READ = [name for name in Details.__annotations__ if name in Pregnancy.__annotations__]
_LONGEST = {"name": 200, "phone": 100, "pinned": 200}
_Outcomes = tuple[str, list[str], list[bool], list[bool]]
_Row = tuple[str, CaseloadRow, list[Problem]]


def read(source: Source, name: str, options: ReadOptions, clinic: Clinic) -> Parsed:
    """Read a caseload. A woman's earlier pregnancies come before her latest."""
    options.check_column_names([ID.name, *pregnancy_columns.NAMES, *layouts.NAMES])
    table, today = open_table(source, pregnancy_columns.LAYOUT, options), clinic.now().date()
    options.check_all_found(table.found)
    table = pregnancy_columns.placed(table, options)
    dates = {name: column for name, column in table.assigned if name in pregnancy_columns.DATES}
    identities = read_identities(
        table, pregnancy_columns.ABOUT_HER, dates, options, today, clinic.national_numbers
    )
    pregnancies = read_pregnancies(table, options, today)

    cells: list[dict[str, Any]] = identities.values
    numbers, outcomes = table.rows.tolist(), list(_outcomes(table))
    position = {number: i for i, number in enumerate(numbers) if not table.shifted[i]}
    by_row: dict[int, list[Problem]] = defaultdict(list)
    for problem in pregnancies.problems:
        by_row[problem.row].append(problem)
    doubts = defaultdict(list)
    for i, column, fault in _comments(table, outcomes):
        doubts[numbers[i]].append((column.header, fault))
    owners, rows = {}, []
    for pregnancy, own_rows in pregnancies.every:
        extra: dict[str, Any] = {}
        is_loss = False
        for i in (position[number] for number in own_rows if number in position):
            owners[i], extra = pregnancy.id, extra | cells[i]
            by_row[numbers[i]] += [
                Problem(table.name, numbers[i], *doubt, pregnancy.id)
                for doubt in doubts[numbers[i]]
            ]
            for header, texts, losses, unknown in outcomes:
                is_loss |= losses[i]
                if fault := _doubt(texts[i], losses[i], unknown[i], pregnancy):
                    by_row[numbers[i]].append(
                        Problem(table.name, numbers[i], header, fault, pregnancy.id)
                    )
        if disputed := _disputed([cells[position[n]] for n in own_rows if n in position]):
            extra = {field: value for field, value in extra.items() if field not in disputed}
            fault = Fault("rows_disagree", (", ".join(disputed),))
            by_row[own_rows[-1]].append(
                Problem(table.name, own_rows[-1], None, fault, pregnancy.id)
            )
        problems = [problem for number in own_rows for problem in by_row.get(number, ())]
        rows.append((pregnancy.id, _fact(pregnancy, extra, is_loss), problems))
    for i, column, fault in (own for own in identities.faults if own[0] in owners):
        problem = Problem(
            table.name, numbers[i], column.header, fault, owners[i], may_hide_risk=False
        )
        by_row[numbers[i]].append(problem)
    everyones = [problem for number in sorted(by_row) for problem in by_row[number]]
    return Parsed(
        pregnancy_columns.CASELOAD, partial(_proposal, name, rows, everyones), pregnancies.notes
    )


def _comments(table: Table, outcomes: Sequence[_Outcomes]) -> list[comments.Comment]:
    """Return what unread cells say of her treatment, her diabetes or a loss."""
    is_loss = np.any(
        [np.zeros(len(table), bool), *(losses for _, _, losses, _ in outcomes)], axis=0
    )
    return [
        *comments.on_treatments(table),
        *comments.on_diabetes(table),
        *comments.on_births(table, is_loss),
    ]


def _disputed(rows: Sequence[dict[str, Any]]) -> list[str]:
    """Return the fields for which one pregnancy's rows give different values."""
    if len(rows) < 2:
        return []
    names = {name for row in rows for name in row}
    return sorted(name for name in names if len({row[name] for row in rows if name in row}) > 1)


def _outcomes(table: Table) -> Iterator[_Outcomes]:
    """Yield each outcome column's header and cells, which are losses, and which are not known."""
    for column, read in read_losses(table, ()):
        is_loss = read.given == list(LOSS.choices).index(YES)
        yield column.header, column.map(str).tolist(), is_loss.tolist(), read.unusable.tolist()


def _doubt(outcome: str, is_loss: bool, is_unknown: bool, pregnancy: Pregnancy) -> Fault | None:
    """Return what is wrong with an outcome. A loss that is missed leads to a routine letter."""
    if is_loss and not pregnancy.ended_on:
        return cell_fault("loss_without_date", outcome)
    return cell_fault("unknown_outcome", outcome) if is_unknown and pregnancy.ended_on else None


def _fact(pregnancy: Pregnancy, extra: dict[str, Any], is_loss: bool) -> CaseloadRow:
    read = vars(pregnancy)
    details = {name: read[name] for name in _AS_READ if read[name] is not None} | extra
    for name, target in pregnancy_columns.TARGETS.items() if pregnancy.own_targets else ():
        if target in pregnancy.own_targets:
            details[name] = pregnancy.own_targets[target]
    for name in _LONGEST.keys() & details.keys():
        details[name] = details[name][: _LONGEST[name]]
    return CaseloadRow(
        cast(Details, details),
        pregnancy.treatment,
        pregnancy.treatment_since if pregnancy.treatment else None,
        pregnancy.ended_on,
        is_loss and pregnancy.ended_on is not None,
        pregnancy.last_review,
    )


def _proposal(
    name: str, rows: Sequence[_Row], problems: Sequence[Problem], choices: Choices
) -> Proposal:
    facts: list[tuple[str, Fact]] = []
    for number, row, own in rows:
        if choices.has(number):
            facts += [
                (number, choices.applied_to(number, row)),
                *unread_rows(own, adds_woman=False),
            ]
    kept = [problem for problem in problems if choices.has(problem.id)]
    return Proposal(Channel.FILE, name, facts, report=partial(_report, kept))


def _report(problems: Sequence[Problem], effect: Effect) -> Report:
    added = effect.all_of("pregnancy")
    new_keys = {change.pregnancy for change in added}
    changed = sum(
        not any(change.pregnancy in new_keys for change in woman.changes)
        for woman in effect.changed
    )
    faults = [problem for problem in problems if problem.fault.code != "heading_or_footer"]
    summary = f"{len(added):,} added, {changed:,} changed, {left_over(effect, faults)}"
    return Report(f"The caseload: {summary}", problems)
