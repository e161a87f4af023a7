"""Numbers for the cells, such as "<5", in which a laboratory gives a limit and no value."""

import numpy as np

from gravida.intake.parsers.numbers import Numbers, read_ceilings, read_floors
from gravida.intake.parsers.values import limit_key
from gravida.intake.tables.columns import Column

# With fewer different numbers, "<25" and ">30" are the ends of a scale of bands or counts.
_FEWEST_NUMBERS = 8


def detection_limits(column: Column, numbers: Numbers) -> dict[str, float]:
    """Return the number to take for each such cell, by its `limit_key`.

    A value over a limit is taken at the limit. One under a limit is taken at half of it, as is
    usual for assays, but no further below than the other values' standard deviation, so that an age
    of "<20" does not become 10.
    """
    measured = numbers.value[~np.isnan(numbers.value)]
    if not numbers.unreadable.any() or len(np.unique(measured)) < _FEWEST_NUMBERS:
        return {}
    ceilings, spread = read_ceilings(column).value, measured.std()
    under = ceilings - np.where(ceilings > 0, np.minimum(ceilings / 2, spread), spread)
    taken = np.where(np.isnan(under), read_floors(column).value, under)
    rows = np.flatnonzero(numbers.unreadable & ~np.isnan(taken))
    _, first = np.unique(column.codes[rows], return_index=True)
    return {limit_key(column[row]): float(f"{taken[row]:.4g}") for row in rows[first]}
