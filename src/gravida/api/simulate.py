"""`gravida.simulate`: make seeded data for a clinic or for any question."""

from collections.abc import Callable
from dataclasses import dataclass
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
Simulated = SimulatedClinic | SimulatedCohort | pd.DataFrame


@dataclass(frozen=True)
class _Simulator:
    """`make` takes a size and a seed, and then the last day of readings if it `takes_last_day`."""

    make: Callable[..., Simulated]
    usual_size: int
    takes_last_day: bool = False


_SIMULATORS = {
    "clinic": _Simulator(simulate_clinic, 300, takes_last_day=True),
    "forecast": _Simulator(simulate_export, 300, takes_last_day=True),
    "medication": _Simulator(simulate_medication, 2_000),
    "postpartum": _Simulator(postpartum.simulate_postpartum, postpartum.PAPERS_SIZE),
    "screening": _Simulator(simulate_screening, 3_000),
    "type2": _Simulator(simulate_type2, 4_000),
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
) -> Simulated: ...
def simulate(
    what: str, *, size: int | None = None, seed: int = 0, until: date | None = None
) -> Simulated:
    """Simulate a clinic or a question's cohort. The same seed gives the same data.

    `until` is a clinic's last day of readings.
    """
    what = what.lower()
    if what not in _SIMULATORS:
        raise InputError(f"'{what}' cannot be simulated. Use {', '.join(_SIMULATORS)}.")
    simulator = _SIMULATORS[what]
    size = simulator.usual_size if size is None else size
    if not 1 <= size <= LARGEST_SIZE or seed < 0:
        raise InputError(f"Choose a size from 1 to {LARGEST_SIZE:,} and a seed of 0 or more.")
    last_day = [until or DEFAULT_LAST_DAY] if simulator.takes_last_day else []
    return simulator.make(size, seed, *last_day)
