"""Visits hold quantities, whether they are read from a spreadsheet, diagnosed or written out."""

from datetime import date

import pandas as pd
import pytest

from gravida.clinical.diagnosis import load_criteria
from gravida.clinical.quantities import Quantity
from gravida.intake.options import ReadOptions
from gravida.questions import visits
from gravida.questions.visit_tables import read_visits
from gravida.questions.visits import Stage

DAY = date(2025, 3, 10)


def rows_of(stage, table):
    options = ReadOptions.checked(timezone="UTC")
    return read_visits(pd.DataFrame(table), stage, options, DAY, "gb.nhs").rows


def test_a_number_carries_its_unit_and_a_choice_has_its_usual_spelling():
    booking = {"age": 31, "bmi": 27.3456789, "parity": 2, "ethnicity": "Indian"}
    (row,) = rows_of(Stage.BOOKING, [{"id": "a", "date": "2025-03-10", **booking}])
    assert row.values == {
        "age": Quantity(31, "years"),
        "bmi": Quantity(27.3457, "kg/m2"),
        "parity": Quantity(2, ""),
        "ethnicity": "South Asian",
    }
    cells = [visits.as_text(name, value) for name, value in row.values.items()]
    assert cells == ["31", "27.3457", "2", "South Asian"]


@pytest.mark.parametrize(
    ("typed_day", "two_hour", "day", "is_partial"),
    [
        ("2025-03-10", "", DAY, False),
        ("2025-03-10", "vomited", DAY, True),
        ("soon", "", None, False),
        ("2052-03-10", "vomited", None, True),
    ],
)
def test_a_test_is_kept_with_what_could_not_be_read(typed_day, two_hour, day, is_partial):
    test = {"id": "a", "date": typed_day, "fasting (mg/dL)": "95", "2h (mg/dL)": two_hour}
    whole = test | {"id": "b", "date": "2025-03-10", "2h (mg/dL)": "120"}
    row, _ = rows_of(Stage.TOLERANCE_TEST, [test, whole])
    assert (row.day, row.is_partial) == (day, is_partial)
    assert row.values == {"fasting": Quantity(95, "mg/dL")}


def test_each_result_is_judged_in_its_own_unit():
    two_hour = {"two_hour": Quantity(6, "mmol/L")}
    tests = [
        two_hour | {"fasting": Quantity(5.6, "mmol/L")},
        two_hour | {"fasting": Quantity(90, "mg/dL")},
        two_hour,
    ]
    diagnoses = visits.judged(load_criteria("nice"), tests, [0] * 3)
    assert [diagnosis.result for diagnosis in diagnoses] == ["gdm", "normal", "incomplete"]
