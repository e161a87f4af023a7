"""Read LibreView's CSV, for FreeStyle Libre sensors and their readers' strips."""

import re

from gravida.clinical.readings import Kind
from gravida.clinical.units import Limit
from gravida.intake.devices.formats import (
    Aside,
    Export,
    Fields,
    TableFormat,
    is_a_meal,
    is_one_of,
    labelled,
    off_scale,
)
from gravida.intake.options import DateOrder

# The device writes the ends of its scale as plain numbers.
_SENSOR_FLOOR, _STRIP_FLOOR, _CEILING = Limit(2.2, 40), Limit(1.1, 20), Limit(27.8, 500)
_GENERATED = re.compile(r"(\d\d?)\W(\d\d?)\W\d{4} .*utc", re.IGNORECASE)


def _convert(fields: Fields, title: frozenset[str]) -> Export:
    # By column, since older files put a sensor's own values under the record type of a scan.
    sensor, scan, strip = fields["historic"], fields["scan"], fields["strip"]
    value = sensor.where(strip.blank & scan.blank, scan.where(strip.blank, strip))
    value = off_scale(value, _SENSOR_FLOOR, _CEILING, strip.blank)
    is_other = value.blank & ~is_one_of(fields["type"], "0", "1", "2")
    ate = is_one_of(fields["type"], "5") & (fields["grams"].blank | is_a_meal(fields["grams"]))
    return Export(
        time=fields["time"],
        value=off_scale(value, _STRIP_FLOOR, _CEILING),
        kind=labelled({Kind.METER: ~strip.blank, Kind.SCAN: ~scan.blank}, Kind.SENSOR),
        aside=labelled({Aside.MEAL: is_other & ate, Aside.NOT_GLUCOSE: is_other}),
        order=_order(title),
    )


def _order(title: frozenset[str]) -> DateOrder | None:
    """The date of the export is in the same order as the rows."""
    for generated in filter(None, map(_GENERATED.fullmatch, title)):
        if max(int(generated[1]), int(generated[2])) > 12:
            return DateOrder.DMY if int(generated[1]) > 12 else DateOrder.MDY
    return None


CSV = TableFormat(
    "LibreView",
    needs={
        "time": (
            "Device Timestamp",
            "Meter Timestamp",
            "Gerätezeitstempel",
            "Horodatage de l'appareil",
            "Tijdstempel apparaat",
        ),
        "historic": (
            "Historic Glucose",
            "Glukosewert-Verlauf",
            "Historique de la glycémie",
            "Historische glucose",
        ),
    },
    may_have={
        "type": ("Record Type", "Aufzeichnungstyp", "Type d'enregistrement", "Gegevenstype"),
        "scan": ("Scan Glucose", "Glukose-Scan", "Numérisation de la glycémie"),
        "strip": ("Strip Glucose", "Glukose-Teststreifen", "Glycémie par bandelette"),
        "grams": (
            "Carbohydrates (grams)",
            "Kohlenhydrate (Gramm)",
            "Glucides (grammes)",
            "Koolhydraten (gram)",
        ),
    },
    convert=_convert,
)
