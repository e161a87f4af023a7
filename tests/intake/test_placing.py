"""Columns are placed by their cells as well as their headings, or are asked about."""

import re
from pathlib import Path

import pandas as pd
import pytest

import gravida
from gravida import InputError
from gravida.intake.parsers.analytes import read_analytes, read_samples
from gravida.intake.tables.columns import Column

CASES = Path(__file__).parents[1] / "samples" / "cases"
HER_READING = pd.DataFrame({"id": ["H1"], "time": "2025-03-20 07:00", "glucose": 5.0})


def seen(records, *columns):
    return [tuple(map(str, row)) for row in records.readings[list(columns)].to_numpy()]


@pytest.mark.parametrize(
    ("name", "count", "first", "last", "mean"),
    [
        ("lab_long_mixed_tests", 1, "2025-03-13 08:00", "2025-03-13 08:00", 4.66),
        ("log_type_column", 1, "2025-03-13 07:00", "2025-03-13 07:00", 4.9),
        ("date_called_an_id", 4, "2025-03-13 07:00", "2025-03-14 13:00", 6.42),
        ("diary_time_beside_each_value", 4, "2025-03-13 07:05", "2025-03-14 19:40", 6.01),
        ("diary_food_then_bg", 6, "2025-03-13", "2025-03-14", 6.03),
    ],
)
def test_ordinary_files(name, count, first, last, mean):
    records = gravida.read(CASES / f"{name}.csv", timezone="UTC")
    table = records.readings
    assert (len(table), table["id"].nunique(), records.problems) == (count, 1, ())
    assert (table["time"].min(), table["time"].max()) == (pd.Timestamp(first), pd.Timestamp(last))
    assert table["mmol_l"].mean() == pytest.approx(mean, abs=0.005)


@pytest.mark.parametrize("headers", ["Test,Result,Units", "Analyt,Value,Enhet", "Item,Glucose,U"])
@pytest.mark.parametrize(
    "other",
    [
        "Urea,1.3,mmol/L",
        "Urine glucose,2.1,mmol/L",
        "Estimated average glucose,2.1,mmol/L",
        "Blood ketones,0.7,mmol/L",
        "HbA1c,31,mmol/mol",
        "Zinc,12,umol/L",
    ],
)
def test_only_blood_glucose_is_a_reading(headers, other, save):
    rows = ["P-Glukos,4.9,mmol/L", "Fasting glucose,5.1,mmol/L", other]
    text = f"MRN,Date,{headers}\n" + "".join(f"H1,2025-03-13,{row}\n" for row in rows)
    records = gravida.read(save(text))
    assert (seen(records, "value", "slot"), records.problems) == (
        [("5.1", "fasting"), ("4.9", "other")],
        (),
    )


def test_a_test_that_may_be_glucose_is_a_problem(save):
    text = "MRN,Date,Test,Result\nH1,2025-03-13,Glucose,4.9\nH2,2025-03-13,POCT,2.1\n"
    (problem,) = gravida.read(save(text)).problems
    assert (problem.id, problem.fault.code, problem.may_hide_risk) == ("H2", "unknown_test", True)


def test_a_panel_does_not_speak_for_its_tests_but_a_specimen_does(save):
    rows = ["Glucose,Blood,4.9", "Cholesterol,Blood,3.1", "Glucose,Urine,2.2", "Urea,Blood,2.0"]
    text = "MRN,Date,Panel,Test,Specimen,Result\n" + "".join(
        f"H1,2025-03-13,Glucose and lipids,{row}\n" for row in rows
    )
    assert seen(gravida.read(save(text)), "value") == [("4.9",)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Date,Breakfast,Before,After,Lunch food,Before,2h after\n"
            "2025-03-13,2 eggs,4.9,6.1,soup,4.4,7.0",
            {
                ("fasting", "0"),
                ("after_breakfast", "0"),
                ("before_lunch", "0"),
                ("after_lunch", "2"),
            },
        ),
        (
            "Date,Time,Meter (mg/dL),Sensor Glucose (mg/dL)\n2025-03-13,02:00,,47",
            {("other", "0")},
        ),
    ],
)
def test_slots_from_neighbouring_columns(text, expected, save):
    assert set(seen(gravida.read(save(text)), "slot", "hours_after_meal")) == expected


@pytest.mark.parametrize("header", ["Time,Fasting,Time,Lunch", "Fasting,Time,Lunch,Time"])
def test_a_time_beside_each_meal(header, save):
    cells = "07:05,4.9,13:40,6.1" if header.startswith("Time") else "4.9,07:05,6.1,13:40"
    assert seen(gravida.read(save(f"Date,{header}\n2025-03-13,{cells}")), "time", "slot") == [
        ("2025-03-13 07:05:00", "fasting"),
        ("2025-03-13 13:40:00", "after_lunch"),
    ]


def test_ketones_doses_and_notes_are_kept_and_not_printed(save, command):
    path = save(
        "Date,Time,Glucose,Ketones,Levemir,Comment\n2025-03-13,07:00,4.9,3.2,8,baby moving less\n"
    )
    kept = [(remark.kind, str(remark.value)) for _, remark in gravida.read(path).remarks]
    assert kept == [("ketones", "3.2 mmol/L"), ("insulin", "8 units"), ("note", "baby moving less")]
    for form in ("table", "csv", "json"):
        ran = command("read", path, "--format", form)
        assert (ran.status, "baby" in ran.out + ran.err) == (0, False)


LOG = [f"2025-03-13 07:{minute:02},5.{minute}" for minute in range(4)]


def test_a_row_number_beside_her_number_is_not_a_woman(save):
    text = "ID,MRN,Time,Glucose\n" + "".join(f"{n},H1,{row}\n" for n, row in enumerate(LOG, 20))
    assert set(gravida.read(save(text)).readings["id"]) == {"H1"}


def test_women_who_are_numbered_from_one_are_women(save):
    text = "id,time,glucose\n" + "".join(f"{n},2025-03-13 07:00,5.0\n" for n in range(1, 5))
    assert list(gravida.read(save(text)).readings["id"]) == ["1", "2", "3", "4"]


DOUBTFUL_READINGS = [
    ("ID,Time,Glucose\n" + "".join(f"{n},{row}\n" for n, row in enumerate(LOG)), "number the rows"),
    (
        "Id,Time,Glucose\n" + "".join(f"{n * 7919:024x},{row}\n" for n, row in enumerate(LOG, 9)),
        "number the rows",
    ),
    ("Time,Glucose,Xq\n2025-03-13 07:00,5.0,\n2025-03-13 07:05,,2.4", "'Xq' may hold readings"),
    ("Time,Glucose,CGM\n2025-03-13 07:00,90,\n2025-03-13 07:05,,44", "'CGM' may hold readings"),
    ("Date,Fasting,X,X\n2025-03-13,4.9,2.4,3.1", "column 3 .'X'. may hold readings"),
    ('Date,Fasting,"3 ""am"" $HOME"\n2025-03-13,4.9,2.4', "may hold readings"),
    ("Date,BG,Lunch,BG\n2025-03-13,7.9,soup,6.1", "column 2 .'BG'. may hold readings"),
    ("Date,ID,Lunch\n2025-03-13,2.9,6.1", "seems to hold measurements"),
    ("Date,Fasting,Notes\n2025-03-13,4.9,2.4", "'Notes' may hold readings"),
    ("MRN,Date,Kod,Value\nH1,2025-03-13,A,4.9\nH1,2025-03-13,B,1.3", "what was measured"),
    ("MRN,Date,Glucose,BG\nH1,2025-03-13,4.9,5.1", "could each be the glucose"),
    ("Patient,Ref,Date,BG\nAnn Lee,Q4401,2025-03-13,4.9", "'Ref' may be the hospital number"),
    ("Pvm,Arvo,Ateria\n2025-03-13,4.9,Fasting\n2025-03-14,5.9,Fasting", "'Arvo' may hold"),
    ("Date,Glucose\n2025-03-13,20\n2025-03-14,25", "fit both"),
    ("Date,Glucose\n2025-03-13,5\n2025-03-14,95\n2025-03-15,99", "fit neither"),
    ("Date,Glucose\n03/04/2025,5", "day or the month"),
]


@pytest.mark.parametrize(("text", "message"), DOUBTFUL_READINGS)
def test_every_remedy_that_is_offered_works(text, message, save, command):
    """Each leads to a result, perhaps by way of a further question, and never back to itself."""
    path = save(text)

    def leads_somewhere(given):
        ran = command("read", path, *given)
        offered = re.findall(r'(--column) "([^"]+)"|(--unit|--dates) ([\w/]+\w)', ran.err)
        remedies = [[part for part in remedy if part] for remedy in offered]
        if ran.status == 0 or "=HEADER" in ran.err:
            return True
        is_new = [remedy for remedy in remedies if remedy[1] not in given]
        return (
            bool(remedies)
            and is_new == remedies
            and all(leads_somewhere([*given, *remedy]) for remedy in remedies)
        )

    assert re.search(message, command("read", path).err)
    assert leads_somewhere([])


def test_a_unit_that_the_file_states_wrongly_is_not_asked_about(save):
    with pytest.raises(InputError, match="Correct the unit in the file") as refused:
        gravida.read(save("Date,Glucose (mmol/L)\n2025-03-13,95\n"))
    assert refused.value.options == ()


def caseload(save, text):
    made = gravida.triage(HER_READING, pregnancies=save(text, "caseload.csv"))
    return {entry.id: entry.pregnancy for entry in made.pregnancies}


@pytest.mark.parametrize(
    ("columns", "cells", "treatment"),
    [
        ("Current Rx", "Metformin 1g twice daily + Levemir 8u", "insulin"),
        ("GDM management", "diet control", "diet"),
        ("Meds", "Newbrand 10 units nocte", "insulin"),
        ("Rx", "Insulin (metformin stopped)", "insulin"),
        ("Rx", "Diet - declined metformin", "diet"),
        ("Metformin,Insulin", "Y,N", "metformin"),
        ("Metformin dose,Levemir", "500mg bd,8", "insulin"),
        ("Treatment (diet/metformin/insulin)", "Diet", "diet"),
        ("Treatment,Previous insulin", "Diet,Y", "diet"),
        ("Treatment,Comments", "Insulin,insulin teaching done", "insulin"),
    ],
)
def test_her_treatment(columns, cells, treatment, save):
    assert caseload(save, f"MRN,{columns}\nH1,{cells}\n")["H1"].treatment == treatment


@pytest.mark.parametrize("cells", ["Diet,started Levemir 8u on Monday", ",Metformin", ",Diet"])
def test_a_treatment_under_an_unknown_heading_is_asked_about(cells, save):
    with pytest.raises(InputError, match="'Xq' names a treatment"):
        caseload(save, f"MRN,Treatment,Xq\nH1,{cells}\n")


@pytest.mark.parametrize(
    "row", ["Blue team,,", "NEW REFERRALS,,", "Total: 3,,", "Printed by,J Lee,", ",Green team,"]
)
def test_a_heading_or_footer_is_not_a_woman(row, save):
    text = f"MRN,Name,Treatment\nH1,Ann Lee,diet\n{row}\nRX20331,,\n"
    made = gravida.triage(HER_READING, pregnancies=save(text))
    assert {entry.id for entry in made.pregnancies} == {"H1", "RX20331"}
    assert [(problem.row, problem.may_hide_risk) for problem in made.problems] == [(3, False)]


def test_a_heading_that_names_a_drug_is_a_problem_that_shows(save):
    text = "MRN,Name,EDD\nINSULIN,,\nH1,Ann Lee,2025-06-01\n"
    (problem,) = gravida.triage(HER_READING, pregnancies=save(text)).problems
    assert (problem.fault.code, problem.may_hide_risk) == ("heading_names_drug", True)


def test_a_woman_with_no_number_yet_is_a_problem_that_shows(save):
    text = "MRN,Name,Treatment\nH1,Ann Lee,diet\nTBC,Bea Cox,insulin\n"
    (problem,) = gravida.triage(HER_READING, pregnancies=save(text)).problems
    assert (problem.fault.code, problem.may_hide_risk) == ("row_without_id", True)


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("Surname,Forename", "Lee,Ann"),
        ("Pt First Name,Pt Last Name,GP Name", "Ann,Lee,Dr Ash"),
        ("Name,Surname", "Ann,Lee"),
        ("Name,Surname", "Ann Lee,Lee"),
    ],
)
def test_her_whole_name(columns, cells, save):
    assert caseload(save, f"MRN,{columns}\nH1,{cells}\n")["H1"].name == "Ann Lee"


def test_dates_are_not_her_name(save):
    assert caseload(save, "MRN,Name\nH1,20/02/2027\n")["H1"].name is None


def diagnosed(path, criteria="nice"):
    made = gravida.diagnose(path, criteria=criteria)
    return list(zip(made.ids, (own.result for own in made.results), strict=True)), made.problems


def test_a_row_for_each_sample_makes_a_test():
    assert diagnosed(CASES / "ogtt_long.csv") == ([("W1", "gdm"), ("W2", "normal")], ())


@pytest.mark.parametrize(
    ("rows", "results"),
    [
        (["GTT,0 min,5.0", "GTT,120 min,7.8"], ["gdm"]),
        (["2h OGTT,Fasting,5.6", "2h OGTT,2 hour,6.0"], ["gdm"]),
        (["Glucose,0,5.0", "Glucose,30,9.9", "Glucose,120,6.0"], ["normal"]),
        (["Glucose,Fasting,5.0", "Insulin,2 hour,6.0"], ["incomplete"]),
        (["Glucose,Fasting,5.0", "Glucose,2 hour,haemolysed"], ["incomplete"]),
        (["Glucose,Fasting,5.0", "Glucose,2 hour,>25"], ["overt"]),
        (["Glucose,Fasting,5.0", "Glucose,2 hour,6.0", "Glucose,2 hour,9.0"], ["normal", "gdm"]),
    ],
)
def test_samples(rows, results, save):
    lines = (f"H1,2025-03-13 {8 + n}:00,{row},mmol/L\n" for n, row in enumerate(rows))
    path = save("Unit No,Taken,Investigation,Point,Numeric result,UOM\n" + "".join(lines))
    assert diagnosed(path, "nice")[0] == [("H1", result) for result in results]


def test_samples_of_two_days_are_two_tests_and_an_unnamed_one_is_a_problem(save):
    rows = ["13,Glucose fasting,5.0", "14,Glucose 2h,6.0", "14,Random glucose,14.2"]
    text = "MRN,Date,Test,Result\n" + "".join(f"H1,2025-03-{row}\n" for row in rows)
    results, (problem,) = diagnosed(save(text))
    assert results == [("H1", "incomplete")] * 2
    assert (problem.row, problem.fault.details) == (4, ("Random glucose", "14.2"))


def test_a_challenge_is_not_taken_for_the_first_hour(save):
    header = "MRN,GLUCOSE 1 HR POST 50G,GTT FASTING,GTT 1 HOUR,GTT 2 HOUR,GTT 3 HOUR"
    path = save(f"{header}\nE1,150,88,191,160,120\n")
    assert diagnosed(path, "carpenter-coustan")[0] == [("E1", "gdm")]


def test_a_spoilt_test_is_not_normal(save):
    results, (problem,) = diagnosed(save("MRN,Fasting,2h,Status\nH1,4.5,5.0,Cancelled\n"))
    assert (results, problem.fault.code) == ([("H1", "incomplete")], "test_in_doubt")


def test_samples_that_have_only_their_loinc_codes(save):
    path = save("MRN,Code,Result\nH1,14771-0,4.5\nH1,14995-5,8.0\n")
    assert diagnosed(path) == ([("H1", "gdm")], ())


def test_a_control_sample_is_no_woman(save):
    rows = "H1,2025-03-13,Patient,4.9\nQC1,2025-03-13,Control,2.4\n"
    records = gravida.read(save(f"Patient ID,Date,Sample type,Result\n{rows}"))
    assert (seen(records, "id"), records.problems) == ([("H1",)], ())


def test_a_comment_on_another_test_is_not_her_note(save):
    rows = "H1,2025-03-13,Glucose,4.9,felt shaky\nH2,2025-03-13,Urea,4.0,Phoned to ward\n"
    records = gravida.read(save(f"MRN,Date,Test,Result,Comment\n{rows}"))
    assert [(id_, remark.value) for id_, remark in records.remarks] == [("H1", "felt shaky")]


@pytest.mark.parametrize(
    ("panel", "test", "sample"),
    [
        ("GLUCOSE TOLERANCE 2HR 75G", "GLUCOSE FASTING", "fasting"),
        ("GTT 3 HR", "GTT 1 HR", "one_hour"),
        ("Fasting GTT", "2 hour", "two_hour"),
        ("", "2-hour GTT - baseline", "fasting"),
        ("GLUCOSE CHALLENGE 50G", "GLUCOSE 1 HR", "challenge"),
    ],
)
def test_a_sample_is_named_by_its_own_row(panel, test, sample):
    columns = [Column.from_texts([panel], "Name"), Column.from_texts([test], "Component")]
    assert (read_samples(columns)[0], read_analytes(columns, None)[0]) == (sample, "glucose")


def test_a_database_report_with_its_footer(save):
    rows = "1,E7001,2025-03-13,GLUCOSE FASTING,5.9\n2,E7001,2025-03-13,Fasting,5.9\n"
    path = save(
        f"LINE,PAT_MRN_ID,SPECIMN_TAKEN_TIME,COMPONENT,ORD_VALUE\n{rows}\n(2 rows affected)\n"
    )
    assert diagnosed(path)[0] == [("E7001", "gdm")]


def test_a_diary_whose_title_is_another_womans(save):
    with pytest.raises(InputError, match="gives the hospital number 'K1', and not 'K3'"):
        gravida.read(save("Hospital no: K1\nDate,Fasting\n2025-03-13,5.0", "K3.csv"))


def test_last_years_date_in_january(save):
    records = gravida.read(save("Date,Fasting\n31/12/2024,4.9\n01/01/2024,2.6\n"))
    assert (len(records.readings), [(p.row, p.fault.code) for p in records.problems]) == (
        2,
        [(3, "wrong_year")],
    )


def test_a_comment_that_is_only_a_tag(save):
    rows = "H1,2025-03-13 07:05,6.1,Pre breakfast\nH1,2025-03-13 09:05,6.1,shaky\n"
    rows += "H1,2025-03-13 09:15,6.2,hot"
    records = gravida.read(save(f"MRN,Time,Glucose,Comment\n{rows}"))
    assert (seen(records, "slot")[0], len(records.remarks)) == (("fasting",), 2)


@pytest.mark.parametrize(
    "header", ["Last delivery", "Delivery discussion date", "Meter delivered", "Last baby DOB"]
)
def test_only_a_plain_heading_ends_a_pregnancy(header, save):
    assert caseload(save, f"MRN,{header}\nH1,2025-03-10\n")["H1"].ended_on is None


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *(("Glucose", cell) for cell in ("Before insulin", "took insulin late", "ketones neg")),
        *(("Result", cell) for cell in ("Glucose during labour", "Glucose (target 4-7)")),
        ("Result", "Interstitial fluid glucose"),
    ],
)
def test_a_low_is_not_taken_for_another_test(header, cell, save):
    text = f"Date,{header},Type\n2025-03-13,5.1,Blood glucose\n2025-03-14,2.2,{cell}\n"
    assert seen(gravida.read(save(text)), "value") == [("5.1",), ("2.2",)]


@pytest.mark.parametrize("row", ["Fasting,2.2,N/A", "Fasting,2.2,mM", "Before insulin,2.2,mmol/L"])
def test_a_low_in_doubt_is_a_problem(row, save):
    text = f"Date,Test,Result,Units\n2025-03-13,Glucose,5.1,mmol/L\n2025-03-14,{row}\n"
    assert [problem.may_hide_risk for problem in gravida.read(save(text)).problems] == [True]


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("Patient name", ["Ann Lee", "Bea Ray", ""], "tell women apart"),
        ("Xq", ["Ann Lee", "", "Bea Ray"], "tell women apart"),
        ("Hypo BG", ["2.4", "2.8 shaky", ""], "may hold readings"),
        ("Basal", ["6.9", "7.2", ""], "may hold readings"),
    ],
)
def test_women_and_readings_are_not_taken_for_remarks(header, cells, message, save):
    rows = "".join(f"2025-03-{13 + n},7.0,{cell}\n" for n, cell in enumerate(cells))
    with pytest.raises(InputError, match=message):
        gravida.read(save(f"Date,After lunch,{header}\n{rows}"))


@pytest.mark.parametrize("row", ["RXH 1234,insulin,", "Ann Lee,insulin,", "RXH 1234,,"])
def test_a_woman_with_an_unusual_number_is_no_heading(row, save):
    listed = caseload(save, f"id,treatment,due date\nH1,diet,2025-05-20\n{row}\n")
    assert listed.keys() == {"H1", row.partition(",")[0]}


def test_no_other_medicine_is_not_diet(save):
    assert caseload(save, "MRN,Treatment,Other meds\nH1,,none\n")["H1"].treatment is None


@pytest.mark.parametrize(
    ("row", "result"),
    [
        ("Glycohemoglobin,7.9,%", "overt"),
        ("GHb (IFCC),60,mmol/mol", "overt"),
        ("Comment,Patient vomited,", "incomplete"),
        ("Comment,No vomiting,", "normal"),
        ("Potassium,haemolysed,mmol/L", "normal"),
    ],
)
def test_a_row_beside_a_normal_test(row, result, save):
    rows = ["Fasting glucose,4.5,mmol/L", "Glucose 2h post fasting,6.5,mmol/L", row]
    text = "MRN,Patient state,Test,Result,Units\n" + "".join(f"H1,Fasting,{r}\n" for r in rows)
    assert diagnosed(save(text))[0] == [("H1", result)]


@pytest.mark.parametrize(("header", "cell"), [("Vomited", "Y"), ("Fasted", "No")])
def test_a_tick_that_spoils_a_test(header, cell, save):
    path = save(f"MRN,Fasting glucose,2h,{header}\nH1,4.5,5.0,{cell}\n")
    assert diagnosed(path)[0] == [("H1", "incomplete")]


def test_extra_columns_that_are_no_readings(save):
    header = "Date,Glucose (mmol/L),Glucose (mg/dL),HbA1c,Walk (min),Flag,Notes"
    rows = "2025-03-13,5.0,90,41,45,Hi,fasting\n2025-03-14,4.2,76,41,60,Lo,argued with John\n"
    records = gravida.read(save(f"{header}\n{rows}"), columns={"glucose": "Glucose (mmol/L)"})
    assert seen(records, "value", "slot", "tag") == [
        ("5.0", "fasting", "fasting"),
        ("4.2", "other", ""),
    ]


@pytest.mark.parametrize(
    ("unit", "kept"), [("mmol/L", "3.2 mmol/L"), ("", "3.2 mmol/L"), ("mg/dL", "3.2 mg/dL")]
)
def test_ketones_do_not_take_the_unit_of_the_glucose(unit, kept, save):
    rows = f"2025-03-13,Glucose,90,mg/dL\n2025-03-13,Ketones,3.2,{unit}\n"
    records = gravida.read(save(f"Date,Type,Value (mg/dL),Unit\n{rows}"))
    assert [str(remark.value) for _, remark in records.remarks] == [kept]
