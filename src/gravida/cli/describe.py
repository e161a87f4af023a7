"""`gravida describe`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gravida
from gravida.cli import options, output


@options.reads_a_cohort
def describe(
    question: Annotated[str, Argument(help="screening, medication, postpartum or type2.")],
    file: options.CohortFile,
    outcome: Annotated[str | None, Option(metavar="COLUMN", help="Whether she had it.")] = None,
    dictionary: Annotated[
        Path | None, Option(metavar="FILE", help="Keep what this earlier dictionary says.")
    ] = None,
    output_format: output.FormatOption = None,
    out: Annotated[Path | None, Option(help="Write the dictionary to this CSV file.")] = None,
    **reader: Any,
) -> None:
    """Write a row for each column: its use, when it is known, its kind and its unit.

    Correct it in a spreadsheet, and give it to study, validate or score with --dictionary.
    """
    output.refuse_to_overwrite(out, [file])
    done = gravida.describe(question, file, outcome=outcome, dictionary=dictionary, **reader)
    if out is None or (output_format or out.suffix.lower()[1:] or "csv") != output.Format.CSV:
        output.show(done, output_format, out)
        return
    if earlier := done.save(out):
        output.tell(f"The {out.name} that was there is now {earlier.name}.")
    output.tell_findings(done.notes, done.problems)
    output.tell(f"Wrote {out}. {done.summary()}")
