"""How well the built-in forecast predicts the next window's share of highs.

Usage: python benchmarks/forecast_accuracy.py [READINGS_FILE ...]

A pair is two consecutive three-day windows, each with at least six readings in the six meal
slots. Population figures come from the other four of five folds, split by person.
"""

import sys
from dataclasses import replace
from datetime import datetime, time, timedelta

import numpy as np

import gravida
from gravida.clinical.pregnancies import Pregnancy
from gravida.clinical.targets import load_targets
from gravida.monitoring.forecast import BuiltInForecast
from gravida.monitoring.history import histories
from gravida.monitoring.population import Population

TARGETS = load_targets("nice")
WINDOW = timedelta(days=3)
FOLDS = 5


def pairs(history):
    """What was known at each window's end, its share of highs, and the next window's."""
    start = datetime.combine(history.first_reading, time.min)
    window = (history.rows["time"] - np.datetime64(start)) // np.timedelta64(WINDOW)
    count = np.bincount(window)
    share = np.bincount(window, history.rows["high"]) / np.maximum(count, 1)
    for i in np.flatnonzero((count[:-1] >= 6) & (count[1:] >= 6)):
        yield history.as_seen(start + WINDOW * int(i + 1)), share[i], share[i + 1]


def r_squared(observed, predicted):
    return 1 - np.mean((observed - predicted) ** 2) / np.var(observed)


def evaluate(name, source):
    readings = gravida.read(source).readings
    readings = readings[~readings["slot"].isin(["bedtime", "other"])]
    people = [Pregnancy(id_) for id_ in readings["id"].unique()]
    everyone = histories(readings, people, TARGETS, readings["time"].max().to_pydatetime())
    published = BuiltInForecast(Population.published(TARGETS))
    results = []
    for fold in range(FOLDS):
        others = [
            replace(history, as_of=history.last_reading)
            for position, history in enumerate(everyone)
            if position % FOLDS != fold
        ]
        seen, last, observed = zip(
            *(p for h in everyone[fold::FOLDS] for p in pairs(h)), strict=True
        )
        forecasts = BuiltInForecast.for_caseload(others, TARGETS).predict(seen)
        unmoved = [forecast.value for forecast in published.predict(seen)]
        figures = [(f.value, f.low, f.high) for f in forecasts]
        results.append(np.column_stack([observed, last, unmoved, figures]))
    observed, last, unmoved, value, low, high = np.concatenate(results).T
    covered = np.mean((low - 1e-9 <= observed) & (observed <= high + 1e-9))
    print(
        f"{name}: {len(observed):,} pairs. R2 {r_squared(observed, value):.3f} "
        f"(published population only {r_squared(observed, unmoved):.3f}; "
        f"last window's share {r_squared(observed, last):.3f}). "
        f"Mean forecast {value.mean():.3f}, observed {observed.mean():.3f}. "
        f"Interval covers {covered:.1%}, mean width {np.mean(high - low):.2f}."
    )


if __name__ == "__main__":
    evaluate("Simulated clinic", gravida.simulate("clinic", size=1000, seed=1).readings)
    for path in sys.argv[1:]:
        evaluate(path, path)
