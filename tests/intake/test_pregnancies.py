from datetime import date

import pandas as pd
import pytest

import gravida
from gravida import InputError
from gravida.clinical.units import Limit

READINGS = pd.DataFrame({"id": ["007"], "time": "2025-03-20 07:00", "glucose": 3.8})


def listed(*rows):
    return gravida.triage(READINGS, pregnancies=pd.DataFrame([{"id": "007"} | r for r in rows]))


def hers(row):
    made = listed(row)
    assert not made.problems
    return made.pregnancies[0].pregnancy


@pytest.mark.parametrize(
    ("text", "treatment"),
    [
        ("Diet only", "diet"),
        ("Metformin 500 mg BD", "metformin"),
        ("glyburide", "sulfonylurea"),
        ("metformin + insulin", "insulin"),
        ("Levemir at night", "insulin"),
        ("", None),
        ("unknown", None),
    ],
)
def test_treatments(text, treatment):
    assert hers({"Treatment": text}).treatment == treatment


@pytest.mark.parametrize(
    "cell",
    [
        {"treatment": "metformin and Newbrand"},
        {"treatment": "no insulin"},
        {"ended_on": "yes"},
        {"ended_on": "2150-01-01"},
        {"ended_on": "2024-03-01", "diagnosed_on": "2025-03-01"},
        {"last_review": "2150-01-01"},
        {"hours_after_meal": "3"},
        {"fasting target": "53"},
        {"ceiling": "13"},
    ],
)
def test_a_bad_cell_is_unknown_and_she_stays_on_the_list(cell):
    made = listed(cell)
    assert made.pregnancies[0].group == "urgent"
    assert "unread_rows" in made.to_frame()["codes"][0]
    assert (made.problems[0].id, made.problems[0].column) == ("007", next(iter(cell)))


def test_rows_that_disagree_leave_that_fact_unknown():
    made = listed({"treatment": "diet", "name": "A"}, {"treatment": "insulin", "name": "A"})
    (entry,) = made.pregnancies
    assert (entry.group, entry.pregnancy.treatment, entry.pregnancy.name) == ("urgent", None, "A")
    assert "disagree on treatment" in made.problems[0].cause


def test_her_own_targets_in_either_unit():
    pregnancy = hers({"Fasting target": "<5.0", "2h target (mg/dL)": "120"})
    assert pregnancy.own_targets == {"fasting": Limit(5.0, 90), "two_hour": Limit(6.7, 120)}


def test_a_target_in_one_unit_judges_a_reading_in_the_other():
    readings = pd.DataFrame(
        {"id": "a", "date": ["2025-03-01", "2025-03-02"], "after lunch (mg/dL)": 120}
    )
    table = pd.DataFrame({"id": ["a"], "after meal target (mmol/L)": 7.8})
    (entry,) = gravida.triage(readings, pregnancies=table).pregnancies
    assert [reading.high for reading in entry.history.week] == [False, False]


def test_all_date_columns_share_one_order():
    pregnancy = hers({"EDD": "25/05/2025", "Diagnosis date": "03/02/2025"})
    assert (pregnancy.due_date, pregnancy.diagnosed_on) == (date(2025, 5, 25), date(2025, 2, 3))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"one hour target (mg/dL)": "7.8"}, "7.8 look like mmol/L"),
        ({"target": "5.0"}, "which target"),
        ({"due_date": "03/05/2025"}, "--dates"),
        ({"id": "7"}, "leading zeros"),
        ({"time": "2025-03-01", "glucose": "5.0"}, "holds readings"),
    ],
)
def test_a_table_in_doubt_is_refused(row, message):
    with pytest.raises(InputError, match=message):
        listed(row)
