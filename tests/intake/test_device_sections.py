"""Exports that hold several tables: one under another, or side by side in a zip."""

import zipfile

import pytest
from device_exports import SAMPLES, kinds_and_values, read, remarks

from gravida import InputError

TANDEM = """Tandem Diabetes Care Inc.
Patient Name, Ada Example
Patient DOB, 1/1/1990

DeviceType,SerialNumber,Description,EventDateTime,Readings (mg/dL)
Pump,1,EGV,2025-03-14T07:00:00,88,
Pump,1,EGV,2025-03-14T07:05:00,90,

DeviceType,SerialNumber,Description,EventDateTime,BG (mg/dL),Note
Pump,1,BG,2025-03-14T07:10:00,93,
Pump,1,BG,2025-03-14T07:20:00,9..3,

Type,EventID,EventDateTime,IOB
IOB,81,2025-03-14T07:00:19,13.24

Type,BolusType,BG (mg/dL),SerialNumber,CompletionDateTime,InsulinDelivered,CarbSize,TargetBG
Bolus,Food,0,1,2025-03-14T07:30:00,4.25,45,110
Bolus,Food,61,1,2025-03-14T12:30:00,2,45,110
"""
GLOOKO = "Name:Ada Example,Date Range:2025-03-11 - 2025-03-14\nTimestamp,"


def test_each_of_tandems_sections_is_read(save):
    records = read(save(TANDEM))
    assert kinds_and_values(records) == [
        *[("sensor", 88), ("sensor", 90), ("meter", 93), ("scan", 61)]
    ]
    assert remarks(records) == [
        *[("insulin", "2 units", "bolus"), ("insulin", "4.25 units", "bolus")],
        *[("meal", "45 g", "")] * 2,
    ]
    assert [problem.row for problem in records.problems] == [11]


def test_two_tandem_exports_in_one_file_are_refused(save):
    with pytest.raises(InputError, match="row 23: a second export"):
        read(save(TANDEM * 2))


def test_a_section_that_is_not_known_is_refused_and_can_be_given_apart(save):
    section = "Date,Time,Glucose\n2025-03-14,22:00,50\n"
    with pytest.raises(InputError, match="row 20: a table starts here that is not known"):
        read(save(f"{TANDEM}\n{section}"))
    assert len(read([save(TANDEM), save(section, "b.csv")], id="007").readings) == 5


def test_a_first_section_that_is_not_known_is_not_passed_over(save):
    with pytest.raises(InputError, match="row 5: a table starts here that is not known"):
        read(save(TANDEM.replace("Readings", "Werte")))


@pytest.mark.parametrize("treatments", ['"3/14/2025","9:30:00 AM","Bolus","2.5","","sick","b"', ""])
def test_nightscouts_treatments_follow_its_entries(treatments, save):
    text = (SAMPLES / "nightscout.csv").read_text() + (
        "\n# TREATMENTS (Insulin, Carbs, Exercise)\n"
        f"Date,Time,Event Type,Insulin (U),Carbs (g),Notes,ID\n{treatments}\n"
    )
    records = read(save(text, "007.csv"))
    assert (records.readings["id"].tolist(), records.problems) == (["007"] * 6, ())
    expected = [("insulin", "2.5 units", "bolus"), ("note", "sick", "")]
    assert remarks(records) == (expected if treatments else [])


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, GLOOKO + content)
    return path


def test_glookos_zip_gives_its_doses_and_notes(tmp_path):
    members = {
        "cgm_data_1.csv": "CGM Glucose Value (mmol/l),Serial Number\n2025-03-13 08:00,5,1\n",
        "Insulin data/bolus_data_1.csv": "Insulin Type,Blood Glucose Input (mmol/l),"
        "Carbs Input (g),Insulin Delivered (U)\n2025-03-13 08:10,Normal,0.0,30.0,2.0\n",
        "Insulin data/basal_data_1.csv": "Rate,Insulin Delivered (U)\n2025-03-13 08:10,1,1\n",
        "Manual data/manual_insulin_data_1.csv": "Name,Value,Insulin Type\n",
        "Manual data/notes_data_1.csv": "Value\n2025-03-13 09:00,3.1\n2025-03-13 10:00,sick\n",
    }
    records = read(zipped(tmp_path / "007.zip", members))
    assert (kinds_and_values(records), records.problems) == ([("sensor", 5)], ())
    assert remarks(records) == [
        ("insulin", "2 units", "bolus"),
        ("meal", "30 g", ""),
        *[("note", "3.1", ""), ("note", "sick", "")],
    ]


def test_a_column_in_a_zip_can_be_set_aside(tmp_path):
    table = "CGM Glucose Value (mmol/l),Target (mmol/l)\n2025-03-13 08:00,5,6\n"
    path = zipped(tmp_path / "007.zip", {"cgm_data_1.csv": table})
    with pytest.raises(InputError, match="ignore=Target"):
        read(path)
    assert len(read(path, columns={"ignore": "Target (mmol/l)"}).readings) == 1
