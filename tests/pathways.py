"""Women along the pathway, for the clinic's tests."""

import pandas as pd

from gravida.api import clinic_record
from gravida.clinic.models import Clinic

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
