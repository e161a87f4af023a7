"""Choose which of a study's models to keep, and test whether it is better than chance."""

from collections.abc import Mapping

import numpy as np

from gravida.errors import InputError
from gravida.results.choice import Choice, Standing
from gravida.stats.arrays import Codes, Floats, among, log_losses, mean
from gravida.stats.discrimination import auc, beats_chance
from gravida.studies.dataset import Dataset
from gravida.studies.trials import Trial


def choose(trials: Mapping[str, Trial], barred: Mapping[str, str], data: Dataset) -> Choice:
    """Choose the simplest model whose held-out log loss is within one standard error of the best.

    The error is that of their difference, by woman. `barred` says why a model cannot be saved.
    """
    working = {name: trial for name, trial in trials.items() if not trial.failure}
    losses = {name: log_losses(data.had, trial.risk) for name, trial in working.items()}
    weights = among(data.weights, data.learnt)
    cases, controls = data.women_by_outcome
    informative = [
        name
        for name, trial in working.items()
        if beats_chance(auc(data.had, trial.risk, weights), cases, controls, len(working))
    ]
    eligible = [name for name in working if name not in barred]
    if not eligible:
        reasons = "; ".join(f"{n}: {t.failure or barred[n]}" for n, t in trials.items())
        raise InputError(
            f"No model could be fitted and saved. {reasons}. Add another with --model."
        )
    pool = [name for name in eligible if name in informative] or eligible
    best = min(pool, key=lambda name: mean(losses[name], weights))

    def standing(name: str) -> Standing:
        trial = trials[name]
        about = trial.candidate.description, trial.candidate.splits.description
        if trial.failure:
            return Standing(*about, remark=f"failed: {trial.failure}")
        behind = losses[name] - losses[best]
        figures = (
            mean(losses[name], weights),
            mean(behind, weights),
            _error(behind, weights, data.women),
        )
        return Standing(*about, *figures, remark=barred.get(name, ""))

    standings = {name: standing(name) for name in trials}
    chosen = next(name for name in pool if standings[name].is_within_an_error)
    return Choice(chosen, best, chosen in informative, standings)


def _error(values: Floats, weights: Floats | None, women: Codes) -> float:
    _, woman = np.unique(women, return_inverse=True)
    each = 1 if weights is None else weights / weights.mean()
    totals = np.bincount(woman, each * (values - mean(values, weights)))
    return float(np.sqrt((totals**2).sum() * len(totals) / (len(totals) - 1)) / len(values))
