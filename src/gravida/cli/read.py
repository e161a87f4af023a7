"""`gravida read`."""

import shutil
import sys

import gravida
from gravida.cli import options, output
from gravida.cli.output import Format


def read(
    files: options.ReadingsFiles,
    output_format: output.FormatOption = None,
    out: options.Out = None,
    unit: options.Unit = None,
    dates: options.Dates = None,
    timezone: options.Timezone = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    column: options.Columns = None,
) -> None:
    """Turn exports and diaries into one tidy table of readings."""
    from gravida.monitoring.wording import counted
    from gravida.reports import readings as report

    output.refuse_to_overwrite(out, files)
    reader = options.reader_arguments(unit, dates, timezone, encoding, sheet, column)
    records = gravida.read(files, **reader)
    writers = {
        Format.TABLE: lambda: report.as_text(records, shutil.get_terminal_size().columns),
        Format.CSV: lambda: report.as_csv(records),
        Format.JSON: lambda: report.as_json(records),
    }
    for_a_person = sys.stdout.isatty() and not out
    output.deliver(writers, output_format, out, Format.TABLE if for_a_person else Format.CSV)
    output.tell_findings(records.notes, records.problems)
    output.tell(
        f"{counted(len(records.readings), 'reading')}, {counted(records.duplicates, 'duplicate')}, "
        f"{counted(len(records.problems), 'problem')}."
    )
