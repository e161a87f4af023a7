"""Small invented extracts, and a quick study of one."""

from pathlib import Path

import numpy as np
import pandas as pd

import gravida

CASES = Path(__file__).parent / "samples" / "cases" / "studies"


def booked(size=300, seed=0):
    """Women whose outcome follows their BMI."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"age": rng.integers(18, 45, size), "bmi": rng.normal(27, 4, size).clip(16).round(1)}
    )
    return table.assign(outcome=(table["bmi"] / 3 + rng.logistic(size=size) > 10).astype(int))


def study(table, question="screening", **options):
    return gravida.study(
        question, table, **{"model": "logistic", "jobs": 1, "repeats": 1} | options
    )


def auc(done):
    return done.assessment.models[done.choice.name].auc.value


def found(done, kind):
    return [finding.column for finding in done.findings if finding.kind == kind]


def used(done):
    return [spec.header for spec in done.inputs]


def dictionary(*rows):
    """Each row is a column's header, and what is said of it."""
    return pd.DataFrame([{"column": column, "use": "", **said} for column, said in rows])
