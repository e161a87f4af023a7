"""`gravida read`."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import gravida
from gravida.cli import options, output
from gravida.cli.output import Format
from gravida.reports.atomic_writes import write_file


@options.reads_files
def read(
    files: options.ReadingsFiles,
    save_mapping: Annotated[
        Path | None, Option(help="Keep the options that made the file readable, for --mapping.")
    ] = None,
    output_format: output.FormatOption = None,
    out: options.Out = None,
    **reader: Any,
) -> None:
    """Turn exports and diaries into one tidy table of readings."""
    from gravida.intake import mappings
    from gravida.monitoring.wording import counted
    from gravida.reports import readings as report
    from gravida.reports.terminal import terminal_width

    output.refuse_to_overwrite(out, files)
    output.refuse_to_overwrite(save_mapping, [*files, out])
    records = gravida.read(files, **reader)
    if save_mapping:
        write_file(save_mapping, mappings.as_toml(reader))
    writers: dict[Format, Callable[[], str | Iterable[str]]] = {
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
