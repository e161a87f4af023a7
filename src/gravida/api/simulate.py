"""`gravida.simulate`."""

from datetime import date
from typing import Literal, overload

import pandas as pd

from gravida.errors import InputError
from gravida.simulation import postpartum
from gravida.simulation.clinic import SimulatedClinic, simulate_clinic, simulate_export
from gravida.simulation.medication import SimulatedCohort, simulate_medication
from gravida.simulation.screening import simulate_screening
from gravida.simulation.type2 import simulate_type2

LARGEST_SIZE = 100_000
# A fixed day, so that a seed gives the same files on any day.
DEFAULT_LAST_DAY = date(2025, 3, 11)
_USUAL_SIZES = {
    "clinic": 300,
    "forecast": 300,
    "medication": 2_000,
    "postpartum": postpartum.PAPERS_SIZE,
    "screening": 3_000,
    "type2": 4_000,
}


@overload
def simulate(
    what: Literal["clinic", "forecast"],
    *,
    size: int | None = ...,
    seed: int = ...,
    until: date | None = ...,
) -> SimulatedClinic: ...
@overload
def simulate(
    what: Literal["postpartum", "screening", "type2"], *, size: int | None = ..., seed: int = ...
) -> pd.DataFrame: ...
@overload
def simulate(
    what: Literal["medication"], *, size: int | None = ..., seed: int = ...
) -> SimulatedCohort: ...
@overload
def simulate(
    what: str, *, size: int | None = ..., seed: int = ..., until: date | None = ...
) -> SimulatedClinic | SimulatedCohort | pd.DataFrame: ...
def simulate(
    what: str, *, size: int | None = None, seed: int = 0, until: date | None = None
) -> SimulatedClinic | SimulatedCohort | pd.DataFrame:
    """Simulated data, the same for the same seed. `until` is a clinic's last day of readings."""
    what = what.lower()
    if what not in _USUAL_SIZES:
        raise InputError(f"'{what}' cannot be simulated. Use {', '.join(_USUAL_SIZES)}.")
    size = _USUAL_SIZES[what] if size is None else size
    if not 1 <= size <= LARGEST_SIZE or seed < 0:
        raise InputError(f"Choose a size from 1 to {LARGEST_SIZE:,} and a seed of 0 or more.")
    if what == "clinic":
        return simulate_clinic(size, seed, until or DEFAULT_LAST_DAY)
    if what == "forecast":
        return simulate_export(size, seed, until or DEFAULT_LAST_DAY)
    if what == "medication":
        return simulate_medication(size, seed)
    tables = {
        "postpartum": postpartum.simulate_postpartum,
        "screening": simulate_screening,
        "type2": simulate_type2,
    }
    return tables[what](size, seed)
