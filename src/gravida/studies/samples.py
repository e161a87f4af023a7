"""From a cohort's columns to the sample that predictions are judged on."""

from collections.abc import Sequence

import numpy as np

from gravida.clinical.measured import Measured
from gravida.errors import InputError
from gravida.intake import variables
from gravida.intake.cohorts import Cohort
from gravida.intake.columns import Column
from gravida.intake.headers import mentions
from gravida.stats.arrays import Codes, Flags, Floats
from gravida.stats.baseline import Variable

_FEWEST_GROUPS = 20
_MOST_DESCRIBED = 40
_MOST_LEVELS_DESCRIBED = 12


def groups(cohort: Cohort, header: str | None) -> Codes:
    """Rows that share an id, or a value in the named column, are one woman's."""
    labels = cohort.ids
    if header:
        cells = cohort.headed(header, "--group").map(str)
        labels = [cell or f"\0{id_}" for cell, id_ in zip(cells, cohort.ids, strict=True)]
    numbers: dict[str, int] = {}
    found = np.array([numbers.setdefault(label.casefold(), len(numbers)) for label in labels])
    if len(numbers) < min(_FEWEST_GROUPS, len(found) / 2):
        raise InputError(
            f"{cohort.name}: {header or 'the id'} has only {len(numbers)} values, too few to stand "
            "for women. Check --group, or leave out an id that is not hers with --column "
            "ignore=HEADER. To compare sites, use --subgroup."
        )
    return found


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
    name = f"{spec.shown} ({spec.unit})" if spec.unit else spec.shown
    return Variable(name, measured.values, tuple(spec.choices))


def other_variables(cohort: Cohort, used: Sequence[Column | None]) -> list[Variable]:
    """What else describes the women, without anything that could name one."""
    found: list[Variable] = []
    for column in cohort.columns:
        if any(column is other for other in used) or variables.is_identifier(column):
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
