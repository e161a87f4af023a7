"""How often a default study calls noise a finding. It should be at most 5%.

The cohorts are simulated, and small so that 200 take minutes: 150 women, 45 cases, six predictors.
Every study has all of its models and its default repeats. Most are of the quickest question.

Usage: python benchmarks/false_findings.py [COHORTS]    (about a quarter of an hour on one core)
"""

import sys
import time
from itertools import cycle

import numpy as np
import pandas as pd

import gravida

TURNS = ["type2"] * 44 + ["medication"] * 4 + ["screening", "postpartum"]
WOMEN, CASES, PREDICTORS = 150, 45, 6


def noise(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(WOMEN, PREDICTORS))).add_prefix("x")
    ids = [f"SIM-{number}" for number in range(WOMEN)]
    return table.assign(id=ids, outcome=rng.permutation(WOMEN) < CASES)


def main(cohorts):
    rows = []
    for seed, question in zip(range(cohorts), cycle(TURNS)):
        start = time.process_time()
        found = gravida.study(question, noise(seed), seed=seed, jobs=1).choice.beats_chance
        rows.append((question, 1, found, time.process_time() - start))
        print(f"seed {seed}, {question}: found {'something' if found else 'nothing'}", flush=True)
    runs = pd.DataFrame(rows, columns=["question", "cohorts", "findings", "cpu_seconds"])
    print(runs.groupby("question").sum().round())
    print(f"Called a finding: {runs['findings'].sum()} of {cohorts}, {runs['findings'].mean():.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
