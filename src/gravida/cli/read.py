"""`gravida read`."""

import sys
from typing import Any

import gravida
from gravida.cli import options, output
from gravida.cli.output import Format


@options.reads_files
def read(
    files: options.ReadingsFiles,
    output_format: output.FormatOption = None,
    out: options.Out = None,
    **reader: Any,
) -> None:
    """Turn exports and diaries into one tidy table of readings."""
    from gravida.monitoring.wording import counted
    from gravida.reports import readings as report
    from gravida.reports.terminal import terminal_width

    output.refuse_to_overwrite(out, files)
    records = gravida.read(files, **reader)
    writers = {
        Format.TABLE: lambda: report.as_text(records, terminal_width()),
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
