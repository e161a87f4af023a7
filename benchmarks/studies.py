"""The whole studies of studies.toml: what each finds, and how long it takes.

Usage: python benchmarks/studies.py DATA_FOLDER    (a study whose file is not there is skipped)
"""

import json
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import pandas as pd

import gravida

MORE_FIGURES = ("meal_slots", "replay", "kaplan_meier", "mean_risks", "as_published")


def run(folder, question, file=None, rows=None, size=None, **options):
    if file and not (folder / file).exists():
        print(f"Skipped {question}: {file} is not in {folder}.")
        return
    source = folder / file if file else gravida.simulate(question, size=size)
    if rows:
        source = pd.read_csv(source).query(rows)
    elif question == "forecast" and not file:
        source, options = source.readings, {"pregnancies": source.pregnancies}
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as out:
        done = gravida.study(question, source, out=out, **options)
    print(f"== {question}, {file or 'simulated'}: {time.perf_counter() - start:.0f} s\n{done}")
    found = json.loads(json.dumps(done.to_dict()), parse_float=lambda text: round(float(text), 4))
    for name in filter(found.get, MORE_FIGURES):
        print(f"{name}: {found[name]}", flush=True)


if __name__ == "__main__":
    for study in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["study"]:
        run(Path(sys.argv[1]), **study)
