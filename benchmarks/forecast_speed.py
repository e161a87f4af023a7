"""Windows beside pandas' groupby.apply, and the whole forecast study, at the paper's size.

Usage: python benchmarks/forecast_speed.py [--large]    (simulated data; --large adds ten times it)
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import gravida
from gravida.clinical.slots import SLOTS
from gravida.clinical.targets import load_targets
from gravida.monitoring.spans import Windows, window_ends
from gravida.studies.forecast.pairs import Caseload

READINGS, WOMEN = 272_712, 1_200


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def export(times):
    clinic = gravida.simulate("forecast", size=WOMEN * times)
    assert len(clinic.readings) >= READINGS * times
    return clinic.readings[: READINGS * times], clinic.pregnancies


def with_pandas(table):
    """The same figures, with NumPy inside each group: no slower than it need be."""

    def summary(group):
        slot, day, value = (group[name].to_numpy() for name in ("slot", "day", "value"))
        figures = [group["high"].to_numpy().mean()]
        for code in range(len(SLOTS)):
            x, y = day[slot == code], value[slot == code]
            varies = len(x) > 1 and x[0] != x[-1]
            slope = (x - x.mean()) @ y / ((x - x.mean()) ** 2).sum() if varies else np.nan
            figures += [y.mean() if len(y) else np.nan, slope]
        return pd.Series(figures)

    window = (table["day"] - table.groupby("woman")["day"].transform("min")) // 3
    return table.groupby(["woman", window.rename("window")]).apply(summary)


def whole_study(readings, pregnancies):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        readings.to_csv(folder / "readings.csv", index=False)
        pregnancies.to_csv(folder / "pregnancies.csv", index=False)
        command = [
            sys.executable,
            "-m",
            "gravida",
            "study",
            "forecast",
            folder,
            "--out",
            folder / "out",
        ]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))[1]


def main():
    readings, pregnancies = export(1)
    rows = Caseload.of(gravida.read(readings), load_targets("nice")).rows
    table = pd.DataFrame(
        {
            "woman": rows["woman"],
            "slot": rows["slot_code"],
            "value": rows["value"],
            "high": rows["high"],
        }
    )
    table["day"] = rows["time"].astype("datetime64[D]").astype(int)
    runs = [timed(lambda: Windows.ending(rows, *window_ends(rows))) for _ in range(5)]
    (ours, seconds), (theirs, peer) = (
        sorted(runs, key=lambda run: run[1])[2],
        timed(with_pandas, table),
    )
    np.testing.assert_allclose(ours.slope_mmol_l_a_day, theirs.iloc[:, 2::2], atol=1e-9)
    np.testing.assert_allclose(ours.share_high, theirs[0])
    print(
        f"{len(theirs):,} windows: {seconds:.3f} s, pandas {peer:.1f} s, {peer / seconds:.0f} "
        "times faster"
    )
    usual = whole_study(readings, pregnancies)
    print(f"The whole study of {READINGS:,} readings: {usual:.0f} s", flush=True)
    if "--large" in sys.argv:
        large = whole_study(*export(10))
        print(f"Ten times the readings: {large:.0f} s, {large / usual:.1f} times as long")


if __name__ == "__main__":
    main()
