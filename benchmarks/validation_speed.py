"""Bootstrap AUCs beside a loop over scikit-learn, and a whole validation at growing sizes.

Usage: python benchmarks/validation_speed.py    (simulated data)
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from gravida.stats.bootstrap import Resamples, resampled_aucs

ROWS, SAMPLES = 30_000, 1_000


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def simulated(rows):
    rng = np.random.default_rng(0)
    risk = rng.beta(2, 6, rows)
    return rng.random(rows) < risk, risk


def plain_loop(outcome, risk):
    rng = np.random.default_rng(0)
    draws = (rng.integers(ROWS, size=ROWS) for _ in range(SAMPLES))
    return np.array([roc_auc_score(outcome[rows], risk[rows]) for rows in draws])


def whole_command(folder, rows):
    path = folder / "risks.csv"
    np.savetxt(
        path, np.column_stack(simulated(rows)), ["%d", "%.10f"], ",", header="y,p", comments=""
    )
    arguments = ["validate", path, "--outcome", "y", "--risk", "p", "--out", folder / "report.html"]
    return timed(subprocess.check_call, [sys.executable, "-m", "gravida", *arguments])[1]


def main():
    outcome, risk = simulated(ROWS)
    ours, seconds = timed(resampled_aucs, outcome, risk, Resamples(ROWS, count=SAMPLES))
    theirs, peer = timed(plain_loop, outcome, risk)
    print(
        f"{SAMPLES:,} bootstrap AUCs of {ROWS:,} rows: {seconds:.2f} s, scikit-learn {peer:.1f} s, "
        f"{peer / seconds:.0f} times faster; largest difference {np.abs(ours - theirs).max():.0e}"
    )
    with tempfile.TemporaryDirectory() as folder:
        for rows in (3_000, ROWS, 300_000):
            print(
                f"validate with its report, {rows:,} rows: "
                f"{whole_command(Path(folder), rows):.1f} s"
            )


if __name__ == "__main__":
    main()
