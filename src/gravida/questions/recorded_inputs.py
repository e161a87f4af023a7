"""Match the values that the clinic records to the inputs that a scorer takes.

A scorer may call an input by another name, or spell its choices differently, so these rules are
those by which `Cohort.measured` reads a file. Each woman is matched by her own values alone.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gravida.clinical.inputs import YES, InputSpec
from gravida.clinical.measured import Measured
from gravida.clinical.problems import Fault
from gravida.clinical.quantities import Quantity, Value
from gravida.errors import InputError
from gravida.intake.parsers.values import YES_OR_NO, choice_key
from gravida.intake.tables.headers import mentions, same_header, says
from gravida.questions.visits import as_text, has_one_unit

Rows = Sequence[Mapping[str, Value]]
_CHOICES_NAMED = 8


class _UnusableError(Exception):
    """A value was recorded, but the scorer cannot take it. The message says why."""


def can_supply(names: Collection[str], spec: InputSpec) -> bool:
    """Whether values recorded under these names can give a scorer this input."""
    return bool(_matching(names, spec) or _implying(names, spec))


def measured(spec: InputSpec, rows: Rows, names: Collection[str] = ()) -> Measured:
    """Return one input of a scorer for every row. It is missing where a row does not have it.

    `names` are any that could have been recorded, besides those in the rows. Raises `InputError`
    if two recorded names could each be the input.
    """
    recorded = dict.fromkeys(name for row in rows for name in row)
    names = [*dict.fromkeys([*names, *recorded])]
    matches = [name for name in _matching(names, spec) if name in recorded]
    if len(matches) > 1:
        raise InputError(f"{' and '.join(matches)} could each be the {spec.name}")
    result = (
        _read(spec, rows, matches[0]) if matches else Measured.of(spec, np.full(len(rows), np.nan))
    )
    for name in recorded if spec.choices else ():
        if name not in matches and says(name, spec.vague_synonyms):
            # Her ethnic group answers for "high-prevalence ethnicity" where that was left blank.
            is_gap = ~result.known & ~result.unusable
            filled = np.where(is_gap, _read(spec, rows, name).given, result.given)
            result = replace(result, given=filled)
    for name in _implying(recorded, spec):
        result = _with_implied(result, _read(spec, rows, name))
    return result


def _matching(names: Collection[str], spec: InputSpec) -> list[str]:
    """Find an input by the header that it was fitted under, a synonym, or else a vague one."""
    if exact := [name for name in names if spec.header and same_header(name, spec.header)]:
        return exact
    allowed = [name for name in names if not mentions(name, spec.unless)]
    clear = [name for name in allowed if says(name, (spec.name, *spec.synonyms))]
    return clear or [name for name in allowed if says(name, spec.vague_synonyms)]


def _implying(names: Collection[str], spec: InputSpec) -> list[str]:
    return [name for name in names if says(name, spec.implied_by)]


def _with_implied(stated: Measured, implied: Measured) -> Measured:
    """Count a yes to one input, such as earlier GDM, as a yes to another: ever high glucose."""
    yes = list(stated.spec.choices).index(YES)
    in_doubt = np.where(implied.unusable & (stated.given != yes), np.nan, stated.given)
    return replace(
        stated,
        given=np.where(implied.given == yes, yes, in_doubt),
        objections={**implied.objections, **stated.objections},
    )


def _read(spec: InputSpec, rows: Rows, name: str) -> Measured:
    given, unit, objections = np.full(len(rows), np.nan), np.zeros(len(rows), np.int8), {}
    positions, missing = _choice_positions(spec), set(map(choice_key, spec.missing))
    for i, row in enumerate(rows):
        if name not in row:
            continue
        try:
            if spec.choices:
                given[i] = _choice(spec, as_text(name, row[name]), positions, missing)
            else:
                given[i], unit[i] = _number(spec, name, row[name], missing)
        except _UnusableError as error:
            objections[i] = error.args[0]
    return Measured(spec, given, unit, objections)


def _choice_positions(spec: InputSpec) -> dict[str, int]:
    """Map every spelling of an input's choices to the position of that choice."""
    usual = YES_OR_NO if spec.is_yes_or_no else {}
    return {
        choice_key(spelling): position
        for position, (choice, spellings) in enumerate(spec.choices.items())
        for spelling in (choice, *spellings, *usual.get(choice, ()))
    }


def _choice(
    spec: InputSpec, choice: str, positions: Mapping[str, int], missing: Collection[str]
) -> float:
    """Return the position of a choice. A model may take a count, such as parity, as one."""
    spelling = choice_key(choice)
    if spelling in positions:
        return positions[spelling]
    if spelling in missing:
        return np.nan
    if spec.otherwise in spec.choices:
        return list(spec.choices).index(str(spec.otherwise))
    allowed = ", ".join(list(spec.choices)[:_CHOICES_NAMED])
    raise _UnusableError(Fault("unknown_choice", (choice, allowed)))


def _number(
    spec: InputSpec, name: str, value: Value, missing: Collection[str]
) -> tuple[float, int]:
    """Return a number, and the position of its unit among the input's."""
    if not isinstance(value, Quantity):
        if choice_key(value) in missing:
            return np.nan, 0
        raise _UnusableError(Fault("bad_number", (value,)))
    # A model may have been fitted on bare numbers for an input that has only one unit.
    unit = "" if not spec.unit and has_one_unit(name) else value.unit
    if unit not in spec.ranges:
        raise _UnusableError(
            Fault("wrong_unit", (unit,)) if unit else Fault("not_recorded_in_unit", (spec.unit,))
        )
    is_code = bool(missing) and choice_key(f"{value.value:g}") in missing
    if objection := spec.fault(value.value, unit):
        if is_code:
            return np.nan, 0
        raise _UnusableError(objection)
    if is_code and unit == spec.unit:
        raise _UnusableError(Fault("code_for_missing", (f"{value.value:g}",)))
    return value.value, list(spec.ranges).index(unit)
