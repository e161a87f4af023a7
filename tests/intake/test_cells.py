"""How each kind of cell is read: values, units, dates, times and tags."""

from datetime import datetime

import pandas as pd
import pytest

import gravida
from gravida import InputError

GOOD = {"id": "a", "time": "2025-03-01 07:00", "glucose (mmol/L)": "5.0", "tag": "fasting"}


def read_one(reader=None, **cells):
    """A row read beside ten good ones: its reading, or its problem."""
    odd = (
        GOOD
        | {"id": "z"}
        | {name.replace("glucose", "glucose (mmol/L)"): c for name, c in cells.items()}
    )
    records = gravida.read(pd.DataFrame([GOOD] * 10 + [odd]), **reader or {})
    return records.problems[0] if records.problems else records.readings.iloc[-1]


def times(texts, **reader):
    frame = pd.DataFrame({"time": texts, "glucose": 5.0})
    return [str(time) for time in gravida.read(frame, **reader).readings["time"]]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(text, 5.2) for text in ("5.2", "5,2", " 5.2 ", "05.20", "5.2 mmol/l", "5.2E+00")],
        *[(text, 5.2) for text in ("5.2 (pizza)", "5.2*", "\uff15.\uff12", "5.199999999999")],
        ("0.6", 0.6),
        ("33.3", 33.3),
        ("94 mg/dL", 94),
    ],
)
def test_values(text, value):
    assert read_one(glucose=text)["value"] == value


@pytest.mark.parametrize(
    ("text", "side"),
    [
        *[(text, "high") for text in ("HI", "0Hi", "High", ">33.3", "> 27.8")],
        *[(text, "low") for text in ("LO", "0Lo", "low", "<1.1", "<2,2")],
    ],
)
def test_off_scale_markers(text, side):
    reading = read_one(glucose=text)
    assert reading["censored"] == side
    assert pd.isna(reading["mmol_l"])


@pytest.mark.parametrize(
    "text",
    [
        "0.5",
        "33.4",
        "0",
        "-5",
        "5.2/3.1",
        "5.2 then 3.1",
        "5..2",
        "<5",
        ">10",
        "8 units",
        "E-3",
        "",
    ],
)
def test_what_is_not_one_possible_value_is_a_problem_on_her_row(text):
    problem = read_one(glucose=text)
    assert (problem.id, problem.row, problem.column) == ("z", 11, "glucose (mmol/L)")
    assert problem.may_hide_risk
    assert problem.remedy


@pytest.mark.parametrize("text", ["-", "forgot", "N/A"])
def test_a_missed_test_is_reported_but_hides_nothing(text):
    assert not read_one(glucose=text).may_hide_risk


@pytest.mark.parametrize(
    ("header", "values", "option", "unit"),
    [
        ("glucose", [5.0] * 9 + [95], None, "mmol/L"),
        ("glucose", [95] * 9 + [5.0], None, "mg/dL"),
        ("glucose", [12, 15], "mmol", "mmol/L"),
        ("Glucose [MG/DL]", [95, 120], "mmol/L", "mg/dL"),
        ("glucose_mmol_l", [12, 15], None, "mmol/L"),
        ("mg/dl", [95, 120], None, "mg/dL"),
    ],
)
def test_units(header, values, option, unit):
    records = gravida.read(pd.DataFrame({"date": "2025-03-01", header: values}), unit=option)
    assert set(records.readings["unit"]) == {unit}
    inferred = header == "glucose" and not option
    assert any(f"{unit} was inferred" in note for note in records.notes) == inferred


@pytest.mark.parametrize(
    ("header", "values", "option", "message"),
    [
        ("glucose", [12, 15], None, "fit both.*--unit"),
        ("glucose", [5.0] * 8 + [95] * 2, None, "fit neither.*--unit"),
        ("glucose (mmol/L)", [95, 120, 30], None, "95 look like mg/dL"),
        ("glucose", [5.0, 6.0, 12.0], "mg/dL", "5 look like mmol/L"),
        ("glucose (g/L)", [0.9, 1.2], None, "convert"),
    ],
)
def test_a_unit_in_doubt_is_refused(header, values, option, message):
    with pytest.raises(InputError, match=message):
        gravida.read(pd.DataFrame({"date": "2025-03-01", header: values}), unit=option)


@pytest.mark.parametrize(
    "text",
    [
        *("2025-03-13 19:05", "2025-03-13T19:05:00", "2025/3/13 19:05:00.000", "13/03/2025 19:05"),
        *(
            "13.03.2025, 19.05",
            "3/13/25 7:05 PM",
            "13-Mar-25 7:05pm",
            "March 13, 2025 at 7:05 p.m.",
        ),
        *("Thu 13th March 2025 19h05", "45729.795138889", "20250313190500", "1741892700"),
        *("2025-03-13T19:05Z", "2025-03-13 20:05:00+01:00", "2025-03-13T14:05:00-0500"),
    ],
)
def test_date_spellings(text):
    assert times([text], timezone="UTC") == ["2025-03-13 19:05:00"]


@pytest.mark.parametrize(
    ("clock", "expected"),
    [
        *[(text, "07:05") for text in ("7:05", "07:05:00", "7.05", "0705", "705", "7:05 AM")],
        *[(text, "07:05") for text in ("0.295138889", "1899-12-31 07:05:00", "2025-03-13 07:05")],
        ("12:10 am", "00:10"),
        ("12:10 pm", "12:10"),
        ("7pm", "19:00"),
        ("11:0", "11:00"),
    ],
)
def test_a_clock_in_a_column_of_its_own(clock, expected):
    frame = pd.DataFrame({"date": ["13.03.25"], "time": clock, "glucose": 5.0})
    assert gravida.read(frame).readings["time"][0] == pd.Timestamp(f"2025-03-13 {expected}")


@pytest.mark.parametrize(
    "text", ["2025-02-30 07:00", "2025-03-01 56:35", "2025-03-01 7:61", "1 March", "soon", ""]
)
def test_an_impossible_time_is_a_problem_that_repeats_the_value(text):
    problem = read_one(time=text, glucose="2.1")
    assert (problem.id, problem.column) == ("z", "time")
    assert "'2.1'" in problem.cause


def test_a_time_in_the_future_is_a_problem():
    now = {"now": datetime(2025, 3, 2, 7)}
    assert read_one(now, time="2025-03-02 07:00")["value"] == 5.0
    assert "in the future" in read_one(now, time="2025-03-02 07:01").cause


def test_date_order_is_decided_once_for_the_file():
    doubtful = ["03-04-2025 07:00", "04-04-2025 07:00"]
    with pytest.raises(InputError, match="--dates dmy or --dates mdy"):
        times(doubtful)
    assert [t[:10] for t in times([*doubtful, "13-04-2025 07:00"])] == [
        "2025-04-03",
        "2025-04-04",
        "2025-04-13",
    ]
    assert times(doubtful, dates="mdy")[0] == "2025-03-04 07:00:00"


@pytest.mark.parametrize(
    ("dates", "option", "message"),
    [
        (["13/04/2025", "04/14/2025"], None, "mixes date orders"),
        (["13/04/2025", "03/04/2025"], "mdy", "not a mdy date"),
        (["25-03-04", "25-03-05", "25-03-06"], None, "--dates ymd"),
        (["2025-11-03", "2025-12-03", "13/03/2025", "14/03/2025"], None, "swapped day and month"),
    ],
)
def test_dates_in_doubt_are_refused(dates, option, message):
    with pytest.raises(InputError, match=message):
        times(dates, dates=option)


def test_a_header_can_settle_the_order():
    frame = pd.DataFrame({"Date (MM/DD/YYYY)": ["03/04/2025"], "glucose": 5.0})
    assert gravida.read(frame).readings["time"][0] == pd.Timestamp("2025-03-04")


def test_times_with_a_zone_are_moved_to_the_clinics():
    stamps = ["2025-06-10T23:30Z", "2025-03-30T06:30Z"]
    expected = ["2025-03-30 07:30:00", "2025-06-11 00:30:00"]
    assert times(stamps, timezone="Europe/London") == expected
    assert times(pd.to_datetime(stamps), timezone="Europe/London") == expected


@pytest.mark.parametrize(
    ("tag", "clock", "slot", "inferred", "hours"),
    [
        ("Pre-breakfast", "12:00", "fasting", False, 0),
        ("FASTING (felt dizzy)", "12:00", "fasting", False, 0),
        ("Post-supper", "12:00", "after_dinner", False, 0),
        ("2h after lunch", "12:00", "after_lunch", False, 2),
        ("Lunch", "12:00", "after_lunch", False, 0),
        ("Bedtime", "07:00", "bedtime", False, 0),
        ("Before meal", "07:00", "fasting", True, 0),
        ("Before meal", "12:00", "before_lunch", True, 0),
        ("After meal", "09:00", "after_breakfast", True, 0),
        ("Before meal", "02:00", "other", True, 0),
        ("", "07:00", "other", True, 0),
        ("", "14:00", "after_lunch", True, 0),
        ("Not fasting", "07:00", "other", True, 0),
        ("Xyz", "14:00", "other", True, 0),
    ],
)
def test_slots(tag, clock, slot, inferred, hours):
    reading = read_one(tag=tag, time=f"2025-03-01 {clock}")
    assert reading[["tag", "slot", "slot_inferred", "hours_after_meal"]].tolist() == [
        tag,
        slot,
        inferred,
        hours,
    ]


def test_an_unknown_tag_is_reported_and_its_reading_kept():
    rows = [GOOD | {"glucose (mmol/L)": v, "tag": t} for v, t in [(11.2, "Bedtime"), (9.0, "Xyz")]]
    records = gravida.read(pd.DataFrame(rows))
    assert records.readings["slot"].tolist() == ["bedtime", "other"]
    assert "'Xyz'" in records.notes[0]
