"""Parse glucose cells, and settle the unit that each is in."""

import math
import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from gravida.clinical.inputs import GLUCOSE, SHARE_NEEDED_TO_INFER_UNIT, InputSpec
from gravida.clinical.units import UNIT_PATTERN, UNITS, Limit, Unit, find_unit
from gravida.errors import InputError
from gravida.intake.tables.columns import Column, Mask

NO_UNIT = -1

# A bound counts as LO or HI where it proves a low or a very high: "<5.0" does not.
_SCALE_BOTTOM, _SCALE_TOP = Limit(4.0, 72), Limit(11.1, 200)
_OFF_SCALE = re.compile(r"0?(?:(?P<high>hi|high)|lo|low)[!.*]*(?: ?[(,-]\D*)?")
_NUMBER = re.compile(
    r"(?P<bound>[<>≤≥])?=? ?(?P<number>[+-]?(?:\d+(?:[.,·]\d*)?|[.,]\d+)(?:e[+-]?\d{1,3})?)"
    r"(?P<comment>(?:[ (\[*!?]|-(?= ?[a-z])|(?<=\d)[hl]$)\D*)?"
)
_NOT_GLUCOSE = re.compile(r"\b(?:u|iu|units?|[ap]\.?m|g|mg|kg|ml|carbs?|hrs?|hours?|mins?|mol)\b|%")
# "2 biscuits" in a comment is no second value. Hours after the meal would change the target.
_COUNTED = re.compile(r"(?<=[a-z] )\d+ ?(?!hours|hrs|min)(?:u|iu|g|[a-z]+s)\b")
_ANOTHER_TEST = re.compile(
    r"\b(?:(?:then|was|said|read|after) (lo|hi)(?! ?[a-z-])|(lo|hi) (?:before|earlier|first|later))"
)
_HIGHEST_MMOL_L = GLUCOSE.ranges[Unit.MMOL_L][1]
_NOT_TESTED = re.compile(
    r"[-\N{EN DASH}\N{EM DASH}/.x]+|n/?a|nan|nil|none|null|forgot(?:ten)?|missed|skipped|"
    r"not (?:done|tested|taken)|no (?:test|strips?|reading)"
)


class Holds(IntEnum):
    """The kinds of content that a glucose cell can have."""

    NUMBER = 0
    HIGH = 1
    LOW = 2
    BLANK = 3
    NOT_TESTED = 4
    UNREADABLE = 5


_BOUNDS = dict.fromkeys(">≥", Holds.HIGH) | dict.fromkeys("<≤", Holds.LOW)


@dataclass(frozen=True)
class GlucoseCells:
    """A column of glucose cells, parsed.

    `number` is the value, or the bound in a cell such as ">600". `unit` indexes `UNITS`.
    """

    holds: NDArray[np.int8]
    number: NDArray[np.float64]
    unit: NDArray[np.int8]

    def out_of_range(self, unit: NDArray[np.int8]) -> Mask:
        """Mark implausible numbers, and bounds that prove neither a low nor a very high."""
        wrong = np.zeros(len(unit), dtype=bool)
        for code, name in enumerate(UNITS):
            wrong |= (unit == code) & (
                ((self.holds == Holds.NUMBER) & ~GLUCOSE.fits(self.number, name))
                | ((self.holds == Holds.LOW) & (self.number > _SCALE_BOTTOM[name]))
                | ((self.holds == Holds.HIGH) & (self.number < _SCALE_TOP[name]))
            )
        return wrong


def read_glucose(column: Column) -> GlucoseCells:
    """Parse each cell as a glucose value, HI, LO, a missed test or unreadable text."""
    parsed = [_parse(text) for text in column.texts]
    return GlucoseCells(
        np.array([holds for holds, _ in parsed], np.int8)[column.codes],
        np.array([number for _, number in parsed], float)[column.codes],
        units_in(column),
    )


def units_in(column: Column) -> NDArray[np.int8]:
    """Return the position in `UNITS` of the unit that each cell states, or `NO_UNIT`."""
    return column.map(lambda text: UNITS.index(u) if (u := find_unit(text)) else NO_UNIT, np.int8)


def _parse(text: str) -> tuple[Holds, float]:
    if not text:
        return Holds.BLANK, math.nan
    text = _COUNTED.sub("", UNIT_PATTERN.sub("", text.casefold())).strip()
    if off_scale := _OFF_SCALE.fullmatch(text):
        return (Holds.HIGH if off_scale["high"] else Holds.LOW), math.nan
    match = _NUMBER.fullmatch(text)
    if match is None or _NOT_GLUCOSE.search(match["comment"] or ""):
        return (Holds.NOT_TESTED if _NOT_TESTED.fullmatch(text) else Holds.UNREADABLE), math.nan
    # Rounding drops binary noise, which would put 5.2999999 under a target of 5.3.
    number = round(float(re.sub("[,·]", ".", match["number"])), 4)
    may_be_low = number < _SCALE_BOTTOM.mmol_l or _HIGHEST_MMOL_L < number < _SCALE_BOTTOM.mg_dl
    if (other := _ANOTHER_TEST.search(match["comment"] or "")) and not may_be_low:
        # Of two tests in one cell, the graver counts.
        return (Holds.LOW if "lo" in other.groups() else Holds.HIGH), math.nan
    return _BOUNDS.get(match["bound"], Holds.NUMBER), number


def settle_units(
    numbers: NDArray[np.float64],
    stated: NDArray[np.int8],
    chosen: Unit | None,
    where: str,
    spec: InputSpec = GLUCOSE,
) -> tuple[NDArray[np.int8], Unit | None]:
    """Return a unit for every value, and the unit that was inferred, if one had to be.

    Where a value states none, it takes the user's, else the only one that the file states, else the
    only one that nearly all such values fit.
    """
    units, inferred = stated.copy(), None
    known, unstated = ~np.isnan(numbers), stated == NO_UNIT
    in_file = [unit for code, unit in enumerate(UNITS) if (stated == code).any()]
    fallback = chosen or (in_file[0] if len(in_file) == 1 else None)
    if fallback is None and (known & unstated).any():
        fitting = spec.units_that_fit(numbers[known & unstated])
        if len(fitting) != 1:
            possible = [u for u in UNITS if not _contradicts(numbers[known & unstated], u, spec)]
            raise InputError(
                f"{where} states no unit, and the values fit {'both' if fitting else 'neither'} "
                f"mmol/L {'and' if fitting else 'nor'} mg/dL.",
                option_hint=f"Set {' or '.join(f'--unit {unit}' for unit in possible)}.",
                page_hint="Choose the unit.",
                options=("unit",),
                choices=tuple(possible),
            )
        fallback = inferred = Unit(fitting[0])
    units[unstated] = UNITS.index(fallback or Unit.MMOL_L)
    for code, unit in enumerate(UNITS):
        if _contradicts(values := numbers[known & (units == code)], unit, spec):
            is_chosen = unit is chosen and bool((known & unstated).any()) and unit not in in_file
            raise _contradiction(values, unit, where, spec, is_chosen)
    return units, inferred


def _contradicts(values: NDArray[np.float64], unit: Unit, spec: InputSpec) -> bool:
    """Return whether values look more like the other unit's than like this one's."""
    (other,) = set(UNITS) - {unit}
    enough = min(SHARE_NEEDED_TO_INFER_UNIT * len(values), spec.fits(values, other).sum())
    return bool(spec.fits(values, unit).sum() < enough)


def _contradiction(
    values: NDArray[np.float64], unit: Unit, where: str, spec: InputSpec, is_chosen: bool
) -> InputError:
    """Return the error for a wrong unit. No option overrides one that the file itself states."""
    (other,) = set(UNITS) - {unit}
    example = values[~spec.fits(values, unit) & spec.fits(values, other)][0]
    cause = (
        f"{where}: the unit is given as {unit}, but values such as {example:g} look like {other}."
    )
    if not is_chosen:
        return InputError(f"{cause} Correct the unit in the file.")
    return InputError(
        cause,
        option_hint=f"Set --unit {other}.",
        page_hint="Choose the unit again.",
        options=("unit",),
        choices=UNITS,
    )
