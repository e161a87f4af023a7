"""What the columns of a table of readings can hold, and the order in which they are placed."""

from dataclasses import replace
from functools import partial

from gravida.clinical.inputs import GLUCOSE, ID
from gravida.clinical.pregnancies import Treatment
from gravida.clinical.readings import Kind
from gravida.clinical.slots import SLOTS
from gravida.intake.options import ReadOptions
from gravida.intake.parsers.analytes import GLUCOSE_WORDS
from gravida.intake.parsers.treatments import DRUGS
from gravida.intake.placing.cells import Cells
from gravida.intake.placing.hospital_numbers import HOSPITAL_NUMBER, place_hospital_number
from gravida.intake.placing.measurements import (
    DATE_WORDS,
    NO_RESULT,
    NOT_WHEN_MEASURED,
    OTHER_MEASURES,
    TEST,
    UNIT,
    may_name_tests,
    names_several_tests,
    place_tests,
)
from gravida.intake.placing.placement import IGNORE, Basis
from gravida.intake.placing.placer import Placer, Role
from gravida.intake.readings import layouts
from gravida.intake.readings.doubts import doubt_unread
from gravida.intake.readings.layouts import DATE, HOURS, INSULIN, KETONES, NOTE, SLOT, TIME, VALUES
from gravida.intake.readings.one_woman import doubt_possible_ids
from gravida.intake.readings.values_and_times import place_times, place_values
from gravida.intake.tables.columns import LETTER
from gravida.intake.tables.headers import says
from gravida.intake.tables.table import Table

READINGS = "readings"
_SAYS_VALUE = rf"{GLUCOSE_WORDS}|\b(?:value|reading|result|level|mmol|mg dl)\b"


def _are_times(cells: Cells) -> bool:
    return cells.are_clocks or cells.are_dates or cells.mostly(r"^1\d{9}(?:\d{3})?$")


def _are_doses(cells: Cells) -> bool:
    # "Basal" is also a word for her fasting glucose.
    is_plain = cells.says(rf"{DRUGS[Treatment.INSULIN]}|dose|\b(?:units?|i?u)\b")
    return not cells.are_clocks and (is_plain or not cells.are_like_glucose)


ROLES = (
    HOSPITAL_NUMBER,
    Role(DATE, "The date", DATE_WORDS, lambda cells: cells.are_dates, NOT_WHEN_MEASURED),
    Role(
        TIME, "The time", rf"time|{DATE_WORDS}", _are_times, NOT_WHEN_MEASURED, takes_several=True
    ),
    Role(
        GLUCOSE,
        "Glucose",
        _SAYS_VALUE,
        lambda cells: cells.are_like_glucose,
        rf"{NO_RESULT}|{OTHER_MEASURES}",
        takes_several=True,
    ),
    Role(layouts.SENSOR, "Glucose: a sensor's", takes_several=True),
    *(Role(replace(GLUCOSE, name=s), f"Glucose: {s.label}", takes_several=True) for s in SLOTS),
    UNIT,
    TEST,
    Role(SLOT, "The meal, or before or after it", takes_several=True),
    Role(HOURS, "The time since her meal"),
    Role(KETONES, "Ketones", r"[ck][eé]ton", unless=r"time|date|unit", takes_several=True),
    Role(
        INSULIN,
        "An insulin dose",
        rf"{DRUGS[Treatment.INSULIN]}|bolus|basal",
        _are_doses,
        rf"{GLUCOSE_WORDS}|time|date|before|after|\bpre\b|\bpost\b|reading|mmol|mg dl",
        takes_several=True,
    ),
    Role(
        NOTE,
        "Her own note",
        r"\bnotes?\b|comment|remark|symptom|feeling|memo|movement|kick",
        lambda cells: not cells.are_numbers,
        takes_several=True,
    ),
    *(Role(spec, "") for spec in (layouts.KIND, *layouts.OWN)),
)


def placed(table: Table, options: ReadOptions) -> Table:
    """Return the table with every column assigned. Raise `InputError` if any is in doubt."""
    placer = Placer(table, READINGS, ROLES, options, partial(_matters_now, options))
    is_own = _place_own(placer)
    numbers = [cells for cells in placer.unread if cells.are_lettered_numbers]
    placer.by_heading(HOURS.name, SLOT.name, UNIT.name)
    for cells in placer.holding(UNIT.name):
        # "Units" may be of insulin.
        is_vague = says(cells.column.header, UNIT.spec.vague_synonyms)
        if is_vague and not placer.was_answered(cells) and not cells.any(rf"{LETTER}.*/|mmol|mg"):
            placer.pass_over(cells)
    place_values(placer)
    place_times(placer)
    is_diary = bool(placer.holding(*SLOTS))
    if not is_diary:
        placer.by_cells(UNIT.name)
        place_tests(placer)
        _place_tags(placer)
    _place_remarks(placer)
    for cells in (cells for cells in numbers if cells not in placer.holding(TEST.name)):
        placer.free_again(cells)
    place_hospital_number(placer, placer.holding(DATE.name, TIME.name))
    for cells in placer.unread if is_own else ():
        placer.place(cells, IGNORE)
    doubt_unread(placer, is_diary)
    if not placer.holding(ID.name):
        doubt_possible_ids(placer)
    _place_remarks_by_cells(placer)
    placer.require(GLUCOSE.name, *VALUES)
    placer.require(TIME.name, DATE.name)
    return placer.settled()


def _matters_now(options: ReadOptions, cells: Cells) -> bool:
    """Return whether a column that was once set aside now says whose a reading is, or what."""
    assert options.clinic is not None
    are_several = len(cells.sample.distinct) > 1 and not cells.never_repeat
    are_women = are_several and (cells.are_lettered_numbers or cells.are_names)
    are_known = not cells.count_rows and options.clinic.count_known(cells.sample.texts) > 0
    return are_women or are_known or names_several_tests(cells)


def _place_own(placer: Placer) -> bool:
    """Place the columns that `gravida read` writes. Return whether it wrote this table."""
    for cells in placer.headed(layouts.KIND):
        if cells.column.matches(f"^(?:{'|'.join(Kind)}|)$").all():
            placer.place(cells, layouts.KIND.name)
    if is_own := bool(placer.headed(layouts.SLOT_INFERRED)):
        placer.by_heading(*(spec.name for spec in layouts.OWN))
    return is_own


def _place_tags(placer: Placer) -> None:
    for cells in placer.free:
        if layouts.is_a_tick(cells.column):
            placer.place(cells, SLOT.name)
        elif cells.are_tags and not says(cells.column.header, NOTE.synonyms):
            placer.place(cells, SLOT.name, Basis.CELLS)


def _place_remarks(placer: Placer) -> None:
    for cells in placer.headed(NOTE):
        if not (cells.are_like_glucose and cells.mostly(r"^[\d.,]+$")):
            placer.place(cells, NOTE.name)
    placer.by_cells(KETONES.name, INSULIN.name, NOTE.name)


def _place_remarks_by_cells(placer: Placer) -> None:
    """Place what is left, once nothing in it can be a reading or another woman."""
    for cells in placer.unread:
        if cells.any(DRUGS[Treatment.INSULIN]) and not may_name_tests(cells):
            is_dose = cells.says(r"medic|\bmeds\b|treat|therap|drug|dose|\brx\b")
            placer.place(cells, INSULIN.name if is_dose else NOTE.name, Basis.CELLS)
        elif cells.any(r"^(?:ketones? ?)?(?:\+{1,4}|[1-4]\+)$|^ketones? ?\d") and not cells.says(
            "gluc|prot"
        ):
            placer.place(cells, KETONES.name, Basis.CELLS)
        elif _are_her_words(cells):
            placer.place(cells, NOTE.name, Basis.CELLS)


def _are_her_words(cells: Cells) -> bool:
    """Return whether a column has what she wrote now and then, under whatever heading."""
    if cells.says(r"food|meal|\bate\b|eaten|snack|exercise|activity|device|meter|source|location"):
        return False
    is_occasional = (
        not cells.fill_the_column and cells.mostly(rf"^{LETTER}+ {LETTER}") and not cells.are_tags
    )
    return is_occasional or cells.any(r"mov(?:ing|ement)|kick|bleed|unwell|dizzy|shaky|vomit")
