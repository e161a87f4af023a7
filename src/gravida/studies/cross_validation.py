"""Cross-validation schemes: divide a dataset's women into folds."""

from functools import partial

import numpy as np

from gravida.stats.arrays import Codes, Flags
from gravida.stats.folds import stratified_folds
from gravida.studies.dataset import Dataset
from gravida.studies.splits import Splits

# Leaving one out costs women x rows x features. Past these limits it takes minutes, and ten folds
# give much the same answer.
_MOST_WOMEN_SINGLY, _MOST_WORK_SINGLY = 1_000, 40_000_000


def in_folds(data: Dataset, count: int, seed: int, strata: Codes | None = None) -> Splits:
    """Divide the women into folds, stratified by outcome and by any other `strata`."""
    by = data.had if strata is None else data.had * (strata.max() + 1) + strata
    draw = partial(_draw, by, count, seed, data.women)
    return Splits(f"{count} folds", draw(0), draw=draw)


def _draw(strata: Codes | Flags, count: int, seed: int, women: Codes, repeat: int) -> Codes:
    return stratified_folds(strata, count, (seed, repeat), women)


def for_a_tuned_model(data: Dataset, seed: int) -> Splits:
    """Divide the women into ten folds, or leave one out if a single pass was asked for.

    A model that is tuned on random inner folds moves with the seed even when one woman is left out
    at a time. Only repeats steady it, and dozens of ten folds cost less than one such pass.
    """
    return leaving_one_out(data, seed) if data.repeats == 1 else in_folds(data, 10, seed)


def leaving_one_out(data: Dataset, seed: int, balanced: bool = True) -> Splits:
    """Hold out one woman at a time, or use ten folds if that would be too slow.

    Without a case, the rest look safer, which biases a pooled AUC downwards. If `balanced`, a woman
    with the other outcome sits out too, so every fit sees the same share.
    """
    women, fold = np.unique(data.women, return_inverse=True)
    if len(women) > _MOST_WOMEN_SINGLY or len(women) * data.features.size > _MOST_WORK_SINGLY:
        return in_folds(data, 10, seed)
    if not balanced:
        return Splits("leave one out", fold)
    is_case, rng = np.bincount(fold, data.had) > 0, np.random.default_rng(seed)
    case, control = (rng.choice(np.flatnonzero(side), len(women)) for side in (is_case, ~is_case))
    return Splits("leave one out, balanced", fold, np.where(is_case, control, case))
