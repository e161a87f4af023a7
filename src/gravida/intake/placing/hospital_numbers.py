"""Choose the column that says which woman each row is about."""

from collections.abc import Sequence

from gravida.clinical.inputs import ID
from gravida.intake.placing.cells import Cells
from gravida.intake.placing.placement import Basis, Concern
from gravida.intake.placing.placer import Placer, Role
from gravida.intake.tables.headers import says

_NUMBER = r"(?:no|nr|num|number|id|identifier|ref|#)"
# The numbers of other things, and of other people.
_SOMETHING_ELSE = (
    r"\b(?:nhs|chi|national|ssn|lab\w*|sample|spec\w*|accession|order|request|episode|encounter|"
    r"visit|test|result|reading|row|line|index|seq\w*|serial|device|meter|sensor|transmitter|"
    r"tel\w*|phone|mob\w*|contact|fax|post ?code|zip|gp|practice|staff|consultant|midwife|baby\w*|"
    r"infant|child|partner|ward|bed|room|code|batch|lot|weight|wt|bw|birthweight|ebl|loss|steps|"
    r"score|parity|gravida|time\w*|date\w*|dob|edd|year|dose|mg|ml|g|grams|height|bp|pulse|kcal|calories)\b"
)
HOSPITAL_NUMBER = Role(
    ID,
    "Her hospital number",
    words=(
        r"\b(?:hosp\w*|unit|case ?notes?|case|pas|district|local|trust|chart|folder|medical record|"
        rf"patient|pat|pt|mother|maternal|mum|woman|client|ur)(?: s)? ?{_NUMBER}$|"
        r"\b(?:mrn|ur|uhid|crn|hrn|urn|hosno|case ?notes?)\b"
    ),
    fits=lambda cells: cells.mostly(r"\d") and not cells.are_dates and not cells.are_like_glucose,
    unless=_SOMETHING_ELSE,
)
_OPAQUE = r"^[\da-f]{8}-?[\da-f-]{12,}$"
_FEWEST_IN_A_LOG = 3


def place_hospital_number(placer: Placer, times: Sequence[Cells] = ()) -> None:
    """Place the id, or raise a doubt. `times` are the dates and times of a table of readings.

    Call it once the other roles are placed, since what is left may be a better candidate.
    """
    if placer.holding(ID.name):
        return
    named = [cells for cells in placer.unread if says(cells.column.header, ID.synonyms)]
    bare = [cells for cells in placer.unread if says(cells.column.header, (ID.name,))]
    worded = [c for c in placer.unread if c not in named and HOSPITAL_NUMBER.is_suggested_by(c)]
    if named or worded:
        for cells in (cells for cells in bare if _may_number_rows(cells)):
            placer.pass_over(cells)
        bare = [cells for cells in bare if not _may_number_rows(cells)]
    candidates = [*bare, *(named or worded)]
    if len(candidates) > 1:
        for cells in candidates:
            placer.doubt(cells, Concern.AMBIGUOUS, ID.name)
    elif candidates:
        placer.place(candidates[0], ID.name, Basis.CELLS if candidates == worded else Basis.HEADING)
    else:
        placer.by_heading(ID.name)
    for chosen in placer.holding(ID.name):
        _question(placer, chosen, chosen in (*named, *worded), times)


def _question(placer: Placer, chosen: Cells, is_named: bool, times: Sequence[Cells]) -> None:
    """Raise a doubt if the chosen column's cells, or another's, speak against it."""
    is_weak = chosen.are_words or (
        not is_named and (_may_number_rows(chosen) or chosen.says("nhs"))
    )
    others = [cells for cells in placer.unread if _may_be_hospital_numbers(cells)]
    better = [cells for cells in others if is_weak and not cells.says(_SOMETHING_ELSE)]
    if placer.clinic and others:
        known = {c: placer.clinic.count_known(c.sample.texts) for c in (chosen, *others)}
        better += [cells for cells in others if known[cells] > known[chosen]]
    if better:
        for cells in better:
            placer.doubt(cells, Concern.BETTER_NUMBER, ID.name)
        placer.doubt(chosen, Concern.BETTER_NUMBER, ID.name)
    elif chosen.mostly(r"^\d\d?[.,][1-9]$") or chosen.are_dates or chosen.are_clocks:
        placer.doubt(chosen, Concern.NOT_NUMBERS, ID.name)
    elif placer.clinic and chosen.are_names and not placer.clinic.count_known(chosen.sample.texts):
        placer.doubt(chosen, Concern.NAMES, ID.name)
    elif not is_named and _may_number_rows(chosen) and _is_one_log(times):
        placer.doubt(chosen, Concern.ROW_NUMBERS, ID.name)


def ask_for_hospital_number(placer: Placer) -> None:
    """Require an id. Where there is none, point to the columns that could be it."""
    for cells in () if placer.holding(ID.name) else placer.unread:
        if _may_be_hospital_numbers(cells) and not (
            cells.says(_SOMETHING_ELSE) or cells.are_phones
        ):
            placer.doubt(cells, Concern.BETTER_NUMBER, ID.name)
    placer.require(ID.name)


def _may_be_hospital_numbers(cells: Cells) -> bool:
    is_a_measure = cells.are_like_glucose or (cells.count_rows and cells.mostly(r"^\d{1,3}$"))
    return cells.are_identifiers and not is_a_measure and not cells.mostly(r"^0\d{10}$")


def _may_number_rows(cells: Cells) -> bool:
    return cells.count_rows or (cells.never_repeat and cells.mostly(_OPAQUE))


def _is_one_log(times: Sequence[Cells]) -> bool:
    """Return whether there are several rows and no two are of one moment, as in a meter's log."""
    moments = set(zip(*(cells.column.codes.tolist() for cells in times), strict=True))
    return bool(times) and len(moments) == len(times[0].column) >= _FEWEST_IN_A_LOG
