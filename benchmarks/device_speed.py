"""A year of a sensor's values beside pandas, as whole processes; and a 500 MB Apple Health file.

Usage: python benchmarks/device_speed.py    (simulated data)
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

YEAR = pd.date_range("2024-01-01 00:01:17", periods=365 * 288, freq="5min")
DEXCOM = (
    "Index,Timestamp (YYYY-MM-DDThh:mm:ss),Event Type,Event Subtype,Patient Info,Device Info,"
    "Source Device ID,Glucose Value (mg/dL),Insulin Value (u),Carb Value "
    "(grams),Duration (hh:mm:ss),"
    "Glucose Rate of Change (mg/dL/min),Transmitter Time (Long Integer),Transmitter ID"
)
LIBRE = (
    "Device,Serial Number,Device Timestamp,Record Type,Historic Glucose mg/dL,Scan Glucose mg/dL"
)
RECORD = (
    ' <Record type="HKQuantityTypeIdentifier{0}" sourceName="Phone" sourceVersion="18.5" '
    'unit="{1}" creationDate="{2} +0000" startDate="{2} +0000" endDate="{2} +0000" value="{3}"/>\n'
)


def run(*arguments):
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1_000


def sensor_year(folder):
    rows = list(
        enumerate(zip(YEAR, np.random.default_rng(0).integers(70, 180, len(YEAR)), strict=True))
    )
    files = {
        "Dexcom": [
            DEXCOM,
            *(f"{i},{t:%Y-%m-%dT%H:%M:%S},EGV,,,,Phone,{v},,,,,{300 * i},A" for i, (t, v) in rows),
        ],
        "LibreView": [
            LIBRE + ",x" * 13,
            *(f"Libre 3,A,{t:%d-%m-%Y %H:%M},0,{v}{',' * 14}" for _, (t, v) in rows),
        ],
    }
    for name, lines in files.items():
        path = folder / "year.csv"
        path.write_text("\n".join(lines))
        commands = (
            ("-m", "gravida", "read", path),
            ("-c", f"import pandas; pandas.read_csv(r'{path}')"),
        )
        runs = [[run(*command)[0] for command in commands] for _ in range(5)]
        ours, peer = map(statistics.median, zip(*runs, strict=True))
        print(f"{name}, a year: {ours:.2f} s, pandas {peer:.2f} s, ratio {ours / peer:.1f}")


def apple_health(folder, glucose_in):
    path, start = folder / "export.xml", np.datetime64("2005-01-01T00:00:00")
    with path.open("w") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<HealthData>\n')
        for i in range(2_200_000):
            kind = ("HeartRate", "count/min") if i % glucose_in else ("BloodGlucose", "mg/dL")
            file.write(RECORD.format(*kind, (start + i * 300 // glucose_in).item(), 70 + i % 90))
        file.write("</HealthData>")
    seconds, peak = run("-m", "gravida", "read", path)
    print(
        f"Apple Health, {path.stat().st_size / 1e6:.0f} MB, 1 record in {glucose_in} glucose: "
        f"{seconds:.0f} s, peak {peak:.0f} MB"
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        for glucose_in in (10, 1):
            apple_health(Path(name), glucose_in)
        sensor_year(Path(name))


if __name__ == "__main__":
    main()
