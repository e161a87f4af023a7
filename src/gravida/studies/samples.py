"""From a cohort's columns to the sample that predictions are judged on."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gravida.clinical.measured import Measured
from gravida.errors import InputError
from gravida.intake.cohorts import variables
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.parsers.numbers import missing_cells
from gravida.intake.tables.columns import Column
from gravida.intake.tables.headers import mentions
from gravida.stats.arrays import Codes, Flags, Floats
from gravida.stats.baseline import Variable

_FEWEST_GROUPS = 20
_MOST_DESCRIBED = 40
_MOST_LEVELS_DESCRIBED = 12


def groups(cohort: Cohort, header: str | None) -> Codes:
    """Rows are one woman's if they share an id, or a value in the named column or one like it."""
    others = (
        [cohort.headed(header, "--group")]
        if header
        else filter(variables.numbers_a_woman, cohort.columns)
    )
    found: Codes = np.unique([id_.casefold() for id_ in cohort.ids], return_inverse=True)[1]
    for column in others:
        _, first, value = np.unique(
            column.map(str.casefold).astype(str), return_index=True, return_inverse=True
        )
        found = linked(found, np.where(missing_cells(column), np.arange(len(found)), first[value]))
    numbers = np.unique(found)
    if len(numbers) < min(_FEWEST_GROUPS, len(found) / 2):
        raise InputError(
            f"{cohort.name}: {header or 'the id'} has only {len(numbers)} values, too few to stand "
            "for women. Check --group, or leave out an id that is not hers with --column "
            "ignore=HEADER. To compare sites, use --subgroup."
        )
    return found


def linked(groups: Codes, twin: Codes) -> Codes:
    """With each row's group joined to that of its twin row."""
    size = int(groups.max()) + 1
    links = coo_array((np.ones(len(groups)), (groups, groups[twin])), shape=(size, size))
    return np.asarray(connected_components(links)[1][groups])


def subgroups(cohort: Cohort, headers: Sequence[str]) -> list[Variable]:
    columns = [cohort.headed(header, "--subgroup") for header in headers]
    return [variables.subgroups(c, cohort.options.missing, cohort.where(c)) for c in columns]


def ethnicity(cohort: Cohort) -> list[Variable]:
    """The subgroups that fairness asks for first, where the table has them."""
    columns = [column for column in cohort.columns if mentions(column.header, ("ethnic",))]
    found = [variables.variable(column, cohort.options.missing) for column in columns[:1]]
    return [variable for variable in found if 1 < len(variable.levels) <= variables.MOST_LEVELS]


def period(cohort: Cohort, header: str | None) -> Variable | None:
    if header is None:
        return None
    column = cohort.headed(header, "--period")
    return variables.periods(column, cohort.options, cohort.where(column))


def as_variable(measured: Measured) -> Variable:
    spec = measured.spec
    name = spec.with_unit
    return Variable(name, measured.values, tuple(spec.choices))


def other_variables(cohort: Cohort, used: Sequence[Column | None]) -> list[Variable]:
    """What else describes the women, without anything that could name one."""
    found: list[Variable] = []
    for column in cohort.columns:
        if column in used or variables.is_identifier(column):
            continue
        variable = variables.variable(column, cohort.options.missing)
        if len(variable.levels) <= _MOST_LEVELS_DESCRIBED and not np.isnan(variable.values).all():
            found.append(variable)
        if len(found) == _MOST_DESCRIBED:
            break
    return found


def refuse_one_outcome(outcome: Floats, judged: Flags, where: str) -> None:
    if not judged.any():
        raise InputError(f"{where}: no row has both an outcome and a usable prediction.")
    if len(np.unique(outcome[judged])) < 2:
        which = "every" if outcome[judged][0] else "no"
        raise InputError(
            f"{where}: {which} woman with a prediction had the outcome. With only one class the "
            "AUC is undefined. Use data with both outcomes, and check --outcome and --positive."
        )
