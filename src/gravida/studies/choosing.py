"""Which model to keep, and whether any is better than chance."""

from collections.abc import Mapping

import numpy as np

from gravida.errors import InputError
from gravida.reports.evidence.study import Choice, Standing
from gravida.stats.arrays import Floats, log_losses
from gravida.stats.discrimination import auc, beats_chance
from gravida.studies.dataset import Dataset
from gravida.studies.fitting import Trial


def choose(trials: Mapping[str, Trial], barred: Mapping[str, str], data: Dataset) -> Choice:
    """The simplest model whose held-out log loss is within one standard error of the best one's.

    The error is that of their difference, by woman. `barred` says why a model cannot be saved.
    """
    working = {name: trial for name, trial in trials.items() if not trial.failure}
    losses = {name: log_losses(data.had, trial.risk) for name, trial in working.items()}
    cases, controls = data.women_by_outcome
    informative = [
        name
        for name, trial in working.items()
        if beats_chance(auc(data.had, trial.risk), cases, controls, len(working))
    ]
    eligible = [name for name in working if name not in barred]
    if not eligible:
        reasons = "; ".join(f"{n}: {t.failure or barred[n]}" for n, t in trials.items())
        raise InputError(f"No model could be fitted and saved. {reasons}.")
    pool = [name for name in eligible if name in informative] or eligible
    best = min(pool, key=lambda name: losses[name].mean())

    def standing(name: str) -> Standing:
        trial = trials[name]
        about = trial.candidate.description, trial.candidate.splits.description
        if trial.failure:
            return Standing(*about, remark=f"failed: {trial.failure}")
        behind = losses[name] - losses[best]
        figures = float(losses[name].mean()), float(behind.mean()), _error(behind, data)
        return Standing(*about, *figures, remark=barred.get(name, ""))

    standings = {name: standing(name) for name in trials}
    chosen = next(name for name in pool if standings[name].is_within_an_error)
    return Choice(chosen, best, chosen in informative, standings)


def _error(values: Floats, data: Dataset) -> float:
    _, woman = np.unique(data.women, return_inverse=True)
    totals = np.bincount(woman, values - values.mean())
    return float(np.sqrt((totals**2).sum() * len(totals) / (len(totals) - 1)) / len(values))
