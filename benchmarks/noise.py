"""How often a default study finds something in 200 columns of noise.

Usage: python benchmarks/noise.py [SEEDS]    (simulated data; about a minute a seed)
"""

import sys

import numpy as np
import pandas as pd

import gravida

WOMEN, PREDICTORS, PREVALENCE = 394, 200, 0.23


def main(seeds):
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(WOMEN, PREDICTORS))).add_prefix("x")
        done = gravida.study("postpartum", table.assign(outcome=rng.random(WOMEN) < PREVALENCE))
        aucs = done.to_frame()["auc"]
        said = "something" if done.choice.beats_chance else "nothing"
        print(f"seed {seed}: AUC {aucs.min():.2f} to {aucs.max():.2f}; found {said}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
