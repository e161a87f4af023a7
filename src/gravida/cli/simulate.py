"""`gravida simulate`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gravida
from gravida.cli import output
from gravida.errors import InputError


def simulate(
    what: Annotated[str, Argument(help="clinic")],
    out: Annotated[Path, Option(help="The folder for readings.csv and pregnancies.csv.")],
    size: Annotated[int, Option(help="How many women.")] = 300,
    seed: Annotated[int, Option(help="The same seed gives the same data.")] = 0,
    until: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="The last day with readings.")
    ] = None,
) -> None:
    """Write simulated data to try Gravida on. Every id starts with SIM-."""
    from gravida.reports.spreadsheets import as_csv

    clinic = gravida.simulate(what, size=size, seed=seed, until=until.date() if until else None)
    tables = {out / "readings.csv": clinic.readings, out / "pregnancies.csv": clinic.pregnancies}
    for path in tables:
        _refuse_to_overwrite_real_data(path)
    for path, table in tables.items():
        output.write_file(path, as_csv(table))
        output.tell(f"Wrote {len(table):,} simulated rows to {path}")


def _refuse_to_overwrite_real_data(path: Path) -> None:
    from gravida.clinical.pregnancies import SIMULATED_PREFIX

    if path.is_file():
        with path.open("rb") as file:
            next(file, None)
            if not all(line.startswith(SIMULATED_PREFIX.encode()) for line in file):
                raise InputError(f"{path} exists and is not simulated. Choose another --out.")
