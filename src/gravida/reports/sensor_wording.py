"""A sensor report's figures in words."""

import math
from collections.abc import Sequence
from datetime import timedelta

from gravida.clinical.units import Unit
from gravida.monitoring import wording
from gravida.monitoring.glucose_profile import Spell


def level(value: float, unit: Unit) -> str:
    """Write a mean or a percentile as finely as a sensor would."""
    return "none" if math.isnan(value) else f"{value:.{1 if unit is Unit.MMOL_L else 0}f}"


def share(part: float) -> str:
    """Write a share to a tenth of a percent, but never a little as none or nearly all as all."""
    if part in (0, 1):
        return f"{part:.0%}"
    return "<0.1%" if part < 0.001 else ">99.9%" if part > 0.999 else f"{part:.1%}"


def duration(length: timedelta) -> str:
    """Write a length of time as "45 min", "2 h 5 min" or "3.5 days"."""
    if length.days >= 2:
        return f"{length / timedelta(days=1):.1f} days"
    hours, minutes = divmod(math.ceil(round(length.total_seconds()) / 60), 60)
    return " ".join([f"{hours} h"] * bool(hours) + [f"{minutes} min"] * bool(minutes or not hours))


def spells(own: Sequence[Spell], unit: Unit) -> str:
    """Word the first few of some spells, each as "2.8, 02:45 to 03:30"."""
    return wording.a_few(
        [
            f"{wording.value(spell.extreme, unit)}, {spell.start:%H:%M}"
            + f" to {spell.end:%H:%M}" * (spell.end > spell.start)
            for spell in own
        ]
    )
