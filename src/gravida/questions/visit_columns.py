"""Place the columns of a spreadsheet of one stage's visits."""

from dataclasses import replace
from datetime import date

from gravida.clinical.catalogue import postnatal
from gravida.clinical.inputs import InputSpec
from gravida.intake.cohorts import samples
from gravida.intake.options import ReadOptions
from gravida.intake.placing import care
from gravida.intake.placing.cells import Cells
from gravida.intake.placing.hospital_numbers import (
    HOSPITAL_NUMBER,
    ask_for_hospital_number,
    place_hospital_number,
)
from gravida.intake.placing.measurements import TEST, UNIT
from gravida.intake.placing.placement import Basis, Concern
from gravida.intake.placing.placer import Placer, Role
from gravida.intake.pregnancies import identity, pregnancy_columns
from gravida.intake.tables.table import Table
from gravida.questions.visits import FIELDS, LATER_TESTS, RESULTS, TESTS, Stage

DATE = "date"
_DATES = {
    Stage.BOOKING: Role(
        InputSpec(DATE, ("booking date", "booked on", "date of booking")),
        "The date of her booking",
        r"\bbook|first (?:visit|appointment|contact)|(?:visit|contact|encounter) d",
        lambda cells: cells.may_be_dates,
        r"\bedd\b|\bdue\b|scan|gtt",
    ),
    Stage.BIRTH: replace(
        pregnancy_columns.ENDED_ON,
        spec=InputSpec(DATE, ("delivery date", "date of delivery", "delivered on", "ended on")),
        label="The date of the birth",
        words=rf"{pregnancy_columns.ENDED_ON.words}|\bdeliver(?:y|ed)\b",
        unless=rf"{care.OF_THE_PAST}|\blast\b|plan|expect|\best|\bdue\b|\bedd\b|book|induc",
    ),
}
ABOUT_HER = {
    stage: (*identity.CALLING, *identity.IDENTIFYING, *identity.WRITING)
    if stage is Stage.BOOKING
    else identity.IDENTIFYING
    for stage in Stage
}
_EARLIER = r"(?:prev|past|prior|hx|history|\bh o\b|earlier)"
_RISK_FACTORS = {
    "family_history": r"famil|\bfam\b|\bfhx?\b|relative",
    "previous_gdm": rf"{_EARLIER}.*(?:gdm|gest\w* diab)|(?:gdm|gest\w* diab).*{_EARLIER}",
    "previous_large_baby": r"macrosom|(?:large|big) baby|\blga\b|"
    r"(?:baby|weight|\bbw).*\b4[. ]?(?:[05]|kg)",
}
_WORDS = {
    **_RISK_FACTORS,
    "age": r"\bage\b",
    "bmi": r"\bbmi\b|body mass",
    "parity": r"\bpara\b|parity",
    "ethnicity": r"ethnic|\brace\b",
    "waist": r"waist",
    "breastfed": r"breast ?f",
}
_ANOTHERS = (
    r"baby s|infant|partner|father|\bgest\w* age|\bpcos|hypertens|eclamp|thromb|heart|mental"
)


def roles(stage: Stage) -> list[Role]:
    """List what a column can hold in a table of this stage's visits."""
    own: dict[Stage, tuple[Role, ...]] = {
        Stage.BOOKING: (pregnancy_columns.DUE_DATE,),
        Stage.BIRTH: care.OUTCOMES,
        **dict.fromkeys(TESTS, samples.ROLES),
    }
    fields = [_field(stage, spec) for spec in FIELDS[stage] if spec.name != care.LOSS.name]
    when = _DATES.get(stage, replace(samples.DATE, label=f"The date of the {stage.label}"))
    return [HOSPITAL_NUMBER, when, *fields, *own.get(stage, ()), *ABOUT_HER[stage]]


def _field(stage: Stage, spec: InputSpec) -> Role:
    if spec.name not in RESULTS:
        fits = (
            (lambda cells: cells.mostly(r"^\D|^[01]$")) if spec.choices else lambda c: c.fit(spec)
        )
        return Role(
            spec,
            spec.shown[0].upper() + spec.shown[1:],
            _WORDS.get(spec.name, ""),
            fits,
            _ANOTHERS,
            preferred=r"\brace\b",
        )
    if stage in LATER_TESTS:
        synonyms = (*spec.synonyms, *postnatal(spec).synonyms)
        spec = replace(spec, unless=("antenatal",), synonyms=synonyms)
    return samples.result_role(spec)


def placed(table: Table, stage: Stage, options: ReadOptions, today: date) -> Table:
    """Return the table with every column assigned. Raise `InputError` if any is in doubt."""
    placer = Placer(table, stage, roles(stage), options)
    apart = (HOSPITAL_NUMBER, *care.OUTCOMES, *samples.ROLES)
    first = [
        name
        for name, role in placer.roles.items()
        if role not in apart and name not in identity.PLACED_LAST
    ]
    placer.by_heading(DATE)
    placer.by_cells(DATE)
    if stage is Stage.BIRTH and not placer.holding(DATE):
        for cells in [cells for cells in placer.unread if _is_babys_birthday(cells, today)][:1]:
            placer.place(cells, DATE, Basis.CELLS)
    placer.by_heading(*first, identity.NAME.name)
    if stage in TESTS:
        samples.place_samples(placer)
    placer.by_cells(
        *(name for name in first if not (placer.holding(TEST.name) and name in RESULTS))
    )
    place_hospital_number(placer)
    identity.place_last(placer)
    if stage is Stage.BIRTH:
        care.place_outcomes(placer)
    if stage is Stage.BOOKING:
        _doubt_risk_factors(placer)
    if stage in TESTS and not placer.holding(TEST.name):
        placer.by_heading(UNIT.name)
        for cells in (cells for cells in placer.holding(UNIT.name) if not cells.are_units):
            placer.pass_over(cells)
        placer.require(RESULTS[0], *RESULTS)
    care.doubt_results(placer)
    care.doubt_outcomes(placer, are_expected=stage is Stage.BIRTH)
    care.doubt_treatments(placer)
    ask_for_hospital_number(placer)
    placer.require(DATE)
    return placer.settled()


def _is_babys_birthday(cells: Cells, today: date) -> bool:
    """Return whether a column of dates of birth is too recent to be the mothers'."""
    is_named = cells.says(r"birth|\bdob\b|born") and not cells.says(r"plan|expect|\best|prev|last")
    are_recent = all(today - day.date() < identity.YOUNGEST for day in cells.days)
    return is_named and cells.are_dates and are_recent


def _doubt_risk_factors(placer: Placer) -> None:
    """Raise a doubt over each unread column whose yes may be a reason to offer her an OGTT."""
    lacking = [name for name in _RISK_FACTORS if not placer.holding(name)]
    for cells in (cells for cells in placer.unread if not cells.says(_ANOTHERS)):
        named = [name for name, words in _RISK_FACTORS.items() if cells.says(words)]
        if named or (cells.says(rf"(?:{_EARLIER}|risk).*(?:diab|\bdm\b)") and cells.are_yes_or_no):
            placer.doubt(cells, Concern.RISK_FACTOR, *(named[:1] or lacking))
