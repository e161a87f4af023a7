"""`gravida.simulate`."""

from datetime import date

from gravida.errors import InputError
from gravida.simulation.clinic import SimulatedClinic, simulate_clinic

LARGEST_SIZE = 100_000
# A fixed day, so that a seed gives the same files on any day.
DEFAULT_LAST_DAY = date(2025, 3, 11)


def simulate(
    what: str, *, size: int = 300, seed: int = 0, until: date | None = None
) -> SimulatedClinic:
    """Simulated data, the same for the same seed. `until` is a clinic's last day of readings."""
    if what.lower() != "clinic":
        raise InputError(f"'{what}' cannot be simulated. Use clinic.")
    if not 1 <= size <= LARGEST_SIZE or seed < 0:
        raise InputError(f"Choose a size from 1 to {LARGEST_SIZE:,} and a seed of 0 or more.")
    return simulate_clinic(size, seed, until or DEFAULT_LAST_DAY)
