"""Judge predictions that cover different rows: together where they can be, and each on its own."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gravida.results.disclosure import SMALLEST_SHOWN
from gravida.stats.arrays import Flags, Floats
from gravida.stats.assessment import Assessment, Sample, assess, judged_rows
from gravida.stats.evaluation import Predicted


def rarer_outcome(outcome: Floats, rows: Flags) -> int:
    """Count the rows that have the less common outcome."""
    return min(int((outcome[rows] == had).sum()) for had in (0, 1))


def comparable(outcome: Floats, covered: Mapping[str, Flags]) -> list[str]:
    """Name the predictions to judge on common rows.

    The sparsest is set aside for as long as it leaves the others too few rows to report on.
    """
    names = list(covered)
    while True:
        common = np.all([covered[name] for name in names], axis=0)
        best = max(rarer_outcome(outcome, covered[name]) for name in names)
        if rarer_outcome(outcome, common) >= min(best, SMALLEST_SHOWN):
            return names
        names.remove(min(reversed(names), key=lambda name: rarer_outcome(outcome, covered[name])))


def assessed_alone(
    sample: Sample, predictions: Mapping[str, Predicted], together: Assessment
) -> dict[str, Assessment]:
    """Assess on all its own rows each prediction that `together` leaves out, or has fewer for."""
    undescribed = replace(sample, described=())
    alone = {}
    for name, prediction in predictions.items():
        rows = judged_rows(sample.outcome, {name: prediction})
        if name not in together.models or rows.sum() > together.n:
            alone[name] = assess(undescribed, {name: prediction}, [])
    return alone
