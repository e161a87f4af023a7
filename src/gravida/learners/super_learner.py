"""The Super Learner: a library of classifiers, weighted by how they do on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from gravida.learners.base import Estimator, RiskModel, failure, fitted, risks, seed_of
from gravida.learners.boosters import BoosterGrid
from gravida.stats import stacking
from gravida.stats.arrays import Codes, Flags, Floats, expit, log_losses
from gravida.stats.folds import stratified_folds


@dataclass(frozen=True)
class Member:
    """`loss` is held out. `position` is its place in a grid, if it is one of a grid's."""

    name: str
    entry: str
    position: int
    loss: float
    weight: float


class SuperLearner(RiskModel):
    """`library` is a list of (name, classifier). A `BoosterGrid` counts as each of its models.

    Weights are found as in R and rescaled to add up to 1. If they are all zero, or rescaling leaves
    the ensemble worse than its best member, they are found under that constraint instead, and
    `constrained_` is set. A classifier that fails is left out, with the cause in `failures_`.
    """

    def __init__(
        self,
        library: Sequence[tuple[str, Estimator]],
        *,
        method: Literal["log-likelihood", "least-squares"] = "log-likelihood",
        cv: int = 5,
        random_state: Any = 0,
    ) -> None:
        self.library = library
        self.method = method
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: Codes | None = None) -> Self:
        matrix, outcome = self._training_data(X, y)
        folds = stratified_folds(outcome, self.cv, seed_of(self.random_state), groups)
        held_out: dict[str, Floats] = {}
        self.fitted_: dict[str, Estimator] = {}
        self.failures_: dict[str, str] = {}
        for name, estimator in self.library:
            try:
                own = _held_out(estimator, matrix, outcome, groups, folds)
                self.fitted_[name] = fitted(clone(estimator), matrix, outcome, groups)
                _risks(self.fitted_[name], matrix[:100])
                held_out[name] = own
            except Exception as error:  # a library may hold anyone's estimator
                self.failures_[name] = failure(error)
        if not held_out:
            raise ValueError(f"No member could be fitted: {self.failures_}")
        stacked = np.hstack(list(held_out.values()))
        losses = [self._loss(outcome, risk) for risk in stacked.T]
        weights = self._weights(stacked, outcome, min(losses))
        places = [
            (f"{entry}{label}", entry, i)
            for entry in held_out
            for i, label in enumerate(_labels(self.fitted_[entry]))
        ]
        self.members_ = [
            Member(*place, loss, float(w))
            for place, loss, w in zip(places, losses, weights, strict=True)
        ]
        used = {member.entry for member in self.members_ if member.weight}
        self.fitted_ = {name: model for name, model in self.fitted_.items() if name in used}
        return self

    def _risk(self, matrix: Floats) -> Floats:
        used = [member for member in self.members_ if member.weight]
        parts = [
            _risks(model, matrix, [member.position for member in used if member.entry == entry])
            for entry, model in self.fitted_.items()
        ]
        return self._combined(np.hstack(parts), np.array([member.weight for member in used]))

    def _combined(self, stacked: Floats, weights: Floats) -> Floats:
        if self.method == "least-squares":
            return np.asarray(stacked @ weights).clip(0, 1)
        return expit(stacking.trimmed_log_odds(stacked) @ weights)

    def _loss(self, outcome: Flags, risk: Floats) -> float:
        if self.method == "least-squares":
            return float(((risk - outcome) ** 2).mean())
        return float(log_losses(outcome, risk.clip(stacking.SUREST, 1 - stacking.SUREST)).mean())

    def _weights(self, stacked: Floats, outcome: Flags, best_loss: float) -> Floats:
        def solved(add_to_one: bool) -> Floats:
            if self.method == "least-squares":
                raw = stacking.least_squares_weights(stacked, outcome.astype(float), add_to_one)
            else:
                raw = stacking.log_likelihood_weights(stacked, outcome, add_to_one)
            raw = np.where(raw > 1e-8, raw, 0)
            return np.asarray(raw / max(raw.sum(), 1e-300))

        weights = solved(add_to_one=False)
        is_worse = self._loss(outcome, self._combined(stacked, weights)) > best_loss + 1e-12
        self.constrained_ = not weights.any() or is_worse
        return solved(add_to_one=True) if self.constrained_ else weights


def _labels(model: Estimator) -> list[str]:
    return [f" ({name})" for name in model.member_names] if isinstance(model, BoosterGrid) else [""]


def _risks(model: Estimator, matrix: Floats, wanted: list[int] | None = None) -> Floats:
    if isinstance(model, BoosterGrid):
        return model.member_risks(matrix, wanted)
    return risks(model, matrix)[:, None]


def _held_out(
    estimator: Estimator, matrix: Floats, outcome: Flags, groups: Codes | None, folds: Codes
) -> Floats:
    held_out = np.empty((len(outcome), len(_labels(estimator))))
    for seen in (folds != fold for fold in np.unique(folds)):
        model = fitted(
            clone(estimator), matrix[seen], outcome[seen], None if groups is None else groups[seen]
        )
        held_out[~seen] = _risks(model, matrix[~seen])
    return held_out
