"""`gravida demo`."""

from datetime import date, timedelta
from typing import Annotated

from typer import Option

import gravida
from gravida.cli import options, output
from gravida.cli.triage import show


def demo(
    size: Annotated[int, Option(help="How many women.")] = 30,
    seed: Annotated[int, Option(help="Another seed gives another clinic.")] = 0,
    output_format: output.FormatOption = None,
    out: options.Out = None,
) -> None:
    """Show the morning list of a simulated clinic."""
    clinic = gravida.simulate("clinic", size=size, seed=seed, until=date.today() - timedelta(1))
    show(gravida.triage(clinic.readings, pregnancies=clinic.pregnancies), output_format, out)
    if not out:
        output.tell("For the printable page, run: gravida demo --out list.html")
