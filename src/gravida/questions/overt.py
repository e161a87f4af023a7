"""A woman who may have diabetes already is told so, and not her risk of getting it."""

import re
from collections.abc import Sequence

import numpy as np

from gravida.clinical.catalogue import known_inputs, postnatal
from gravida.clinical.diagnosis import Test, load_criteria
from gravida.clinical.measured import Measured
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.cohorts.lab_results import may_hold
from gravida.models.scoring import Score

ADVICE = "She may have diabetes already, and needs a test now."
_SAYS: dict[Test, str] = {"fasting": "fast", "two_hour": r"(?:2|two)[\W_]?h", "hba1c": "a1c"}
_NAMES_A_TEST = re.compile(r"gluc|sugar|gtt|a1c|(?<![a-z])f[bp][gs](?![a-z])", re.IGNORECASE)


def guarded(scores: Sequence[Score], cohort: Cohort, inputs: Sequence[Measured]) -> list[Score]:
    """By the scorer's own inputs, or any other such result in her row."""
    found = list(scores)
    rule = next(r for r in load_criteria("ada-postnatal").rules if r.result == "diabetes")
    for name, words in _SAYS.items():
        spec = known_inputs()[name]
        results = [
            m
            for m in inputs
            if m.spec.quantity == spec.quantity and re.search(words, m.spec.shown, re.IGNORECASE)
        ]
        read = {column for m in results for column in cohort.table.all_named(m.spec)}
        others = [
            *(column for own in (spec, postnatal(spec)) for column in cohort.table.all_named(own)),
            *(column for column in may_hold(cohort, name) if _NAMES_A_TEST.search(column.header)),
        ]
        for column in (column for column in dict.fromkeys(others) if column not in read):
            results.append(measured := cohort.read(column, spec))
            for i in (i for i in measured.objections if not found[i].unscored):
                why = f"{measured.described(i)}, so diabetes is not ruled out"
                found[i] = Score(found[i].id, unscored=why)
        limit = rule.model_copy(update={"limits": {name: rule.limits[name]}})
        for measured in results:
            for i in np.flatnonzero(limit.reached({name: measured})[name]).tolist():
                why = f"{measured.described_at_least(i)} is in the range of diabetes"
                found[i] = Score(found[i].id, unscored=why, advice=ADVICE)
    return found
