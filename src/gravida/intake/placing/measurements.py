"""The columns of a long table of measurements: when each was made, what it is, and its unit."""

from gravida.clinical.inputs import InputSpec
from gravida.intake.parsers.analytes import CONTROL, Analyte, analyte_named, sample_named
from gravida.intake.placing.cells import Cells
from gravida.intake.placing.placement import Basis
from gravida.intake.placing.placer import Placer, Role
from gravida.intake.tables.columns import LETTER
from gravida.intake.tables.headers import says
from gravida.intake.tables.table import NOTES

DATE_WORDS = r"date|\bdt\b|\bday\b|collect|\btaken\b|drawn|sampled|performed|observed|effective"
NOT_WHEN_MEASURED = (
    r"birth|\bdob\b|born|\bdue\b|\bedd\b|\blmp\b|report|receiv|authori[sz]|verif|print|upload|sync|"
    r"export|request|order|regist|diagnos|deliver|book|admi|discharg|review|start|\bend\b|next|modif"
)
# Headings under which even a number that is called glucose is no result of hers.
NO_RESULT = (
    r"urin|average|mean|total|target|\bno\b|number|#|\bref|range|limit|normal|"
    r"\b(?:rate|delta|change|lower|upper)\b"
)
# Headings under which a number that looks like glucose is something else.
OTHER_MEASURES = (
    r"insulin|dose|\bunits?\b|metformin|carb|weight|\bwt\b|\bkg|keton|\bw(?:ee)?ks?\b|gest|\bga\b|"
    r"(?<!mid )(?<!of )\bdays?\b(?! time)|\bage\b|steps|\bbp\b|pressure|systol|diastol|pulse|"
    r"\brow\b|\bbmi\b|body mass|height|\bht\b|\bcm\b|heart|\bhr$|temp|batter|signal|rssi|duration|"
    r"minutes$|\bk?cal|apgar|circumf|waist|centile|length|blood loss|\bebl\b|\bph\b|score|risk|"
    r"\bindex\b|\bseq|\bhb\b|h[ae]+moglobin$|\bid\b|\bcode\b|latit|longit|offset"
)
_SAYS_TEST = (
    r"\b(?:tests?|type|analyte|assay|description|desc|parameter|item|component|measure\w*|"
    r"observation|investigation|event|category|metric|code|panel|specimen|sample|what)\b"
)
_MOST_NAMES = 3_000

UNIT = Role(
    InputSpec("unit", ("glucose unit", "glucose units", "uom"), vague_synonyms=("units",)),
    "The unit",
    words=r"^",
    fits=lambda cells: cells.are_units,
    unless=r"insulin|keton|carb|weight|a1c",
)
TEST = Role(InputSpec("test"), "What was measured", takes_several=True)


def place_tests(placer: Placer) -> None:
    """Place the columns that say what each row measured, with any that say which sample it was."""
    for cells in placer.unread:
        if _names_tests(cells) or (cells.says(_SAYS_TEST) and cells.any(CONTROL)):
            placer.place(cells, TEST.name, Basis.CELLS)
    for cells in placer.unread if placer.holding(TEST.name) else ():
        if cells.mostly(r"^(?:urine|csf|blood|serum|plasma|whole blood|venous|fluoride)\b"):
            placer.place(cells, TEST.name, Basis.CELLS)


def place_sample_times(placer: Placer) -> None:
    """Place a column that says which sample of a tolerance test each row is, such as "120 min"."""
    is_unsaid = not any(any(map(sample_named, c.sample.texts)) for c in placer.holding(TEST.name))
    for cells in placer.unread:
        # "Fasting" in every row says how she came, and not which sample it is.
        if not is_unsaid and len({*map(sample_named, cells.sample.texts)} - {None}) < 2:
            continue
        is_bare = cells.mostly(r"^\d+$")
        are_times = not is_bare or cells.column.matches(r"^(?:0|30|60|90|120|180|)$").all()
        if are_times and not cells.are_dates and not cells.are_clocks and cells.mostly(_is_a_time):
            placer.place(cells, TEST.name, Basis.CELLS)


def _is_a_time(text: str) -> bool:
    return analyte_named(text) is Analyte.UNSAID and sample_named(text) is not None


def _analytes(cells: Cells) -> set[Analyte]:
    if len(cells.column.distinct) > _MOST_NAMES or says(cells.column.header, NOTES):
        return set()
    return (
        set(map(analyte_named, cells.column.texts)) if cells.any(rf"{LETTER}|^\d+-\d$") else set()
    )


def _are_known(cells: Cells) -> bool:
    return cells.mostly(lambda text: analyte_named(text) is not Analyte.UNKNOWN)


def names_several_tests(cells: Cells) -> bool:
    """Return whether a column names both glucose and something else that is known."""
    known = _analytes(cells) - {Analyte.UNKNOWN, Analyte.UNSAID}
    return len(known) > 1 and Analyte.GLUCOSE in known


def _names_tests(cells: Cells) -> bool:
    analytes = _analytes(cells)
    if cells.says(r"device|meter|source|serial|\bapp\b"):
        return False
    if analytes.isdisjoint([Analyte.GLUCOSE, Analyte.HBA1C, Analyte.KETONES]):
        return False
    return cells.says(_SAYS_TEST) or (cells.fill_the_column and _are_known(cells))


def may_name_tests(cells: Cells) -> bool:
    """Return whether a column in which glucose is not named may still say what was measured."""
    named = _analytes(cells) - {Analyte.UNSAID}
    if not named or not cells.fill_the_column or cells.are_dates or cells.are_identifiers:
        return cells.says(r"\b(?:test|analyte|assay)(?: code| name)?$") and bool(named)
    if cells.says(r"device|meter|source|serial|meal|food|medic|treat|drug|dose|activity"):
        return False
    return cells.says(_SAYS_TEST) or (named != {Analyte.UNKNOWN} and _are_known(cells))
