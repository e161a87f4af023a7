"""Small cases for the rules: a steady woman, and the readings that make her differ."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

import pandas as pd

from gravida.clinical.pregnancies import Pregnancy, Treatment
from gravida.clinical.readings import merged, readings_table
from gravida.clinical.targets import load_targets
from gravida.monitoring.forecast import Forecast
from gravida.monitoring.worklist import worklist

MMOL, MG = "mmol/L", "mg/dL"
NOW = datetime(2025, 3, 20, 23, 0)
NICE = load_targets("nice")
HOURS = {
    "fasting": 7,
    "after_breakfast": 9,
    "before_lunch": 12,
    "after_lunch": 14,
    "before_dinner": 18,
    "after_dinner": 20,
    "bedtime": 22,
    "other": 16,
}
USUAL = {
    MMOL: {"fasting": 4.6, "after_breakfast": 6.0, "after_lunch": 6.0, "after_dinner": 6.0},
    MG: {"fasting": 83, "after_breakfast": 108, "after_lunch": 108, "after_dinner": 108},
}


def day(days_ago):
    return NOW.date() - timedelta(days=days_ago)


def at(days_ago, hour=12, minute=0):
    return datetime.combine(day(days_ago), time(hour, minute))


def reading(value, slot="other", days_ago=0, unit=MMOL, **columns):
    censored = {"HI": "high", "LO": "low"}.get(value)
    return {
        "id": "a",
        "time": at(days_ago, HOURS[slot]),
        "value": None if censored else value,
        "censored": censored,
        "unit": unit,
        "slot": slot,
        "slot_inferred": False,
        "kind": "meter",
        "hours_after_meal": 0,
    } | columns


def diary(unit=MMOL, days=21, until=0, id="a", **latest):
    """Four tests a day, in target. `latest` gives a slot's last values; None is a missed test."""
    rows = []
    for slot in {*USUAL[unit], *latest}:
        values = ([USUAL[unit].get(slot)] * days + latest.get(slot, []))[-days:]
        rows += [
            reading(value, slot, until + back, unit, id=id)
            for back, value in enumerate(reversed(values))
            if value is not None
        ]
    return rows


def table(rows):
    columns = pd.DataFrame(rows, columns=None if rows else list(reading(5)))
    return merged([readings_table(columns.astype({"value": float}))])


@dataclass
class FixedForecast:
    """Keeps the forecast out of a test of another rule."""

    value: float = 0.1
    by_id: dict | None = None
    description = "Fixed."

    def predict(self, histories):
        values = [(self.by_id or {}).get(h.pregnancy.id, self.value) for h in histories]
        return [None if value is None else Forecast(value, 0, 1) for value in values]


def listing(rows, pregnancies=None, reviews=None, problems=(), **options):
    defaults = {"targets": NICE, "as_of": NOW, "forecaster": FixedForecast()}
    return worklist(table(rows), pregnancies, reviews, problems, **defaults | options)


def her_row(rows, reviews=None, problems=(), options=None, **facts):
    pregnancy = Pregnancy("a", **{"treatment": Treatment.DIET} | facts)
    (entry,) = listing(rows, [pregnancy], reviews, problems, **options or {}).pregnancies
    return entry


def codes(entry):
    return {reason.code for reason in entry.reasons}


def outcome(entry):
    """Her group, then her reasons' codes."""
    return " ".join([entry.group, *sorted(codes(entry))])
