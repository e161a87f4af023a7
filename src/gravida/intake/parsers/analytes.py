"""Parse what a row of a long table says was measured, and which sample of a test it is."""

import re
from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from gravida.clinical.slots import Tag
from gravida.clinical.units import find_unit
from gravida.intake.fhir import codes
from gravida.intake.parsers.meal_tags import understood
from gravida.intake.tables.columns import Column
from gravida.intake.tables.headers import words


class Analyte(StrEnum):
    """What was measured. `UNSAID` is a cell that tells only when or how, such as "Fasting"."""

    GLUCOSE = "glucose"
    HBA1C = "HbA1c"
    KETONES = "ketones"
    INSULIN = "insulin"
    NOTE = "notes"
    OTHER = "other tests"
    UNKNOWN = "unknown"
    UNSAID = "unsaid"


GLUCOSE_WORDS = (
    r"gl[uiy][ckz](?:o(?:s|z)|[eé]m|aem|\b)|sugar|zucker|sukker|socker|suiker|"
    r"\b[bpfr]?gluc?[fr]?\b|\b(?:[cfr]?b[gs]l?|bm|smbg|[fr]pg|ppbs|o?gttf?|gct|sgv|mbg|egv|cgm)\b"
)
TOLERANCE_TEST_WORDS = r"\bo?gtt|toleran|\b(?:75|100) ?g|post (?:glucose|load|dose)|\bload\b"
# In the order in which they are tried: "2 h after fasting" is the 2-hour sample.
SAMPLES = {
    "hba1c": r"a1c|glyc(?:osyl)?ated h",
    "challenge": r"\bo?gct\b|\b50 ?g|challenge",
    "three_hour": r"(?<![\d.])(?<!\d )(?:3|three) ?h|(?<!\d)180(?!\d)",
    "two_hour": r"(?<![\d.])(?<!\d )(?:2|two) ?h|(?<!\d)120(?!\d)",
    "one_hour": r"(?<![\d.])(?<!\d )(?:1|one) ?h(?!\w* ?30)|(?<!\d)60(?!\d)",
    "fasting": r"(?<!non )(?<!non)(?<!not )fast|\bf(?:bs|pg|bg|g|gluc?)\b|(?:gluc?|gtt) ?f\b|"
    r"baseline|\bpre\b(?! meal)|"
    r"(?<![\d.])(?<!\d )(?:0|zero)(?: ?(?:h|hrs?|hours?|m|mins?|minutes))?\b",
}
CONTROL = r"\b(?:i?qc|eqa)\b|^(?:quality )?control$|proficiency"
_NOT_OF_BLOOD = re.compile(
    r"urin|\bcsf\b|cerebro|fluid|pleural|amniot|dialys|control sol|" + CONTROL
)
_NAMED = {
    Analyte.HBA1C: SAMPLES["hba1c"],
    Analyte.KETONES: r"keton|[ck][eé]ton|\bket\b|hydroxybut|\bb ?ohb\b|\bbhb\b",
    Analyte.INSULIN: r"insulin|bolus|basal",
    Analyte.NOTE: r"^(?:notes?|comments?|remarks?|symptoms?)$",
    Analyte.OTHER: r"urea|\bbun\b|[ck]reat|sodium|natrium|potass|kalium|chlorid|calcium|magnes|"
    r"phosph|bicarb|carbon dioxide|\bco2\b|anion|lact(?:ate|ic)|[ck]h?olest|\b[hl]dl\b|trig|lipid|"
    r"bilirub|album|protein|globulin|ura[t]e|uric|h[ae]+moglob|platelet|ferritin|\biron\b|vitamin|"
    r"bile|cortisol|peptide|thyro|\b(?:na|k|cl|ca|hb|alt|ast|alp|ggt|crp|tsh|e?gfr|wbc|wcc|bp|bmi)\b|"
    r"weight|height|pressure|systolic|diastolic|pulse|heart|temperature|\bcarb|steps|exercise|"
    r"activity|\bfood\b|metformin|medication",
}
_LOINC = re.compile(r"\d{3,6}-\d")
_NOT_A_MEASUREMENT = re.compile(r"estimated|average|\bmean\b|dehydrogenase|g6pd|\bratio\b|target")
_ONLY_HOW = re.compile(
    r"(?:\b(?:patient|blood|plasma|serum|venous|capillary|whole|fluoride|oxalate|manual|meter|sensor|scan|"
    r"strip|finger ?(?:prick|stick)?|reading|numeric|sample|baseline|fasting|random|pre|post|load|"
    r"t|\d+ ?(?:h|hrs?|hours?|m|mins?|minutes)?|one|two|three|hours?)\b| )*"
)


def analyte_named(text: str) -> Analyte:
    """Return what one cell says was measured."""
    if _LOINC.fullmatch(text):
        is_hba1c = codes.RESULTS.get(text) == "hba1c"
        return (
            Analyte.HBA1C
            if is_hba1c
            else Analyte.GLUCOSE
            if text in codes.KNOWN
            else Analyte.UNKNOWN
        )
    name = words(text[:200])
    if _NOT_OF_BLOOD.search(name) and not re.search(_NAMED[Analyte.KETONES], name):
        return Analyte.OTHER
    others = [analyte for analyte, pattern in _NAMED.items() if re.search(pattern, name)]
    if Analyte.HBA1C not in others and re.search(GLUCOSE_WORDS, name):
        if _NOT_A_MEASUREMENT.search(name):
            return Analyte.OTHER
        return Analyte.UNKNOWN if others else Analyte.GLUCOSE
    if _ONLY_HOW.fullmatch(name) or understood(text) not in (None, Tag()):
        return Analyte.UNSAID
    return others[0] if others else Analyte.UNKNOWN


def read_analytes(columns: Sequence[Column], units: Column | None) -> Column:
    """Return each row's `Analyte`, from the columns that describe it and from its unit.

    The column with the most names decides, since a panel's name covers several tests. But any
    column can say that the sample was not blood.
    """
    said = Column.repeating(Analyte.UNSAID, len(columns[0]))
    for column in sorted(columns, key=lambda column: -len(column.distinct)):
        own = column.rewritten(analyte_named)
        # A local code, such as B1203, yields to any name.
        is_code = own.equals(Analyte.UNKNOWN) & column.matches(r"^\S*\d\S*$")
        own = own.where(~is_code | (len(columns) == 1), Column.repeating(Analyte.UNSAID, len(own)))
        said = said.where(~said.equals(Analyte.UNSAID), own)
    is_other = ~said.equals(Analyte.KETONES) & np.logical_or.reduce(
        [column.map(lambda text: _NOT_OF_BLOOD.search(text.lower()), bool) for column in columns]
    )
    if units is not None:
        is_unclear = said.equals(Analyte.UNKNOWN) | said.equals(Analyte.UNSAID)
        is_other |= is_unclear & units.map(lambda text: text and not find_unit(text), bool)
    return said.where(~is_other, Column.repeating(Analyte.OTHER, len(said)))


def sample_named(text: str) -> str | None:
    """Return the result of a diagnostic test that a name means, such as `two_hour`."""
    if _LOINC.fullmatch(text):
        return codes.RESULTS.get(text) or None
    name = words(text[:200])
    return next((sample for sample, pattern in SAMPLES.items() if re.search(pattern, name)), None)
