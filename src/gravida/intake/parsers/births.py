"""Parse how a pregnancy ended: in a live birth, or in a loss."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gravida.clinical.inputs import NO, YES, InputSpec
from gravida.clinical.measured import Measured
from gravida.intake.parsers.values import read_choices
from gravida.intake.placing.cells import day_in
from gravida.intake.tables.columns import Column, Mask, cell_fault
from gravida.intake.tables.legends import legend
from gravida.intake.tables.table import Table

# Words that mean a loss wherever they stand, and then those that do so only as an outcome.
PLAIN_LOSS = (
    r"still[ -]?b[io]r|miscarr|abortion|ectopic|terminat|demise|\b(?:iuf?d|fdiu|[el]?nnd|[fm]sb)\b|"
    r"\bdied\b|passed away|\br\.?i\.?p\b|mortuary|bereave|deceased|"
    r"(?:natal|uterine|f[oe]+tal|partum|baby|infant) (?:death|loss)|pregnancy loss"
)
LOSS_WORDS = rf"{PLAIN_LOSS}|\b(?:sb|m?top|topfa|death|dead|loss|molar)\b"
_ANOTHER_LOSS = (
    rf"\b(?:prev\w*|past|prior|hx of|history of|h/o|risk of|threatened)\W+(?:\w+ )?"
    rf"(?:{PLAIN_LOSS})|"
    r"\biud (?:insert|fitt|plann)|contracepti\w+\W+(?:\w+ )?iud"
)
# Beside any other word, "live" may be only half of the story.
_BESIDE_LIVE = (
    "live alive living lb liveborn livebirth livebirths birth births born baby babies infant male "
    "female boy girl twin twins single singleton multiple term preterm pre premature full well "
    "healthy and both x svd nvd lscs cs c section caesarean cesarean vaginal normal spontaneous "
    "forceps ventouse delivery delivered at to home with mother admitted nicu scbu nnu weeks yes"
)
LIVE_WORDS = r"\b(?:a?live(?:[ -]?(?:born|births?))?|living|lb)\b|^birth$"
_NEGATED = re.compile(r"\b(?:not?|non|threatened|previous|prev|risk)\b|\?", re.IGNORECASE)

LOSS = InputSpec(
    "loss",
    ("ending", "outcome", "birth outcome", "pregnancy outcome", "outcome of pregnancy"),
    label="a loss, such as a stillbirth",
    choices={NO: ("birth", "live birth", "live", "alive"), YES: ("loss", "stillbirth")},
)
LIVE_BIRTH = InputSpec("live_birth", choices={NO: ("loss",), YES: ("birth",)})
# A column such as a comment or a date of death, in which only a loss means anything.
DEATH = InputSpec("death")
_WORDS: dict[str | None, str] = {YES: "loss", NO: "birth"}


def outcome_named(text: str) -> str | None:
    """Return yes for words that mean a loss, no for a live birth, and None for any others.

    A cell with both, as of twins or a neonatal death, is a loss.
    """
    if _NEGATED.search(text):
        return None
    if re.search(LOSS_WORDS, text, re.IGNORECASE):
        return YES
    is_plain = set(re.findall(r"[^\W\d_]+", text.casefold())) <= set(_BESIDE_LIVE.split())
    return NO if is_plain and re.search(LIVE_WORDS, text, re.IGNORECASE) else None


def tell_of_a_loss(column: Column) -> Mask:
    """Mark the cells of free text that speak of a loss, other than an earlier pregnancy's."""
    return column.without(_ANOTHER_LOSS).matches(PLAIN_LOSS)


def read_losses(table: Table, missing_codes: Sequence[str]) -> list[tuple[Column, Measured]]:
    """Read each of a table's columns of outcomes as `LOSS`."""
    losses = []
    for spec in (LOSS, LIVE_BIRTH):
        for column in table.assigned_to(spec.name):
            read = read_choices(_in_words(column), spec, missing_codes)
            given = read.given if spec is LOSS else 1 - read.given
            objections = {
                row: cell_fault("unknown_outcome", column[row]) for row in read.objections
            }
            losses.append((column, Measured(LOSS, given, read.unit, objections)))
    for column in table.assigned_to(DEATH.name):
        died = tell_of_a_loss(column) | column.matches(r"^(?:y|yes|dead|death)$")
        died |= column.map(day_in, bool)
        losses.append((column, Measured.of(LOSS, np.where(died, 1, np.nan))))
    return losses


def _in_words(column: Column) -> Column:
    """Write each outcome that is understood, or that the header explains, as a choice."""
    meanings = legend(column.header)
    return column.rewritten(lambda text: _WORDS.get(outcome_named(meanings.get(text, text)), text))


def any_loss(losses: Sequence[Measured], height: int) -> Measured:
    """Join several columns of outcomes. A loss in any counts, and a doubt hides a live birth."""
    given = np.fmax.reduce([np.full(height, np.nan), *(own.given for own in losses)])
    objections = {
        i: fault for own in losses for i, fault in own.objections.items() if given[i] != 1
    }
    given[list(objections)] = np.nan
    return replace(Measured.of(LOSS, given), objections=objections)
