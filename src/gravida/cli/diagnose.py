"""`gravida diagnose`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gravida
from gravida.cli import options, output


@options.reads_a_cohort
def diagnose(
    file: Annotated[Path | None, Argument(metavar="FILE", help="A row for each test.")] = None,
    criteria: Annotated[
        str | None, Option(help="nice, iadpsg, carpenter-coustan, another name or FILE.toml.")
    ] = None,
    output_format: output.FormatOption = None,
    out: options.Out = None,
    **reader: Any,
) -> None:
    """Turn glucose tolerance tests, or postnatal tests, into diagnoses.

    With no file, list the criteria, or print the one named, to copy and change.
    """
    from gravida.clinical.diagnosis import CRITERIA, load_criteria

    if file is None:
        listing = (f"{name:<19}{load_criteria(name).title}\n" for name in CRITERIA.names())
        print(CRITERIA.text(criteria) if criteria else "".join(listing), end="")
        return
    if criteria is None:
        raise gravida.InputError(f"Choose --criteria from: {', '.join(CRITERIA.names())}.")
    output.refuse_to_overwrite(out, [file, Path(criteria)])
    output.show(gravida.diagnose(file, criteria=criteria, **reader), output_format, out)
