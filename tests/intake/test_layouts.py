"""Which rows and columns are read, and that none goes missing unreported."""

from pathlib import Path

import pytest

import gravida
from gravida import InputError

SAMPLES = Path(__file__).parents[1] / "samples"


def seen(records, *columns):
    return [tuple(row) for row in records.readings[list(columns)].to_numpy()]


@pytest.mark.parametrize(
    ("name", "readings", "mean", "problems"),
    [("diary_wide_messy_mmol", 36, 7.0629, 2), ("diary_wide_six_tests_mgdl", 48, 6.5844, 0)],
)
def test_diaries(name, readings, mean, problems):
    records = gravida.read(SAMPLES / f"{name}.csv")
    assert (len(records.readings), len(records.problems)) == (readings, problems)
    assert records.readings["mmol_l"].mean() == pytest.approx(mean, abs=1e-4)
    assert set(records.readings["id"]) == {name}
    assert not records.readings["timed"].any()


def test_every_row_of_a_real_file_is_accounted_for(public_data):
    records = gravida.read(public_data("aim94_readings.csv"))
    assert len(records.readings) + records.duplicates + len(records.problems) == 13_531
    assert [problem.row for problem in records.problems] == [1524, 7323, 12762, 12811]
    assert records.readings["id"][0] == "001"


def test_a_diary_with_two_header_rows(save):
    text = "Date,Breakfast,,Lunch,\n,Before,After,Before,2h after\n2025-03-01,5.1,7.2,4.9,6.6\n"
    assert sorted(seen(gravida.read(save(text)), "value", "slot", "hours_after_meal")) == [
        (4.9, "before_lunch", 0),
        (5.1, "fasting", 0),
        (6.6, "after_lunch", 2),
        (7.2, "after_breakfast", 0),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "id,time,glucose,meal,timing\n7,2025-03-01 12:00,5.5,Breakfast,Before",
        "id,time,glucose,Fasting?\n7,2025-03-01 12:00,5.5,Yes",
        "id,time,glucose,type\n7,2025-03-01 12:00,5.5,Pre-breakfast",
        "id,date,time,glucose\n7,2025-03-01,Before breakfast,5.5",
        "Patient,Patient ID,Date,BG,Units,Tag\nAnn,7,2025-03-01,5.5,12,fasting",
        "MRN,Date,Fasting glucose (mmol/L),Insulin dose\n7,2025-03-01,5.5,12",
        "id time glucose slot\n7 2025-03-01T12:00 5.5 fasting",
    ],
)
def test_other_layouts(text, save):
    assert seen(gravida.read(save(text)), "id", "value", "slot") == [("7", 5.5, "fasting")]


@pytest.mark.parametrize(
    ("text", "message", "remedy"),
    [
        ("id,patient_id,date,bg\n1,7,2025-03-01,5.5", "could each be the id", {"id": "patient_id"}),
        ("Mother,date,bg\n7,2025-03-01,5.5\n8,2025-03-01,5.5", "apart", {"id": "mother"}),
        ("id,date,Arvo\n7,2025-03-01,5.5", "no glucose column", {"glucose": "Arvo"}),
        ("id,date,Lunch,3am\n7,2025-03-01,,5.5", "may hold readings", {"other": "3am"}),
        (
            "id,date,Lunch,After lunch\n7,2025-03-01,5.5,",
            "before or after",
            {"before_lunch": "Lunch"},
        ),
        ("id,date,bg,Fasting\n7,2025-03-01,5.5,4.9", "under both", {"ignore": "Fasting"}),
    ],
)
def test_a_doubt_is_refused_and_column_settles_it(text, message, remedy, save):
    with pytest.raises(InputError, match=f"{message}.*--column"):
        gravida.read(save(text))
    assert seen(gravida.read(save(text), columns=remedy), "id", "value")[0] == ("7", 5.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n\n", "no header"),
        ("apples,pears\n1,2", "'apples', 'pears'"),
        ("id,time,glucose\n", "has no rows"),
        ("id,time,glucose\na,2025-03-01,none", "no usable reading"),
        ("id,time,glucose\n9.43E+09,2025-03-01,5.0", "rounded ids"),
        ('id,time,glucose,note\na,2025-03-01,5.0,"oops\na,2025-03-02,2.0,\n', "row 2: a quote"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1 cut short", "damaged"),
        (bytes(range(256)) * 9, "not a table|no header"),
    ],
)
def test_a_file_that_cannot_be_used(content, message, save):
    with pytest.raises(InputError, match=message):
        gravida.read(save(content))


@pytest.mark.parametrize(
    "reader", [{"columns": {"glucose": "Reslt"}}, {"columns": {"sugar": "bg"}}, {"sheet": "March"}]
)
def test_an_option_that_matches_nothing_is_refused(reader, save):
    with pytest.raises(InputError, match=r"--column|--sheet"):
        gravida.read(save("id,date,bg\n7,2025-03-01,5.5"), **reader)


def test_rows_that_are_not_readings_are_reported_and_belong_to_nobody(save):
    text = "id,time,bg\na,2025-03-01,5.5\nid,time,bg\nAverage,,5.5\nPrinted by ward 4\n"
    records = gravida.read(save(text))
    assert [(p.row, p.id, p.may_hide_risk) for p in records.problems] == [
        (row, None, False) for row in (3, 4, 5)
    ]


def test_an_unquoted_decimal_comma_is_not_read_as_a_whole_number(save):
    text = "id,time,bg,notes\na,2025-03-01,5,9,\na,2025-03-02,3.1,dizzy, shaky\na,2025-03-03,5.0,,"
    records = gravida.read(save(text))
    assert seen(records, "value") == [(3.1,), (5.0,)]
    assert [(problem.row, problem.id) for problem in records.problems] == [(2, "a")]


def test_the_same_reading_in_three_uploads_is_one(save):
    def upload(name, days):
        rows = [f"a,2025-03-0{day} 07:00,5.9,fasting" for day in days]
        return save("\n".join(["id,time,glucose,slot", *rows]), name)

    overlapping = [upload(f"{n}.csv", [1]) for n in range(3)]
    assert gravida.read(overlapping).duplicates == 2
    assert "red_run" not in gravida.triage(overlapping).to_frame()["codes"][0]
    assert "red_run" in gravida.triage(upload("three.csv", [1, 2, 3])).to_frame()["codes"][0]


def test_with_only_a_date_the_slot_tells_readings_apart(save):
    records = gravida.read(save("date,lunch,dinner\n2025-03-01,7.0,7.0\n2025-03-01,7.0,"))
    assert (len(records.readings), records.duplicates) == (2, 1)


def test_of_two_copies_the_one_judged_more_strictly_is_kept(save):
    rows = [f"a,2025-03-01 07:00,5.9,{tag}" for tag in ("", "after breakfast", "fasting")]
    assert seen(gravida.read(save("\n".join(["id,time,bg,tag", *rows]))), "slot") == [("fasting",)]


def test_two_women_whose_files_share_a_name_are_not_made_one(save):
    files = [save(f"date,fasting\n2025-03-01,{v}", f"{v}/export.csv") for v in ("5.0", "6.0")]
    with pytest.raises(InputError, match="share the name 'export'"):
        gravida.read(files)


def test_ids_are_text_but_letter_case_does_not_make_two_women(save):
    rows = [f"{id_},2025-03-0{n},5.0" for n, id_ in enumerate(["007", "7", "ab1", "AB1", "NA"], 1)]
    records = gravida.read(save("\n".join(["id,date,glucose (mmol/L)", *rows])))
    assert records.readings["id"].tolist() == ["007", "7", "AB1", "AB1", "NA"]
    assert records.notes == ("The ids '007' and '7' are taken as different women.",)
