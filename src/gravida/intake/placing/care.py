"""The columns that can change her care: results, treatments and how a pregnancy ended.

One of these that is left unread stops a table from being read, whatever its heading.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gravida.clinical.inputs import InputSpec
from gravida.clinical.pregnancies import Treatment
from gravida.clinical.problems import Fault
from gravida.intake.parsers import births
from gravida.intake.parsers.analytes import (
    GLUCOSE_WORDS,
    SAMPLES,
    Analyte,
    analyte_named,
    sample_named,
)
from gravida.intake.parsers.numbers import read_floors, read_numbers
from gravida.intake.parsers.treatments import (
    DRUGS,
    drug_in_header,
    read_treatments,
    treatment_named,
)
from gravida.intake.placing.cells import Cells
from gravida.intake.placing.measurements import NO_RESULT, OTHER_MEASURES
from gravida.intake.placing.placement import Concern
from gravida.intake.placing.placer import Placer, Role
from gravida.intake.tables.columns import Column
from gravida.intake.tables.legends import legend

OF_THE_PAST = r"\b(?:prev\w*|past|prior(?! to)|hx|history|last preg\w*|fh|fhx)\b"
NOT_TAKEN = rf"{OF_THE_PAST}|declin|allerg|stop|intoler"
_SAYS_OUTCOME = r"outcome|ending|status|condition|viab"
# What else a table of births answers with a yes or a no.
_ALSO_AT_A_BIRTH = (
    r"gdm|diabet|induc|\biol\b|section|c[ae]+sar|lscs|nicu|scbu|nnu|admi|feed|fed|breast|twin|"
    r"multip|babies|parity|gravid|smok|epidural|tear|episio|shoulder|pph|hypo|skin|order|insulin|"
    r"metformin|steroid|midwife|initials|interpreter|consent|\bby\b"
)
_STRENGTHS: dict[object, int] = {treatment: i for i, treatment in enumerate(Treatment)}


def _are_treatments(cells: Cells) -> bool:
    names_one = not cells.sample.matches(r"^(?:none|nil)$").all()
    return names_one and cells.mostly(lambda text: not isinstance(treatment_named(text), Fault))


def _are_outcomes(cells: Cells) -> bool:
    is_free_text = cells.says(r"comment|note|remark|destination|discharge")
    return cells.mostly(births.outcome_named) and not is_free_text


def _are_losses(cells: Cells) -> bool:
    return _are_outcomes(cells) or (cells.says(births.LOSS_WORDS) and cells.are_yes_or_no)


TREATMENT = Role(
    InputSpec("treatment", ("therapy", "medication", "management", "current treatment")),
    "Her treatment",
    words="|".join(
        [r"\brx\b|\btx\b|\bmed|treat|therap|drug|regim|manage|control", *DRUGS.values()]
    ),
    fits=lambda cells: bool(drug_in_header(cells.column.header)) or _are_treatments(cells),
    unless=rf"{NOT_TAKEN}|\bplan|other|next|initial|first",
    takes_several=True,
)
LOSS = Role(
    births.LOSS,
    "The outcome, or yes for a loss",
    words=rf"{_SAYS_OUTCOME}|{births.LOSS_WORDS}|{births.LIVE_WORDS}",
    fits=_are_losses,
    unless=rf"{OF_THE_PAST}|blood|weight|mother|maternal",
    takes_several=True,
)
LIVE_BIRTH = Role(
    births.LIVE_BIRTH,
    "Yes for a live birth",
    words=births.LIVE_WORDS,
    fits=lambda cells: cells.are_yes_or_no,
    unless=rf"{OF_THE_PAST}|{births.LOSS_WORDS}|number|\bno of|\bliving\b|births$|mother|maternal",
    takes_several=True,
)
DEATH = Role(
    births.DEATH,
    "Words or a date that say if a baby died",
    words=r"death|died|\bdod\b",
    fits=lambda cells: cells.are_dates,
    unless=rf"{OF_THE_PAST}|mother|maternal",
    takes_several=True,
)
OUTCOMES = (LOSS, LIVE_BIRTH, DEATH)


def place_outcomes(placer: Placer) -> None:
    """Place the columns that say how a pregnancy ended. Unexplained codes are a doubt."""
    placer.by_heading(LOSS.name)
    placer.by_cells(DEATH.name, LIVE_BIRTH.name, LOSS.name)
    for cells in placer.holding(LOSS.name):
        is_explained = cells.says(births.LOSS_WORDS) or legend(cells.column.header)
        if cells.are_yes_or_no and not (is_explained or placer.was_answered(cells)):
            placer.doubt(cells, Concern.WHICH_OUTCOME, LIVE_BIRTH.name)


def doubt_outcomes(placer: Placer, are_expected: bool = False) -> None:
    """Raise a doubt over each unread column that may record a loss.

    Where outcomes `are_expected`, as in a table of births, a heading alone is enough.
    """
    has_none = not placer.holding(LOSS.name, LIVE_BIRTH.name)
    for cells in (cells for cells in placer.unread if not cells.says(OF_THE_PAST)):
        is_loss = births.tell_of_a_loss(cells.column)
        is_named = cells.says(births.PLAIN_LOSS) or (has_none and cells.says(LOSS.words))
        is_coded = has_none and (cells.are_yes_or_no or cells.any(rf"^(?:{births.LOSS_WORDS})$"))
        is_expected = are_expected and not cells.says(LOSS.unless)
        is_unexplained = is_coded and not cells.says(_ALSO_AT_A_BIRTH)
        if _are_outcomes(cells) or (is_expected and (is_named or is_unexplained)):
            placer.doubt(cells, Concern.OUTCOME, LOSS.name, where=is_loss)
        elif is_loss.any():
            placer.doubt(cells, Concern.OUTCOME, DEATH.name, where=is_loss)


def doubt_treatments(placer: Placer) -> None:
    """Raise a doubt over each unread column that names a stronger treatment than was read."""
    read = strengths_read([c.column for c in placer.holding(TREATMENT.name)], len(placer.table))
    for cells in (cells for cells in placer.unread if not cells.says(NOT_TAKEN)):
        if (is_stronger := _strengths(cells) > read).any():
            has_place = TREATMENT.name in placer.roles
            concern = Concern.TREATMENT if has_place else Concern.TREATMENT_ELSEWHERE
            placer.doubt(cells, concern, TREATMENT.name, where=is_stronger)


def strengths_read(columns: Sequence[Column], height: int) -> NDArray[np.int_]:
    """Return the strength of each row's strongest treatment: its place in `Treatment`, or -1."""
    strengths = np.full(height, -1)
    for column in columns:
        own = [_STRENGTHS.get(treatment, -1) for treatment in read_treatments(column)]
        strengths = np.maximum(strengths, own)
    return strengths


def drugs_named(column: Column) -> NDArray[np.int_]:
    """Return the strength of the strongest drug that is named anywhere in each cell, or -1."""
    each = (np.where(column.matches(names), _STRENGTHS[drug], -1) for drug, names in DRUGS.items())
    return np.asarray(np.max(list(each), axis=0))


def _strengths(cells: Cells) -> NDArray[np.int_]:
    """Return the strength that each cell would have if its column held her treatment, or -1."""
    strengths = drugs_named(cells.column)
    if drug_in_header(cells.column.header) or _are_treatments(cells):
        is_named = ~cells.column.matches(r"^(?:none|nil|-|n/a|)$")
        as_read = strengths_read([cells.column], len(strengths))
        strengths = np.maximum(strengths, np.where(is_named, as_read, -1))
    return strengths


def are_results(cells: Cells) -> bool:
    """Return whether any cell is a number, or a bound such as ">25", that a result could be."""
    numbers = (read_numbers(cells.sample).value > 1) | (read_floors(cells.sample).value > 1)
    return bool(numbers.any()) and not (cells.are_dates or cells.are_clocks)


def doubt_results(placer: Placer) -> None:
    """Raise a doubt over each unread column that may hold a glucose or HbA1c result."""
    for cells in (
        cells for cells in placer.unread if not cells.says(rf"{NO_RESULT}|{OF_THE_PAST}")
    ):
        sample = sample_named(cells.heading) if not cells.says(OTHER_MEASURES) else None
        is_other = (
            sample_named(cells.heading) is None and analyte_named(cells.heading) is Analyte.OTHER
        )
        is_named = sample or cells.says(rf"{GLUCOSE_WORDS}|{SAMPLES['hba1c']}|mmol|mg dl")
        is_timing = cells.says(r"^(?:date|time|weeks?|hours|gest)|(?:date|time|hours|weeks?)$")
        if is_named and not is_timing:
            may_be = are_results(cells)
        else:
            may_be = cells.are_like_glucose and not (is_timing or cells.says(OTHER_MEASURES))
        # An HbA1c is often given in both of its units.
        if may_be and not is_other and not (sample == "hba1c" and placer.holding(sample)):
            lacking = [
                name for name in SAMPLES if name in placer.roles and not placer.holding(name)
            ]
            concern = Concern.RESULT if "fasting" in placer.roles else Concern.RESULT_ELSEWHERE
            placer.doubt(cells, concern, *([sample] if sample in lacking else lacking))
