"""Read an Accu-Chek meter's own CSV, and Smart Pix's XML."""

from collections.abc import Iterator

from gravida.clinical.readings import Kind
from gravida.clinical.remarks import RemarkKind
from gravida.intake.devices.formats import (
    AFTER,
    BEDTIME,
    BEFORE,
    FASTING,
    Aside,
    Element,
    Export,
    Fields,
    Record,
    TableFormat,
    XmlFormat,
    dotted_is_day_first,
    labelled,
    remark_record,
    translated,
)

_FLAGS = {
    FASTING: ("Fasting", "Nüchtern"),
    BEFORE: ("Before meal", "Vor Mahlzeit"),
    AFTER: ("After meal", "Nach Mahlzeit"),
    BEDTIME: ("Bedtime", "Schlafenszeit"),
}
_SMART_PIX_FLAGS = {"M1": BEFORE, "M2": AFTER}
_SMART_PIX_DOSES = ("Ins1", "Ins2", "Ins3")


def _convert(fields: Fields, _: frozenset[str]) -> Export:
    meaning = labelled({flag: ~fields[flag].blank for flag in _FLAGS})
    return Export(
        date=fields["date"],
        time=fields["time"],
        value=fields["value"],
        unit=fields["unit"],
        tag=translated(meaning, {flag: fields[flag].header for flag in _FLAGS}),
        meaning=meaning,
        aside=labelled({Aside.CONTROL: fields["control"].matches("^(?:x|y|yes|ja|true|1)$")}),
        order=dotted_is_day_first(fields["date"]),
    )


def _records(elements: Iterator[Element]) -> Iterator[Record]:
    unit = ""
    for line, parent, name, given in elements:
        if name == "DEVICE":
            unit = given.get("BGUnit", "")
        elif parent == "BGDATA":
            value, flags = given.get("Val", "").strip(), given.get("Flg", "")
            meaning = next((m for flag, m in _SMART_PIX_FLAGS.items() if flag in flags), "")
            aside = Aside.CONTROL if given.get("Ctrl", "").strip() else ""
            time = f"{given.get('Dt', '')} {given.get('Tm', '')}"
            taken = [given[key].strip() for key in _SMART_PIX_DOSES if key in given]
            for dose in taken:
                yield remark_record(line, time, RemarkKind.INSULIN, dose.strip("-"))
            if value != "---":
                yield Record(line, time, value, unit, Kind.METER, flags, meaning, aside=aside)
            elif not taken:
                yield Record(line, aside=Aside.NOT_GLUCOSE)


CSV = TableFormat(
    "Accu-Chek",
    needs={
        "date": ("Date", "Datum"),
        "time": ("Time", "Uhrzeit"),
        "value": ("Result", "Messwert"),
        "control": ("Control test", "Funktionskontrolle"),
    },
    may_have={"unit": ("Unit", "Einheit"), **_FLAGS},
    convert=_convert,
)
XML = XmlFormat("Accu-Chek Smart Pix", "IMPORT", _records)
