"""Seeded sensor traces, from which `reference/iglu.json` was made."""

import math
import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd

LONDON = ZoneInfo("Europe/London")
# In hours from the start: a night with no signal, a change of sensor, and a day and a half off.
GAPS = [(49, 55.5), (130, 132), (200, 236)]


def fortnight(minutes, unit, last):
    """Return 14 days of `time` on London's clock and `gl`, in which LO is -inf and HI is +inf.

    The sensor's clock slips by seconds, and every 97th value is missed.
    """
    rng, after = random.Random(minutes), date.fromisoformat(last) + timedelta(1)
    start, end = (
        datetime(day.year, day.month, day.day, tzinfo=LONDON).astimezone(UTC)
        for day in (after - timedelta(14), after)
    )
    rows, drift = [], 0
    for step in range((end - start) // timedelta(minutes=minutes)):
        hours = step * minutes / 60
        drift = drift * 0.99**minutes + (rng.random() - 0.5) * 0.5 * math.sqrt(minutes)
        mmol_l = 5.6 + drift + 2 * math.sin(hours * math.pi / 6) ** 3
        level = round(mmol_l, 1) if unit == "mmol/L" else round(mmol_l * 18.016)
        level = -math.inf if mmol_l < 2.2 else math.inf if 85 <= hours < 86 else level
        moment = start + timedelta(hours=hours, seconds=100 + int(rng.random() * 9))
        if step % 97 != 50 and not any(since <= hours < until for since, until in GAPS):
            rows.append((moment.astimezone(LONDON).replace(tzinfo=None), level))
    return pd.DataFrame(rows, columns=["time", "gl"]).astype({"time": "datetime64[s]"})
