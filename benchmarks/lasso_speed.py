"""Nested leave-one-out lasso, imputing inside every inner fold, beside a tuned scikit-learn loop.

Usage: python benchmarks/lasso_speed.py    (simulated data; a few minutes, on one core)
"""

import time
import warnings

import numpy as np
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import gravida
from gravida.learners.chained import ChainedImputer
from gravida.learners.lasso import Lasso
from gravida.stats.arrays import log_losses
from gravida.stats.folds import stratified_folds

PENALTIES = 0.15 * np.geomspace(1, 0.004, 40)
PATIENCE = 6


def women():
    cohort = gravida.simulate("postpartum").dropna(subset="outcome")
    table = cohort.filter(regex="^(?!id|postnatal|outcome)")
    parts = [
        pd.get_dummies(cells, drop_first=True, dtype=float).mask(cells.isna(), axis=0)
        if cells.dtype == "str"
        else cells.astype(float)
        for _, cells in table.items()
    ]
    return pd.concat(parts, axis=1).to_numpy(), cohort["outcome"].to_numpy(bool)


def ours(matrix, outcome, her):
    lasso = Lasso(imputer=ChainedImputer(), penalties=PENALTIES, patience=PATIENCE)
    return lasso.fit(matrix, outcome).predict_proba(her)[0, 1]


def theirs(matrix, outcome, her):
    """The same folds, rounds, penalties and early stop; one imputation a fold; liblinear."""

    def prepared(rows):
        imputer = IterativeImputer(Ridge(5), max_iter=4, skip_complete=True)
        return make_pipeline(imputer, StandardScaler()).fit(matrix[rows])

    def lasso(filled, had, penalty):
        strength = 1 / (penalty * len(had))
        model = LogisticRegression(
            C=strength, l1_ratio=1, solver="liblinear", intercept_scaling=100
        )
        return model.fit(filled, had)

    folds = stratified_folds(outcome, 4, 0)
    sides = [(seen, prepared(seen).transform(matrix)) for seen in (folds != k for k in range(4))]
    losses, risk = [], np.empty(len(outcome))
    for penalty in PENALTIES:
        for seen, filled in sides:
            risk[~seen] = lasso(filled[seen], outcome[seen], penalty).predict_proba(filled[~seen])[
                :, 1
            ]
        losses.append(log_losses(outcome, risk).mean())
        if len(losses) - np.argmin(losses) > PATIENCE:
            break
    whole = prepared(folds >= 0)
    model = lasso(whole.transform(matrix), outcome, PENALTIES[np.argmin(losses)])
    return model.predict_proba(whole.transform(her))[0, 1]


def leave_one_out(predict, matrix, outcome):
    predict(matrix[1:], outcome[1:], matrix[:1])  # compiles
    start, rows = time.perf_counter(), np.arange(len(outcome))
    risks = [predict(matrix[rows != i], outcome[rows != i], matrix[[i]]) for i in rows]
    return time.perf_counter() - start, roc_auc_score(outcome, risks)


def main():
    warnings.simplefilter("ignore")
    matrix, outcome = women()
    with threadpool_limits(1):
        seconds, auc = leave_one_out(ours, matrix, outcome)
        print(f"{matrix.shape[0]} x {matrix.shape[1]}: {seconds:.1f} s, AUC {auc:.4f}", flush=True)
        peer, peers_auc = leave_one_out(theirs, matrix, outcome)
    print(f"scikit-learn: {peer:.0f} s, AUC {peers_auc:.4f}; {peer / seconds:.0f} times faster")


if __name__ == "__main__":
    main()
