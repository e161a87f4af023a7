"""The ketones, insulin doses and notes in devices' exports."""

import json
from datetime import datetime

import pandas as pd
import pytest
from device_exports import LIBREVIEW, SAMPLES, read, remarks

NOTE = "baby moving less"
NOTED = ("note", NOTE, "")
KETONES = ("ketones", "3.2 mmol/L", "")
TIDEPOOL = {"time": "2025-03-13T07:00:00Z", "timezoneOffset": 0}
APPLE = (
    '<Record type="HKQuantityTypeIdentifier{}" unit="{}" startDate="2025-03-13 07:00:00 +0000" '
    'endDate="2025-03-13 07:0{}:00 +0000" value="{}">'
    '<MetadataEntry key="HKInsulinDeliveryReason" value="{}"/></Record>'
)
EXPORTS = {
    "libreview": (
        LIBREVIEW,
        [
            ("insulin", "4.5 units", "rapid-acting"),
            ("insulin", "amount not given", "long-acting"),
            *[KETONES, NOTED],
        ],
    ),
    "clarity": (
        "Index,Timestamp,Event Type,Event Subtype,Glucose Value (mg/dL),Insulin Value (u)\n"
        "1,2025-03-13T07:00:00,EGV,,90,\n2,2025-03-13T07:01:00,Insulin,Long-Acting,,12\n"
        "3,2025-03-13T07:02:00,Health,Illness,,\n",
        [("insulin", "12 units", "long-acting"), ("note", "Illness", "")],
    ),
    "mysugr": (
        "Date,Time,Blood Sugar Measurement (mg/dL),Insulin Injection Units (Pen),"
        "Basal Injection Units,Insulin (Meal),Note,Location,Ketones\n"
        f"2025-03-13,07:00,90,6,10,6,{NOTE},Ada's house,3.2\n",
        [("insulin", "10 units", "long-acting"), ("insulin", "6 units", "bolus"), KETONES, NOTED],
    ),
    "mysugr in Danish": (
        "Dato,Tid,Tags,Blodsukkermåling (mmol/L),"
        + ",".join("abcdefghijklmnopq")
        + ",HbA1c (mmol/mol),Ketoner,Type mad,Medicin\n"
        f'13-03-2025,07:00,,"5,1",6,{"," * 12}{NOTE},Ada\'s house,,,,"3,2",,\n',
        [("insulin", "6 units", "bolus"), KETONES, NOTED],
    ),
    "contour": (
        "#,Date and Time,BGValue[mmol/L],Meal Marker,Notes,Medication\n"
        f"1,13.03.2025 07:00,5.0,Fasting,{NOTE},Insulin 6u\n",
        [("note", "Insulin 6u", "medication"), NOTED],
    ),
    "onetouch": (
        "Item Type,Date and Time,Value,Unit,Additional Value,Notes\n"
        f'Blood Glucose,2025-03-13 07:00,90,mg/dL,"{NOTE}",\n'
        "Blood Glucose,2025-03-13 07:30,90,mg/dL,Before Meal,\n"
        "Insulin,2025-03-13 08:00,8,u,Long,\nKetone,2025-03-13 09:00,3.2,mmol/L,,\n",
        [("insulin", "8 units", "long"), KETONES, NOTED],
    ),
    "smart pix": (
        '<IMPORT><DEVICE BGUnit="mmol/L"/><BGDATA>'
        '<BG Val="5.0" Dt="2025-03-13" Tm="07:00" Ins1="4" Ins2="---"/>'
        '<BG Val="---" Dt="2025-03-13" Tm="22:00" Ins2="9.5"/></BGDATA></IMPORT>',
        [("insulin", "4 units", ""), ("insulin", "9.5 units", "")],
    ),
    "tidepool": (
        json.dumps(
            [
                TIDEPOOL | {"type": "smbg", "value": 5.0, "units": "mmol/L", "notes": [NOTE]},
                TIDEPOOL | {"type": "bloodKetone", "value": 3.2, "units": "mmol/L"},
                TIDEPOOL | {"type": "bolus", "normal": 2.5},
                TIDEPOOL | {"type": "insulin", "dose": {"total": 8}},
            ]
        ),
        [("insulin", "2.5 units", "bolus"), ("insulin", "8 units", ""), KETONES, NOTED],
    ),
    "apple health": (
        "<HealthData>"
        + APPLE.format("BloodGlucose", "mg/dL", 0, 90, "")
        + APPLE.format("InsulinDelivery", "IU", 0, 4, 2)
        + APPLE.format("InsulinDelivery", "IU", 0, 12, 1)
        + APPLE.format("InsulinDelivery", "IU", 5, 0.05, 1)
        + "</HealthData>",
        [("insulin", "12 units", "basal"), ("insulin", "4 units", "bolus")],
    ),
    "carelink": ((SAMPLES / "carelink.csv").read_text(), [("insulin", "4 units", "")]),
    "xdrip": (
        "DAY;TIME;UDT_CGMS;BG_LEVEL;CH_GR;BOLUS;REMARK\n"
        f"13.03.2025;07:00;85;;;;\n13.03.2025;07:02;;;40;3.5;{NOTE}\n",
        [("insulin", "3.5 units", "bolus"), ("meal", "40 g", ""), NOTED],
    ),
    "tandem": (
        "DeviceType,SerialNumber,Description,EventDateTime,BG (mg/dL),Note\n"
        f"Pump,1,BG,2025-03-13T07:00:00,93,{NOTE}\n",
        [NOTED],
    ),
    "nightscout": (
        json.dumps(
            [
                {"eventType": "BG Check", "created_at": "2025-03-13T07:00:00Z", "glucose": 90}
                | {"glucoseType": "Finger", "units": "mg/dl", "insulin": 2, "notes": NOTE}
            ]
        ),
        [("insulin", "2 units", "bolus"), NOTED],
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_exports_remarks_are_kept_and_never_printed(name, save, command):
    text, expected = EXPORTS[name]
    path = save(text, "007.txt")
    records = read(path)
    assert (remarks(records), records.problems) == (expected, ())
    assert {id_ for id_, _ in records.remarks} == {"007"}
    for form in ("csv", "json"):
        ran = command("read", path, "--format", form)
        assert "2025-03-1" in ran.out
        assert not [word for word in ("baby", "Ada", "Illness") if word in ran.out + ran.err]


def test_remarks_have_their_own_times_and_are_counted_by_kind(save):
    records = read(save(LIBREVIEW + "Libre,1,31-02-2025 09:00,3,,,,,,,,,,,,1.0,,,\n"))
    times = {remark.kind: remark.time for _, remark in records.remarks}
    assert (times["ketones"], times["note"].hour) == (datetime(2025, 3, 13, 9), 12)
    assert records.notes[0].endswith(
        "Left out: notes (1), ketone tests (1), insulin doses (2), "
        "meals, ketone tests, doses or notes in unusable rows (1)."
    )


def test_a_note_that_has_spilt_into_a_glucose_column_is_not_printed(save, command):
    path = save(LIBREVIEW + "Libre,1,13-03-2025 13:00,6,,,,,,,,,,tired, baby moving less,,,,,\n")
    ran = command("read", path, "--format", "json")
    assert (len(read(path).problems), "baby" in ran.out + ran.err) == (1, False)


def test_tidepools_workbook_gives_its_ketones_and_boluses(tmp_path):
    sheets = {
        "SMBG": ("smbg", {"Value": 5.0, "Units": "mmol/L"}),
        "Blood Ketones": ("bloodKetone", {"Value": 3.2, "Units": "mmol/L"}),
        "Bolus": ("bolus", {"Normal": 2.5}),
    }
    with pd.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        for name, (kind, cells) in sheets.items():
            row = {"Local Time": "2025-03-13 07:00", "Tidepool Data Type": kind, "Id": "x", **cells}
            pd.DataFrame([row]).to_excel(workbook, sheet_name=name, index=False)
    records = read(tmp_path / "a.xlsx")
    assert remarks(records) == [("insulin", "2.5 units", "bolus"), KETONES]
    assert records.readings[["id", "value"]].to_numpy().tolist() == [["a", 5.0]]
