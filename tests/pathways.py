"""Women along the pathway, for the clinic's tests."""

import numpy as np
import pandas as pd

from gravida.api import clinic_record
from gravida.clinic.models import Clinic
from gravida.clinic.registry import approvals
from gravida.models.files import model_bytes
from gravida.models.scorers import Band, Scorer
from gravida.models.steps import Linear
from gravida.questions.visits import FIELDS, Stage
from gravida.stats.estimates import Estimate

NO_RISK = {
    "age": 25,
    "bmi": 22,
    "ethnicity": "White",
    "family_history": "no",
    "previous_gdm": "no",
    "previous_large_baby": "no",
}
FASTING, TWO_HOUR, HBA1C = "fasting (mmol/L)", "two_hour (mmol/L)", "hba1c (mmol/mol)"


def visit(stage, day, id="007", **values):
    return clinic_record.import_visits(stage, [pd.DataFrame([{"id": id, "date": day, **values}])])


def book(id="007", **facts):
    visit("booking", "2024-11-01", id, due_date="2025-06-01", **NO_RISK | facts)


def listed(which):
    return [line.record.number for line in which(Clinic.objects.get())]


def approve(question, **changes):
    """Approve a model that gives 6, 21, 50, 79 and 94 in 100 for a parity of 0 to 4."""
    model = Scorer(
        name="by parity",
        title="A local model",
        predicts="the outcome",
        source="a test",
        question=question,
        origin="local",
        held_out={"auc": Estimate(0.7, 0.6, 0.8)},
        inputs=(next(spec for spec in FIELDS[Stage.BOOKING] if spec.name == "parity"),),
        steps=(Linear(gives="risk", intercept=-2.7, weights=np.array([1.35]), typical=np.ones(1)),),
        bands=(Band(name="below average"), Band(name="well above average", start=0.6)),
    )
    content = model_bytes(model.model_copy(update=changes))
    approvals.decide(approvals.upload("model", content, "amy", Clinic.objects.get()), True, "amy")
