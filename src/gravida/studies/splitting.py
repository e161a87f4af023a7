"""Ways of holding women out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gravida.stats.arrays import Codes, Flags
from gravida.stats.folds import stratified_folds

if TYPE_CHECKING:
    from gravida.studies.dataset import Dataset

# Leaving one out costs women x rows x features. Past these limits it takes minutes, and ten folds
# give much the same answer.
_MOST_WOMEN_SINGLY, _MOST_WORK_SINGLY = 1_000, 40_000_000


@dataclass(frozen=True)
class Splits:
    """`fold` is each row's, or -1. Where set, `spare` is the fold that sits out beside each."""

    description: str
    fold: Codes
    spare: Codes | None = None

    def __len__(self) -> int:
        return int(self.fold.max()) + 1

    def rows(self, folds: Codes, women: Codes) -> Iterator[tuple[Flags, Flags]]:
        """For each fold, the rows to fit on and the rows to predict."""
        for fold in folds:
            unseen = self.fold == fold
            seen = ~unseen if self.spare is None else ~unseen & (self.fold != self.spare[fold])
            if np.isin(women[unseen], women[seen]).any():
                raise RuntimeError("A woman is on both sides of a split. No result can be trusted.")
            yield seen, unseen


def in_folds(data: "Dataset", count: int, seed: int, strata: Codes | None = None) -> Splits:
    by = data.had if strata is None else data.had * (strata.max() + 1) + strata
    return Splits(f"{count} folds", stratified_folds(by, count, seed, data.women))


def leaving_one_out(data: "Dataset", seed: int, balanced: bool = True) -> Splits:
    """Without a case, the rest look safer, which biases a pooled AUC downwards.

    If `balanced`, a woman with the other outcome sits out too, so every fit sees the same share.
    """
    women, fold = np.unique(data.women, return_inverse=True)
    if len(women) > _MOST_WOMEN_SINGLY or len(women) * data.features.size > _MOST_WORK_SINGLY:
        return in_folds(data, 10, seed)
    if not balanced:
        return Splits("leave one out", fold)
    is_case, rng = np.bincount(fold, data.had) > 0, np.random.default_rng(seed)
    case, control = (rng.choice(np.flatnonzero(side), len(women)) for side in (is_case, ~is_case))
    return Splits("leave one out, balanced", fold, np.where(is_case, control, case))
