"""`gravida simulate`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gravida
from gravida.cli import output
from gravida.errors import InputError


def simulate(
    what: Annotated[
        str, Argument(help="clinic, screening, medication, forecast, postpartum or type2.")
    ],
    out: Annotated[Path, Option(help="A folder, or for a question a CSV file.")],
    size: Annotated[int | None, Option(help="How many women.")] = None,
    seed: Annotated[int, Option(help="The same seed gives the same data.")] = 0,
    until: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="The last day with readings.")
    ] = None,
) -> None:
    """Write simulated data to try Gravida on. Every id starts with SIM-."""
    import pandas as pd

    from gravida.reports.atomic_writes import write_file
    from gravida.reports.spreadsheets import as_csv

    made = gravida.simulate(what, size=size, seed=seed, until=until.date() if until else None)
    parts = {what.lower(): made} if isinstance(made, pd.DataFrame) else vars(made)
    if out.is_dir() or (len(parts) > 1 and not out.suffix) or what.lower() == "clinic":
        paths = [out / f"{name}.csv" for name in parts]
    elif out.suffix.lower() in ("", ".csv"):
        paths = [out, *(out.with_stem(f"{out.stem}_{name}") for name in list(parts)[1:])]
    else:
        raise InputError(f"Cannot write {out.suffix}. Use .csv, or a folder.")
    tables = dict(zip(paths, parts.values(), strict=True))
    for path in tables:
        _refuse_to_overwrite_real_data(path)
    for path, table in tables.items():
        write_file(path, as_csv(table))
        output.tell(f"Wrote {len(table):,} simulated rows to {path}")


def _refuse_to_overwrite_real_data(path: Path) -> None:
    from gravida.clinical.pregnancies import SIMULATED_PREFIX

    if path.is_file():
        with path.open("rb") as file:
            next(file, None)
            if not all(line.startswith(SIMULATED_PREFIX.encode()) for line in file):
                raise InputError(f"{path} exists and is not simulated. Choose another --out.")
