"""Read an outcome column as ones and zeros. Which value is the outcome is never guessed."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gravida.clinical.inputs import NO, YES
from gravida.clinical.problems import Fault
from gravida.errors import InputError
from gravida.intake.parsers.numbers import missing_cells
from gravida.intake.parsers.values import YES_OR_NO, choice_key
from gravida.intake.tables.columns import Column, cell_fault, quoted
from gravida.intake.tables.legends import legend

_HEALTHY = {"normal", "healthy", "control", "ngt", "unaffected"}
_ILL = re.compile(r"gdm|overt|(?:pre|type2)?diabet(?:es|ic)|t2dm?|dm|igt|ifg|abnormal|case|event")
_NOT_KNOWN = ("incomplete", "pending")
# Strays past this share of the cases are a third category, not slips in typing.
_MOST_STRAYS = 0.05


@dataclass(frozen=True)
class Outcomes:
    """An outcome column as numbers, with a fault for each stray value.

    `value` is NaN where the outcome is not known. `positive` are the texts that count as 1.
    """

    value: NDArray[np.float64]
    positive: tuple[str, ...]
    objections: dict[int, Fault]


def read_outcomes(
    column: Column, positive: Sequence[str], missing_codes: Sequence[str], where: str
) -> Outcomes:
    """Read a column as 1, 0 or unknown. `positive` are the values that count as 1, if given.

    Raises `InputError` where the values do not fall plainly into two sides.
    """
    missing = missing_cells(column, [*missing_codes, *_NOT_KNOWN])
    keys = np.where(missing, "", column.map(choice_key))
    counts = Counter(keys[~missing].tolist())
    spelling = {choice_key(text): text for text in reversed(column.texts)}
    if not counts:
        raise InputError(
            f"{where} is empty.",
            option_hint="Name another column with --outcome.",
            options=("outcome",),
        )
    values = ", ".join(quoted(spelling[key]) for key, _ in counts.most_common(6))
    ones, zeros = _named(counts, positive) if positive else _unaided(counts, column.header)
    if not ones <= counts.keys():
        raise InputError(
            f"{where} holds {values}.",
            option_hint="Choose --positive from these.",
            page_hint="Choose from these what counts as the outcome.",
            options=("positive",),
        )
    strays = counts.keys() - ones - zeros
    meant = any(_ILL.fullmatch(key) or key.isdigit() or counts[key] > 2 for key in strays)
    allowed = max(1, _MOST_STRAYS * sum(counts[key] for key in ones))
    if meant or sum(counts[key] for key in strays) > allowed:
        raise InputError(
            f"{where} holds {values}{', ...' * (len(counts) > 6)}.",
            option_hint="Say which mean that she had the outcome with --positive VALUE, and which "
            "mean unknown with --missing VALUE, so that one value is left.",
            page_hint="Say which mean that she had the outcome, and which mean unknown.",
            options=("positive", "missing"),
        )
    value = np.select([np.isin(keys, list(ones)), np.isin(keys, list(zeros))], [1.0, 0.0], np.nan)
    objections = {
        row: cell_fault("stray_outcome_value", column[row])
        for row in np.flatnonzero(np.isnan(value) & ~missing).tolist()
    }
    return Outcomes(value, tuple(sorted(spelling[key] for key in ones)), objections)


def _named(counts: Counter[str], positive: Sequence[str]) -> tuple[set[str], set[str]]:
    ones = set(map(choice_key, positive))
    others = [key for key, _ in counts.most_common() if key not in ones]
    return ones, set(others[:1]) | (set(others) & set(YES_OR_NO[NO]))


def _unaided(counts: Counter[str], header: str) -> tuple[set[str], set[str]]:
    """By the header's own account of its codes, if that is evident."""
    meanings = {code: choice_key(meaning) for code, meaning in legend(header).items()}
    ones, zeros = (
        {code for code in counts if meanings.get(code) in side}
        for side in _evident(set(meanings.values()))
    )
    plain = _evident(set(counts))
    if ones and zeros:
        return ones, zeros
    return (set(), set()) if zeros & plain[0] or ones & plain[1] else plain


def _evident(keys: set[str]) -> tuple[set[str], set[str]]:
    """Yes and no, "GDM" and "Non GDM", or "normal" and the names of illnesses."""
    ones = {key for key in keys if key in YES_OR_NO[YES] or _ILL.fullmatch(key)}
    negated = {key for key in keys if re.fullmatch(f"no[nt]?(?:{_ILL.pattern})", key)}
    zeros = negated | keys & {*YES_OR_NO[NO], *_HEALTHY}
    if len(keys) == 2 and keys & _HEALTHY and not ones:
        return keys - zeros, zeros
    # Ones beside twos, and no zeros, may be either way round.
    return (ones, zeros) if zeros or ones == keys else (set(), set())
