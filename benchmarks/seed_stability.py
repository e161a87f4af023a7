"""How far a small cohort's default study moves with the seed, and whether its AUC flatters.

The cohort is simulated: 600 women, 60 cases, and ten predictors of which three carry a weak signal.
Each saved model is also tried on 20,000 fresh women.

Usage: python benchmarks/seed_stability.py [--cohort N] [--repeats N] [QUESTION...]
(about a quarter of an hour on one core)
"""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import gravida

QUESTIONS = ["screening", "medication", "postpartum", "type2"]
WOMEN, FRESH_WOMEN, PREDICTORS, SEEDS = 600, 20_000, 10, 6
# In standard deviations. Together they give a true AUC of 0.67.
SHIFTS = [0.37, 0.37, 0.37]


def cohort(size, seed):
    rng = np.random.default_rng(seed)
    values, had = rng.normal(size=(size, PREDICTORS)), rng.permutation(size) < size // 10
    values[had, : len(SHIFTS)] += SHIFTS
    ids = [f"SIM-{number}" for number in range(size)]
    return pd.DataFrame(values).add_prefix("x").assign(id=ids, outcome=had)


def fresh_auc(scorer, women):
    """By the model's own steps, since `score` refuses a model that is unfit."""
    values = women[[spec.header for spec in scorer.inputs]].to_numpy(float)
    return roc_auc_score(women["outcome"], scorer.predict(values).risk)


def measure(question, women, fresh, repeats):
    rows = []
    for seed in range(SEEDS):
        start = time.process_time()
        done = gravida.study(question, women, seed=seed, repeats=repeats, jobs=1)
        rows.append(
            {
                "chosen": done.choice.name,
                "finding": done.choice.beats_chance,
                "repeats": done.to_dict()["repeats"],
                "auc": done.assessment.models[done.choice.name].auc.value,
                "cpu_seconds": time.process_time() - start,
                "fresh_auc": fresh_auc(done.scorer, fresh),
            }
        )
    runs = pd.DataFrame(rows).rename_axis("seed")
    print(f"== {question}\n{runs.round(3)}")
    print(
        f"The AUC moves by {np.ptp(runs['auc']):.3f}; {runs['finding'].sum()} of {SEEDS} findings; "
        f"reported less fresh AUC {(runs['auc'] - runs['fresh_auc']).mean():+.3f}; "
        f"at most {runs['cpu_seconds'].max():.0f} s of one core",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("questions", nargs="*", default=QUESTIONS)
    parser.add_argument("--cohort", type=int, default=0, help="the seed of the simulated women")
    parser.add_argument("--repeats", type=int)
    asked = parser.parse_args()
    women, fresh = cohort(WOMEN, asked.cohort), cohort(FRESH_WOMEN, (asked.cohort, 1))
    for question in asked.questions:
        measure(question, women, fresh, asked.repeats)
