"""Untidy files in which a reading, its slot or its woman could go missing."""

import openpyxl
import pandas as pd
import pytest

import gravida
from gravida import InputError

DIARY = "Date,Fasting,Lunch\n13/03/2025,4.6,6.1\n"


def seen(path, *columns):
    return sorted(tuple(row) for row in gravida.read(path).readings[list(columns)].to_numpy())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "id,time,bg\nA,2025-03-14,2.4\nid,time,bg (mmol/L)\nB,2025-03-15,4.8",
            "row 3: a second table",
        ),
        (DIARY + "Date,Lunch,Fasting\n14/03/2025,4.6,6.1", "row 3: a second table"),
        ("Date,Fasting,Night time\n13/03/2025,4.6,2.6", "'Night time' may hold readings"),
        ("Date,Fasting,Teatime\n13/03/2025,4.6,12.2", "'Teatime' may hold readings"),
        *[
            (f"Date,Fasting,{header}\n13/03/2025,4.6,{cell}", f"'{header}' may hold readings")
            for header, cell in [
                ("Mid-day", 2.4),
                ("Any other time of day", 2.4),
                ("BG before insulin", 43),
                ("Night time", "2.40"),
                ("Hypo", "2.4 at 3am"),
            ]
        ],
        ("Date,Fasting,\n13/03/2025,4.6,\n14/03/2025,4.6,2.7", "column 3 .no heading. may hold"),
        (f"Patient: Ann\n{DIARY}Patient: Bea\n14/03/2025,5.9,6.0", "row 4: another woman's"),
        (f"Ann Lee\n{DIARY}Bea Cox\n{DIARY}", "row 4: another woman's"),
        *[
            (f"{header},date,bg\nAL,2025-03-01,4.6\nBC,2025-03-01,5.9\nAL,2025-03-02,4.6", "apart")
            for header in ("Initials", "Unit No", "Case", "NHI")
        ],
    ],
)
def test_refused(text, message, save):
    with pytest.raises(InputError, match=message):
        gravida.read(save(text))


@pytest.mark.parametrize(
    "text",
    [
        f"Patient: Ann\n{DIARY}Patient: Ann\n{DIARY}",
        f"Week 1\n{DIARY}Week 2\n{DIARY}",
        f"Treatment,Insulin\n{DIARY}",
        ",Date,Fasting,Lunch\n1,13/03/2025,4.6,6.1",
        "Date,Fasting,Lunch time,Lunch\n13/03/2025,4.6,12.30,6.1",
        *[
            f"Date,Fasting,Lunch,{header}\n13/03/2025,4.6,6.1,{cell}"
            for header, cell in [
                ("Time of breakfast", "7.30"),
                ("Wake time", "7.30"),
                ("Insulin time", "21.30"),
                ("Glucophage dose", 500),
                ("Urine glucose", "1+"),
                ("Hypo (y/n)", 0),
            ]
        ],
        "Date,Fasting (target <5.3),Lunch (below 7.8 mmol/L)\n13/03/2025,4.6,6.1",
        ",Glucose,,Insulin,\nDate,Fasting,Lunch,Lunch,Bedtime\n13/03/2025,4.6,6.1,4,6",
    ],
)
def test_the_same_diary(text, save):
    assert seen(save(text), "value", "slot") == [(4.6, "fasting"), (6.1, "after_lunch")]


@pytest.mark.parametrize(
    ("text", "slot", "hours"),
    [
        (",Before meals,\nDate,Breakfast,Time\n13/03/2025,7.2,07:00", "fasting", 0),
        (",2 hours after meals\nDate,Lunch\n13/03/2025,7.2", "after_lunch", 2),
        ("date,tag,Glucose (2h post meal)\n13/03/2025,lunch,7.2", "after_lunch", 2),
        ("date,tag,Glucose (2h post meal)\n13/03/2025,fasting,7.2", "fasting", 0),
        ("date,tag,bg\n13/03/2025,After lunch (2h) - pizza,7.2", "after_lunch", 2),
        ('date,tag,bg\n13/03/2025,"After lunch (2 hrs, pizza)",7.2', "after_lunch", 2),
        ("date,Meal,Pre/Post,bg\n13/03/2025,Breakfast,Pre,7.2", "fasting", 0),
        ("date,Context,Meal,bg\n13/03/2025,felt unwell,Fasting,7.2", "fasting", 0),
        ("date,tag,bg\n13/03/2025,Morning fasting,7.2", "fasting", 0),
        ("date,Meal,After meal?,bg\n13/03/2025,Breakfast,No,7.2", "fasting", 0),
        ("date,Meal,After meal?,bg\n13/03/2025,Breakfast,Yes,7.2", "after_breakfast", 0),
        ("date,Before meal?,After meal?,bg\n13/03/2025,No,No,7.2", "other", 0),
        ("date,Meal,Minutes after meal,bg\n13/03/2025,Lunch,120,7.2", "after_lunch", 2),
        ("date,Meal,Time since meal,bg\n13/03/2025,Lunch,1:45,7.2", "after_lunch", 2),
        ("date,Time since meal,bg\n13/03/2025,Fasting,7.2", "fasting", 0),
        ("date,tag,bg\n13/03/2025,not fasting,7.2", "other", 0),
    ],
)
def test_all_that_a_file_says_of_the_slot_is_used(text, slot, hours, save):
    assert seen(save(text), "slot", "hours_after_meal") == [(slot, hours)]


@pytest.mark.parametrize(
    ("time", "value"),
    [
        ("07:00", "2.9 (had 2 biscuits)"),
        ("07:00", "LO - felt shaky"),
        ("07:00", "2.8-hypo"),
        *[("07:00", cell) for cell in ("5.5 (LO before)", "6.0 then HI", "<4", "≤2.2", ">20")],
        ("07:00", "12.4 (forgot 6 units)"),
        *[(time, "2.6") for time in ("-", "n/a", "?", "am", "0700hrs")],
    ],
)
def test_a_legible_extreme_is_urgent(time, value):
    frame = pd.DataFrame({"date": ["15/03/2025"], "time": time, "bg (mmol/L)": value})
    assert gravida.triage(frame).pregnancies[0].group == "urgent"


@pytest.mark.parametrize("cell", ["5.2 (was 3 earlier)", "7.2 (after 2 hours)", "5,9"])
def test_a_cell_with_a_second_number_that_matters_is_a_problem(cell, save):
    records = gravida.read(save(f"id,date,bg,notes\na,2025-03-01,5.0,\nb,2025-03-01,{cell}"))
    assert [(problem.id, problem.may_hide_risk) for problem in records.problems] == [("b", True)]


@pytest.mark.parametrize("cell", ["2.4 (was HI before)", "14.5 (lo GI bread)", "6.1 (hi fibre)"])
def test_a_comment_does_not_replace_a_low_or_make_one(cell, save):
    assert seen(save(f"date,bg (mmol/L)\n2025-03-01,{cell}"), "value") == [(float(cell[:4]),)]


def test_a_time_that_a_spreadsheet_took_for_a_number():
    frame = pd.DataFrame({"date": "15/03/2025", "time": [7.15, 7.5, 13.0], "bg": 5.0})
    times = gravida.read(frame).readings["time"]
    assert times.dt.strftime("%H:%M:%S").tolist() == ["07:15:00", "07:50:00", "13:00:00"]


def test_no_sheet_is_passed_over_in_silence(tmp_path):
    def workbook(second_header):
        book = openpyxl.Workbook()
        for sheet, header in [(book.active, "id time bg"), (book.create_sheet("B"), second_header)]:
            sheet.append(header.split())
            sheet.append(["a", "2025-03-15", 4.6])
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    with pytest.raises(InputError, match="several tables"):
        gravida.read(workbook("id time BM"))
    assert "book.xlsx: sheets not read: 'B'." in gravida.read(workbook("id edd parity")).notes


def test_a_sheet_with_no_known_header_is_refused_if_it_goes_on_and_else_named(tmp_path):
    def workbook(*rows):
        book = openpyxl.Workbook()
        for row in DIARY.splitlines():
            book.active.append(row.split(","))
        second = book.create_sheet("B")
        for row in rows:
            second.append(row.split(","))
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    for header in ([], ["Dt,F,L"]):
        with pytest.raises(InputError, match="'B' may be more of the same table"):
            gravida.read(workbook(*header, "14/03/2025,2.2,6"))
    assert len(gravida.read(workbook("14/03/2025,2.2,6"), sheet="Sheet").readings) == 2
    with pytest.raises(InputError, match="'B' may be more"):
        gravida.read(workbook("14/03/2025,2.2,6,Fasting"))
    assert "sheets not read: 'B'" in " ".join(gravida.read(workbook("14/03/2025,LO,Fasting")).notes)
    for rows in (["Ward,4", "Beds,9"], ["Row Labels,Average", "7,5.2", "8,5.5"]):
        assert "book.xlsx: sheets not read: 'B'." in gravida.read(workbook(*rows)).notes


def test_a_short_file_in_utf_8(save):
    assert seen(save("id,Date,Fasting\nA,13/03/2025,≤2.2\n"), "censored") == [("low",)]


def test_a_fraction_of_a_day_among_typed_times():
    frame = pd.DataFrame({"date": "15/03/2025", "time": ["07:30", "0.8125", "0.25"], "bg": 5.0})
    times = gravida.read(frame).readings["time"]
    assert sorted(times.dt.strftime("%H:%M")) == ["00:25", "07:30", "19:30"]


@pytest.mark.parametrize(("entry", "urgent"), [("Levemir 10u", True), ("Y", True), ("no", False)])
def test_insulin_in_a_column_of_its_own(entry, urgent):
    readings = pd.DataFrame({"id": ["a"], "date": "2025-03-15", "fasting": 3.95})
    table = pd.DataFrame({"id": ["a"], "Treatment": "Metformin", "Insulin": entry})
    (woman,) = gravida.triage(readings, pregnancies=table).pregnancies
    assert (woman.group == "urgent") == urgent


@pytest.mark.parametrize(
    ("typed", "hours"),
    [
        ("2", 2),
        ("120 min", 2),
        ("two", 2),
        ("2 h after", 2),
        ("90", 2),
        ("later", 2),
        *[(text, 2) for text in ("1 h 55 min", "1 hr 50", "0.0833333", "1:15 pm", "1 pm")],
        *[(text, 1) for text in ("1h 05", "1:00:00", "1 hour", "0.75")],
        ("one", 1),
        ("60", 1),
        ("n/a", 0),
    ],
)
def test_hours_after_a_meal_never_fall_back_to_the_laxer_target(save, typed, hours):
    text = f"id,time,glucose,slot,hours_after_meal\na,2025-03-10 14:00,7.0,after lunch,{typed}\n"
    assert gravida.read(save(text)).readings["hours_after_meal"].tolist() == [hours]


@pytest.mark.parametrize("tag", ["2h after meal", "before meal"])
def test_a_tag_keeps_its_target_without_a_time(save, tag):
    rows = "".join(f"a,2025-03-{day},7.0,{tag}\n" for day in range(13, 20))
    assert gravida.triage(save(f"id,date,glucose,tag\n{rows}")).pregnancies[0].group == "red"


def test_a_name_is_not_a_total(save):
    rows = "Sum Wing Chan,1,6.5\nMean Sokha,2,4\nMean (all),,5\nSum,,9\n"
    found = gravida.diagnose(save(f"name,id,fasting (mmol/L)\n{rows}"), criteria="nice")
    assert found.to_frame()["id"].tolist() == ["1", "2"]


def test_a_row_with_her_number_is_not_a_total(save):
    text = "Risk group,id,fasting (mmol/L)\nAverage,A,7.5\nAverage,,7.5\n"
    assert gravida.diagnose(save(text), criteria="nice").to_frame()["id"].tolist() == ["A"]


def test_a_mapping_excuses_no_slip_in_a_typed_column(save):
    readings, mapping = save("id,time,glucose\na,2025-03-10,7\n"), save('sheet = "x"', "m.toml")
    with pytest.raises(gravida.InputError, match="has a column 'Hrz'"):
        gravida.read(readings, mapping=mapping, columns={"hours_after_meal": "Hrz"})


def test_a_row_of_units_is_not_a_woman(save):
    text = "id,fasting (mmol/L),2h (mmol/L),weight (kg)\n,-,-,kg\nA,5,6,70\n"
    assert gravida.diagnose(save(text), criteria="nice").to_frame()["id"].tolist() == ["A"]
