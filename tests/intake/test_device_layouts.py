"""Pumps' and apps' exports, translated exports, and the values that they write in code."""

import json
import zipfile
from collections import Counter
from datetime import datetime, timedelta

import pytest
from device_exports import (
    CARELINK,
    LIBREVIEW,
    SAMPLES,
    kinds_and_values,
    read,
    remarks,
    with_column,
)

import gravida
from gravida import InputError

EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
CLARITY = (
    "Sıra,Zaman (YYYY-AA-GGTss:dd:ss),Olay,Alt tür,Hasta,Cihaz,Kaynak,Glikoz (mg/dL),İnsülin (ü),"  # noqa: RUF001
    "Karbonhidrat (gram),Süre,Değişim (mg/dL/dk),Verici zamanı,Verici\n"  # noqa: RUF001
)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_gives_what_is_expected(name):
    right = EXPECTED[name]
    records = read(SAMPLES / name, timezone=right["timezone"])
    table = records.readings
    assert (len(table), table["id"].nunique(), records.problems) == (right["readings"], 1, ())
    assert [table["time"].min().isoformat(), table["time"].max().isoformat()] == [
        right["first"],
        right["last"],
    ]
    assert table["mmol_l"].mean() == pytest.approx(right["mean_mmol_l"], abs=0.01)
    if "kinds" in right:
        assert Counter(table["kind"]) == right["kinds"]


def test_carelinks_night_low_is_urgent():
    assert gravida.triage(SAMPLES / "carelink.csv").pregnancies[0].group == "urgent"


def test_carelink_counts_each_finger_prick_once_and_knows_the_ends_of_its_scale(save):
    text = (
        f"-------;MiniMed;Pump;1;-------\n{CARELINK}"
        "0,0;2025/03/14;07:00:00;BG_READING_RECEIVED;5,1;;;;;;;;\n"
        "1,0;2025/03/14;07:00:10;USER_ACCEPTED_REMOTE_BG;5,1;;;;;;;;\n"
        "2,0;2025/03/14;07:02:00;;;;6,0;2,5;5,1;;;;\n"
        "3,0;2025/03/14;07:03:00;;;4,500;;;;;;BOLUS_WIZARD;\n"
        "4,0;2025/03/14;07:12:00;;;;;;;5,1;;;\n"
        "5,0;2025/03/14;07:15:00;ENTERED_IN_BG_ENTRY;5,1;;;;;;;;\n"
        "6,0;2025/03/14;12:00:00;;;;;;;3,3;;;\n"
        "7,0;2025/03/14;13:00:00;;;;6,0;2,5;0,0;;;;\n"
        "8,0;2025/03/14;14:00:00;;;;6,0;2,5;9,9;;;;\n"
        f"-------;MiniMed;Pump;1;Aggregated Auto Insulin Data\n{CARELINK}"
        "9,0;2025/03/14;00:00:00;;;21,300;;;;;;CLOSED_LOOP_AUTO_INSULIN;\n"
        f"-------;MiniMed;Sensor;1;-------\n{CARELINK}"
        "10,0;2025/03/14;20:00:00;;;;;;;;2,4;;\n"
        "11,0;2025/03/14;20:05:00;;;;;;;;;;SENSOR_READING_LOW\n"
        "12,0;2025/03/14;20:10:00;;;;;;;;;;SENSOR_END_OF_LIFE\n"
        "13,0;2025/03/14;23:00:00;;;;;;;;;;SG_ABOVE_400_MGDL\n"
    )
    records = read(save(text))
    assert kinds_and_values(records) == [
        *[("meter", 5.1), ("meter", 5.1), ("meter", 3.3), ("scan", 9.9)],
        *[("sensor", 2.4), ("sensor", "low"), ("sensor", "high")],
    ]
    assert (remarks(records), records.problems) == ([("insulin", "4.5 units", "bolus")], ())
    assert "copies of a finger-prick (3)" in records.notes[0]


def test_two_carelink_exports_in_one_file_are_refused(save):
    with pytest.raises(InputError, match="row 19: a second export"):
        read(save((SAMPLES / "carelink.csv").read_text() * 2))


def test_samsung_healths_own_headers_meals_and_trailing_separator(save):
    names = ("start_time", "meal_type", "glucose", "time_offset", "comment", "datauuid")
    header = ",".join(f"com.samsung.health.blood_glucose.{name}" for name in names)
    row = "4,0,2025-06-13 {},{},{},UTC+0100,{},00000000-aaaa-4bbb-8ccc-00000000000{},\n"
    text = (
        f"com.samsung.health.blood_glucose,6307003,3\ninsulin_injected,medication,{header}\n"
        + row.format("06:30:00.000", 80001, 5.277778, "dizzy", 1)
        + row.format("12:30:00.000", 80006, 7.0999999, "", 2)
    )
    records = read(save(text))
    assert records.readings[["time", "value", "unit", "slot"]].to_numpy().tolist() == [
        [datetime(2025, 6, 13, 7, 30), 95, "mg/dL", "fasting"],
        [datetime(2025, 6, 13, 13, 30), 7.1, "mmol/L", "after_lunch"],
    ]
    assert remarks(records) == [("insulin", "4 units", "")] * 2 + [("note", "dizzy", "")]


@pytest.mark.parametrize(("step", "kind"), [(60, "sensor"), (7200, "scan")])
def test_jugglucos_stream_and_scans_are_told_apart(step, kind, save):
    rows = "".join(f"S\t{i}\t{1741935600 + step * i}\t1\t5.{i}\t+0.1\n" for i in range(3))
    records = read(save("Sensorid\tnr\tUnixTime\tTZ\tmmol/L\tRate\n" + rows))
    assert kinds_and_values(records) == [(kind, 5.0), (kind, 5.1), (kind, 5.2)]


def test_xdrips_zip_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "007.zip", "w") as archive:
        archive.write(SAMPLES / "xdrip_sidiary.csv", "export20250314-080000.csv")
    assert read(tmp_path / "007.zip").readings["id"].tolist() == ["007"] * 5


def in_another_language(text, suffix=" mmol/L"):
    """Replace every header's words, as a language that is not listed would."""
    header, rest = text.split("\n", 1)
    names = [
        f"Στήλη {chr(ord('α') + place)}" + suffix * ("mmol" in name)  # noqa: RUF001
        for place, name in enumerate(header.split(","))
    ]
    return f"Δεδομένα,Δημιουργήθηκε,14-03-2025 14:10 UTC\n{','.join(names)}\n{rest}"


def test_libreview_reads_the_same_in_any_language(save):
    english, greek = read(save(LIBREVIEW)), read(save(in_another_language(LIBREVIEW)))
    assert kinds_and_values(greek) == [("sensor", 5.5), ("scan", 6.1), ("meter", 6.4)]
    assert (remarks(greek), greek.notes) == (remarks(english), english.notes)


def test_a_sensors_ketones_are_told_from_added_glucose_in_any_language(save):
    greek = in_another_language(LIBREVIEW).split("\n", 1)[1].replace("Στήλη π", "Κετόνη")

    def ending_in(*headers):
        return save(with_column(greek, ",".join(headers), ["1.5,", *[","] * 6]))

    records = read(ending_in("Ιστορική κετόνη mmol/L", "Σάρωση κετόνης mmol/L"))
    assert ("ketones", "1.5 mmol/L", "sensor") in remarks(records)
    with pytest.raises(InputError, match=r"'Μετρητής.* is no part of"):
        read(ending_in("Μετρητής mmol/L", "Εργαστήριο mmol/L"))


def test_libres_desktop_file_reads_the_same_in_any_language(save):
    name, _, *rows = (SAMPLES / "libre_desktop.tsv").read_text().splitlines()
    header = ["ID", "Ora", "Tipo", "Storico (mmol/L)", "Letto (mmol/L)", *"abcdefg"]
    text = "\n".join([name, "\t".join([*header, "Striscia (mmol/L)", "Chetoni (mmol/L)"]), *rows])
    assert read(save(text, "libre_desktop.tsv")).readings.equals(
        read(SAMPLES / "libre_desktop.tsv").readings
    )


def test_ketones_are_never_taken_for_a_strip_that_has_been_removed(save):
    rows = [line.split(",") for line in LIBREVIEW.replace('"4,5"', "4").splitlines()]
    text = "\n".join(",".join(row[:14] + row[15:]) for row in rows)
    with pytest.raises(InputError):
        read(save(in_another_language(text)))


def test_a_diary_with_libreviews_shape_is_still_a_diary(save):
    text = (
        "MRN,Date,Week,Fasting mmol/L,After breakfast mmol/L,Notes,After lunch mmol/L\n"
        "7,2025-03-13,1,5.0,7.0,,6.5\n"
    )
    slots = read(save(text)).readings["slot"]
    assert set(slots) == {"fasting", "after_breakfast", "after_lunch"}


def clarity(values, alerts=(), event="EGV"):
    settings = "".join(f"1,,Alarm,{word},,,G7,{limit},,,,,,\n" for word, limit in alerts)
    trace = "".join(
        f"1,2025-03-14T06:{5 * i:02}:10,{event},{value * isinstance(value, str) or ''},,,G7,"
        f"{value},,,,,{300 * i},A\n"
        for i, value in enumerate(values)
    )
    return f"{CLARITY}1,,Ad,,Ada,,,,,,,,,\n{settings}{trace}"


@pytest.mark.parametrize(
    ("values", "alerts", "expected"),
    [
        ([100, "Düşük", 110], [("Düşük", 70), ("Yüksek", 200)], [100, "low", 110]),
        ([100, "Yüksek", 110], [("Düşük", 70), ("Yüksek", 200)], [100, "high", 110]),
        ([45, "Düşük", "Düşük", 42], [], [45, "low", "low", 42]),
        ([390, "Yüksek"], [("Yüksek", 140)], [390, "high"]),
    ],
)
@pytest.mark.parametrize("event", ["EGV", "TGD"])
def test_claritys_words_for_low_and_high_are_worked_out(values, alerts, expected, event, save):
    records = read(save(clarity(values, alerts, event)))
    assert (kinds_and_values(records), records.problems) == ([("sensor", v) for v in expected], ())


@pytest.mark.parametrize(
    ("values", "alerts"), [([100, "Düşük"], [("Düşük", 120)]), ([45, "Düşük"], [("Düşük", 250)])]
)
def test_a_word_that_nothing_explains_raises_a_flag(values, alerts, save):
    (problem,) = read(save(clarity(values, alerts))).problems
    assert (problem.fault.code, problem.may_hide_risk) == ("reading_unreadable", True)


def test_a_translated_alert_is_no_reading_even_with_a_time(save):
    text = clarity([100], [("Düşük", 70)]) + (
        "1,2025-03-14T07:00:00,Alarm,Düşük,,,G7,55,,,,,,\n"
        "1,2025-03-14T08:00:00,Kalibrasyon,,,,G7,90,,,,,,A\n"
        "1,2025-03-14T09:00:00,Sabah,,,,G7,91,,,,,,\n"
    )
    assert kinds_and_values(read(save(text))) == [("sensor", 100), ("meter", 90), ("scan", 91)]


def trace(start, spelling, count=6, minutes=5):
    times = (start + timedelta(minutes=minutes * i) for i in range(count))
    rows = "".join(f"Libre,1,{time:{spelling} %H:%M},0,5.0\n" for time in times)
    return "Device,Serial Number,Device Timestamp,Record Type,Historic Glucose mmol/L\n" + rows


@pytest.mark.parametrize("spelling", ["%d-%m-%Y", "%m-%d-%Y"])
def test_a_trace_across_midnight_settles_day_and_month(spelling, save):
    start = datetime(2025, 4, 2, 23, 45)
    assert read(save(trace(start, spelling))).readings["time"].min() == start


@pytest.mark.parametrize(
    "text",
    [
        trace(datetime(2025, 4, 2, 8), "%d-%m-%Y"),
        trace(datetime(2025, 4, 2, 23, 55), "%d-%m-%Y", count=2),
        trace(datetime(2025, 4, 2, 21), "%d-%m-%Y", minutes=60),
    ],
)
def test_less_than_a_trace_across_midnight_does_not(text, save):
    with pytest.raises(InputError, match="--dates dmy"):
        read(save(text))
    assert read(save(text), dates="dmy").readings["time"].min().month == 4


def entries(values):
    moments = (1741939200000 + 300_000 * i for i in range(len(values)))
    given = zip(moments, values, strict=True)
    return [{"type": "sgv", "date": at, "sgv": sgv} for at, sgv in given if sgv][::-1]


def as_csv(header, row):
    def write(values):
        rows = (row.format(minute=5 * i, value=v) for i, v in enumerate(values) if v)
        return "\n".join([header, *rows])

    return write


@pytest.mark.parametrize(
    "write",
    [
        lambda values: json.dumps(entries(values)),
        lambda values: json.dumps({"status": 200, "result": entries(values)}),
        as_csv(
            "Date,Time,Glucose (mg/dL),Type,Device,Trend,ID",
            "3/14/2025,8:{minute:02}:00 AM,{value},sgv,,,a{minute}",
        ),
        as_csv("DAY;TIME;UDT_CGMS;BG_LEVEL", "14.03.2025;08:{minute:02};{value};"),
    ],
    ids=["json", "v3", "csv", "sidiary"],
)
@pytest.mark.parametrize(
    ("values", "lows", "flags"),
    [
        ([110, 38, 105], 0, [False]),
        ([55, 46, 38, 44], 1, []),
        ([110, 38, 34, 45], 2, []),
        ([50, 38, 38, 110], 2, []),
        ([110, None, None, None, 38, None, None, None, 105], 1, []),
        ([80, None, None, 38, None, None, 80], 1, []),
        ([110, 39, 105], 1, []),
        ([110, 38, 38, 105], 0, [True, True]),
        ([105, 110, 38], 0, [True]),
        ([5, 5, 5, 50, 38, 50], 1, [False] * 3),
    ],
)
def test_38_is_an_error_only_among_ordinary_values(write, values, lows, flags, save):
    records = read(save(write(values)))
    assert (records.readings["censored"] == "low").sum() == lows
    assert [problem.may_hide_risk for problem in records.problems] == flags


def test_an_entry_that_nightscout_has_deleted_is_no_reading(save):
    deleted, kept = entries([100, 45])
    records = read(save(json.dumps({"result": [deleted | {"isValid": False}, kept]})))
    assert kinds_and_values(records) == [("sensor", 100)]


def test_a_reading_with_a_bad_date_raises_a_flag(save):
    (problem,) = read(save(LIBREVIEW + "Libre,1,13-13-2025 08:00,0,2.9\n")).problems
    assert (problem.fault.code, problem.may_hide_risk) == ("reading_bad_date", True)


def test_a_row_of_totals_raises_none(save):
    records = read(save(LIBREVIEW + "Total,,,,5.5,6.1\n"))
    assert [(p.fault.code, p.id, p.may_hide_risk) for p in records.problems] == [
        ("not_a_reading", None, False)
    ]


def test_a_translated_export_may_hold_a_spreadsheets_dates(save):
    records = read(save(clarity([100]).replace("2025-03-14T06:00:10", "45730.25")))
    assert records.readings["time"].tolist() == [datetime(2025, 3, 14, 6)]
