"""Read the Sibionics app's workbook."""

from gravida.clinical.readings import Kind
from gravida.intake.devices.formats import Export, Fields, TableFormat, mostly
from gravida.intake.tables.columns import Column


def _convert(fields: Fields, _: frozenset[str]) -> Export:
    time = fields["time"]
    return Export(
        time=time,
        value=fields["sensor"],
        kind=Column.repeating(Kind.SENSOR, len(time)),
        aside=Column.repeating("", len(time)),
    )


WORKBOOK = TableFormat(
    "Sibionics",
    needs={"time": ("Time",), "sensor": ("Sensor Reading",)},
    may_have={},
    convert=_convert,
    confirms=lambda fields: mostly(fields["time"].matches(r"\d{4}.* gmt")),
)
