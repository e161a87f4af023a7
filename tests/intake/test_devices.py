"""Devices' exports: each sample, and the ways that such files are misread."""

import csv
import io
import json
import random
import zipfile
from collections import Counter
from datetime import datetime, timedelta

import pytest
from conftest import SHARED

import gravida
from gravida import InputError

LONDON = {"timezone": "Europe/London", "now": datetime(2026, 1, 1)}
SAMPLES = sorted((SHARED / "formats" / "samples").glob("*"))
LIBRE = (
    "Device,Serial Number,Device Timestamp,Record Type,Historic Glucose mmol/L,Scan Glucose "
    "mmol/L,Carbohydrates (grams),Strip Glucose mmol/L\n"
)
GLOOKO = (
    "Name:Ada Example,Date Range:2025-03-11 - 2025-03-14\nTimestamp,CGM Glucose Value "
    "(mmol/l),Serial Number\n"
)


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def read(*sources, **options):
    return gravida.read(*sources, **LONDON | options)


def values(records):
    table = records.readings
    return table["value"].astype(object).where(table["censored"].isna(), table["censored"]).tolist()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def apple(*records, dtd="<!ELEMENT HealthData (Record*)>"):
    rows = "".join(
        f'<Record type="HKQuantityTypeIdentifierBloodGlucose" sourceName="{source}" '
        f'unit="mg/dL" startDate="{time}" value="{value}"/>'
        for time, value, source in records
    )
    prolog = f'<?xml version="1.0"?>\n<!DOCTYPE HealthData [{dtd}]>\n'
    return f"{prolog}<HealthData>{rows}</HealthData>"


def nightscout(*sgvs):
    return json.dumps(
        [
            {"type": "sgv", "date": 1741770000000 + 300_000 * i, "sgv": sgv}
            for i, sgv in enumerate(sgvs)
        ]
    )


@each(SAMPLES)
def test_a_sample_gives_what_is_expected(path):
    expected = json.loads((path.parents[1] / "expected.json").read_text("utf-8"))["files"][
        path.name
    ]
    records = read(path)
    table, tags = records.readings, Counter(expected["meal_tags"])
    assert Counter(table["censored"].astype(object).fillna("no")) == Counter(
        no=expected["n_numeric"], high=expected["n_censored_high"], low=expected["n_censored_low"]
    )
    assert [table["time"].min(), table["time"].max()] == [
        datetime.fromisoformat(expected[f"{end}_local"]) for end in ("first", "last")
    ]
    assert {
        kind: (len(own), pytest.approx(own["mmol_l"].mean(), abs=1e-4))
        for kind, own in table.groupby("kind")
    } == {
        kind: (own["n_readings"], own["mean_mmol_l"]) for kind, own in expected["by_kind"].items()
    }
    assert sorted(set(table["unit"])) == expected["source_units"]
    assert records.duplicates == expected["left_out"].get("exact_duplicate", 0)
    tags["fasting"] += tags.pop("before_breakfast", 0)
    unstated = [tags.pop(tag, 0) for tag in ("before_meal", "after_meal", "meal_only", "none")]
    assert Counter(table["slot"][~table["slot_inferred"]]) == tags
    by_clock = table["slot"][table["slot_inferred"]]
    assert by_clock.isin(["fasting", "before_lunch", "before_dinner"]).sum() == unstated[0]
    assert not [p for p in records.problems if p.may_hide_risk]


@each([path for path in SAMPLES if path.suffix == ".csv" and "diary" not in path.name])
@pytest.mark.parametrize(
    ("separator", "encoding", "ending", "case"),
    [
        (";", "cp1252", "\r\n", str),
        ("\t", "utf-16", "\r\n", str.upper),
        (",", "utf-8", "\r", str.lower),
    ],
)
def test_a_sample_saved_again_reads_the_same(path, separator, encoding, ending, case, save):
    text, again = (
        path.read_text("utf-8-sig").replace("\N{NARROW NO-BREAK SPACE}", " "),
        io.StringIO(),
    )
    rows = csv.reader(io.StringIO(case(text)), delimiter=";" if "accuchek" in path.name else ",")
    csv.writer(again, delimiter=separator, lineterminator=ending).writerows(rows)
    found = read(save(again.getvalue(), path.name, encoding)).readings
    assert found.drop(columns="tag").equals(read(path).readings.drop(columns="tag"))


def damaged(content, rng):
    first, second = sorted(rng.sample(range(len(content)), 2))
    return rng.choice(
        [
            content[:second],
            content[:first] + content[second:],
            content[:first] + content[second:] + content[first:second],
            content[:first] + rng.randbytes(3) + content[first + 3 :],
            content[:first] + bytes([rng.choice(b'",;[]{}<>&:\n 09-')]) + content[first + 1 :],
        ]
    )


@each(SAMPLES)
def test_a_damaged_sample_is_read_or_refused(path, save):
    rng, content = random.Random(0), path.read_bytes()
    wholes = [
        content,
        *[zipped({path.name.split("_", 1)[1]: content})]
        * ("glooko_c" in path.name or "apple" in path.name),
    ]
    for whole in wholes * 12:
        try:
            assert len(read(save(damaged(whole, rng), path.name)).readings)
        except InputError as error:
            assert path.name in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    "title", ["Data,Generated on\n", "Report,Generated on\nAda Example,01-02-1990\n", "Data\n\n"]
)
def test_title_rows_do_not_matter_and_are_not_kept(title, save, command):
    ran = command(
        "read", save(title + LIBRE + "Libre,1,13-03-2025 08:00,0,5.5,,,\n"), "--format", "json"
    )
    assert [(r["value"], r["kind"]) for r in ran.json["readings"]] == [(5.5, "sensor")]
    assert not [private for private in ("Ada", "1990") if private in ran.out + ran.err]


def test_a_strip_reads_lower_than_a_sensor(save):
    path = save(LIBRE + "Libre,1,13-03-2025 08:00,2,,,,1.9\nLibre,1,13-03-2025 12:00,0,2.2,,,\n")
    assert values(read(path)) == [1.9, "low"]
    (entry,) = gravida.triage(path).pregnancies
    assert len(entry.history.flagged("low")) == 2


def test_a_number_that_stands_for_hi_stays_out_of_the_mean(save):
    path = save(
        GLOOKO + "".join(f"2025-03-13 08:0{i},{v},1\n" for i, v in enumerate((5.0, 6.0, 111.1)))
    )
    assert (values(read(path)), read(path).readings["mmol_l"].mean()) == ([5, 6, "high"], 5.5)
    assert gravida.triage(path).pregnancies[0].group == "urgent"


def test_an_error_code_is_no_low(save):
    path = save(nightscout(100, 10, 110), "entries.json")
    assert (values(read(path)), len(read(path).problems)) == ([100, 110], 1)
    assert gravida.triage(path).pregnancies[0].group != "urgent"
    assert values(read(save(nightscout(100, 34), "entries.json"))) == [100, "low"]


def test_an_unknown_marker_loses_no_reading(save):
    text = (
        "#,Date and Time,BGValue[mmol/L],Meal Marker\n1,13.03.2025 "
        "07:00,11.2,Bedtime\n2,14.03.2025 07:00,9.0,Xyz\n"
    )
    records = read(save(text))
    assert (records.readings["slot"].tolist(), "'Xyz'" in records.notes[1]) == (
        ["bedtime", "other"],
        True,
    )


@pytest.mark.parametrize(("days", "readings"), [((13, 13, 13), 1), ((13, 14, 15), 3)])
def test_overlapping_uploads_count_once(days, readings, save):
    header = "#,Date and Time,BGValue[mmol/L],Meal Marker\n"
    paths = [
        save(f"{header}{n},{day}.03.2025 07:00,5.9,Fasting\n", f"{n}.csv")
        for n, day in enumerate(days)
    ]
    (entry,) = gravida.triage(paths, id="007").pregnancies
    assert (len(entry.history.week), entry.group == "red") == (readings, readings == 3)


def test_looks_at_a_sensor_are_not_tests(save):
    looks = "".join(f"FreeStyle Libre 3,1,13-03-2025 14:0{i},1,,8.5,,\n" for i in range(5))
    path = save(LIBRE + "FreeStyle Libre 3,1,13-03-2025 14:00,0,8.5,,,\n" + looks)
    assert Counter(read(path).readings["kind"]) == {"sensor": 1, "scan": 5}
    assert gravida.triage(path).pregnancies[0].history.week == []


def test_instants_are_moved_to_the_clinics_clock(save):
    path = save(
        apple(("2025-06-10 23:30:00 +0000", 90, ""), ("2025-03-30 01:30:00 -0500", 90, "")), "a.xml"
    )
    assert read(path).readings["time"].tolist() == [
        datetime(2025, 3, 30, 7, 30),
        datetime(2025, 6, 11, 0, 30),
    ]


def test_a_malformed_file_is_read_whole_or_not_at_all(save):
    text = apple(
        ("2025-06-10 08:00:00 +0100", 90, "a\vb"),
        ("2025-06-10 09:00:00 +0100", 50, ""),
        dtd="<!ATTLIST >>",
    )
    records = read(save(text, "a.xml"))
    assert (values(records), "passed over" in records.notes[-1]) == ([90, 50], True)
    with pytest.raises(InputError, match="cut short"):
        read(save(text[:-40], "a.xml"))


def test_a_sensor_that_writes_to_apple_health_is_known_by_its_pace(save):
    def kinds(count):
        times = (datetime(2025, 1, 10) + timedelta(minutes=5 * i) for i in range(count))
        return set(
            read(save(apple(*((f"{t} +0000", 90, "") for t in times)), "a.xml")).readings["kind"]
        )

    assert (kinds(6), kinds(30)) == ({"meter"}, {"sensor"})


def test_tidepool_gives_back_the_value_as_it_was_measured(save):
    entry = {
        "type": "smbg",
        "time": "2025-03-13T07:00:00Z",
        "timezoneOffset": -300,
        "units": "mmol/L",
    }
    entries = [
        entry | {"value": 95 / 18.01559},
        entry | {"value": 5.1, "deviceId": "AbbottFreeStyleLibre-1", "subType": "scanned"},
        entry | {"value": 4.9, "deviceId": "AbbottFreeStyleLibre-1"},
    ]
    table = read(save(json.dumps(entries), "t.json")).readings
    assert table[["value", "unit", "kind"]].to_numpy().tolist() == [
        [95, "mg/dL", "meter"],
        [5.1, "mmol/L", "scan"],
        [4.9, "mmol/L", "meter"],
    ]
    assert set(table["time"]) == {datetime(2025, 3, 13, 2)}


def test_a_fhir_bundle_keeps_women_apart_and_reports_what_it_cannot_read(save):
    def observation(who, code, **more):
        return {
            "resource": {
                "resourceType": "Observation",
                "subject": {"reference": f"Patient/{who}"},
                "code": {"coding": [{"code": code}], **more},
                "effectiveDateTime": "2025-03-13T07:00:00Z",
                "valueQuantity": {"value": 3.1, "code": "mmol/L"},
            }
        }

    entries = [
        observation("a", "14743-9"),
        observation("b", "14743-9"),
        observation("c", "local", text="Glucose"),
    ]
    bundle = {"resourceType": "Bundle", "link": [{"relation": "next"}], "entry": entries}
    records = read(save(json.dumps(bundle), "b.json"))
    assert (records.readings["id"].tolist(), [p.id for p in records.problems]) == (
        ["a", "b"],
        [None, "c"],
    )


@pytest.mark.parametrize(("hours", "after_lunch"), [(1, 8.0), (2, 7.0)])
def test_a_logged_meal_picks_the_sensors_value(hours, after_lunch, save):
    by_time = {"12:30": 9.7, "13:00": 8.0, "14:00": 7.0, "19:30": 8.8}
    times = (f"{datetime(2025, 3, 13) + timedelta(minutes=15 * i):%H:%M}" for i in range(96))
    rows = "".join(f"Libre,1,13-03-2025 {time},0,{by_time.get(time, 5)},,,\n" for time in times)
    path = save(
        LIBRE + rows + "Libre,1,13-03-2025 12:00,5,,,60,\nLibre,1,13-03-2025 17:00,5,,,10,\n",
        "a.csv",
    )
    her = save(f"id,hours_after_meal\na,{hours}\n", "pregnancies.csv")
    week = gravida.triage(path, pregnancies=her).pregnancies[0].history.week
    assert [(r.value, r.inferred) for r in week[2:]] == [(after_lunch, True), (8.8, True)]


def test_two_exports_in_one_file_are_refused(save):
    with pytest.raises(InputError, match="second export"):
        read(save((GLOOKO + "2025-03-13 08:00,5,1\n") * 2))


def test_a_folder_of_mixed_files_loses_no_woman(save, tmp_path):
    trace = GLOOKO + "2025-03-13 08:00,5,1\n"
    save(
        zipped({"cgm_data_1.csv": trace, "cgm_data_2.csv": GLOOKO, "alarms_data_1.csv": "x"}),
        "a.zip",
    )
    save(
        zipped(
            {
                "health/export.xml": apple(("2025-03-13 08:00:00 +0000", 90, "")),
                "health/export_cda.xml": "",
            }
        ),
        "b.zip",
    )
    save(trace, "c/cgm_data_1.csv")
    save(nightscout(100)[:-9], "d.json")
    save(b"%PDF-1.7\n\x00\x81\x8d", "leaflet.pdf")
    save("", ".DS_Store")
    made = gravida.triage(tmp_path)
    assert sorted(entry.pregnancy.id for entry in made.pregnancies) == ["a", "b", "c", "d"]
    assert [problem.file for problem in made.problems] == ["d.json", "leaflet.pdf"]


def test_an_unknown_layout_shows_its_headers_and_its_mapping_can_be_kept(save, command, tmp_path):
    path, kept = (
        save("Ada Example,01-02-1990\nPvm,Arvo\n03/04/2025 07:00,5.5\n"),
        tmp_path / "ours.toml",
    )
    refused = command("read", path)
    assert ("'Pvm', 'Arvo'" in refused.err, "--column" in refused.err, "Ada" in refused.err) == (
        True,
        True,
        False,
    )
    first = command(
        "read",
        path,
        "--column",
        "time=Pvm",
        "--column",
        "glucose=Arvo",
        "--dates",
        "dmy",
        "--save-mapping",
        kept,
    )
    assert "2025-04-03T07:00" in first.out
    assert command("read", path, "--mapping", kept).out == first.out


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.xml", lambda: apple(dtd='<!ENTITY a "aa"><!ENTITY b "&a;&a;">'), "entities"),
        ("a.xml", lambda: "<HealthData>" + "<a>" * 10_000, "nesting"),
        ("a.xml", lambda: '<HealthData><a b="' + "x" * 5_000_000, "bytes an element"),
        ("a.json", lambda: "[" * 100_000, "nested too deeply"),
        (
            "a.zip",
            lambda: zipped({"cgm_data_1.csv": GLOOKO + "2025-03-13 08:00,5,1\n" * 600_000}),
            "packed size",
        ),
        ("a.zip", lambda: zipped({"export.xml": "<HealthData>" + " " * 12_000_000}), "packed size"),
        (
            "a.zip",
            lambda: zipped({"a/cgm_data_1.csv": GLOOKO, "b/cgm_data_1.csv": GLOOKO}),
            "not one export",
        ),
    ],
)
def test_what_would_exhaust_the_computer_is_refused(name, content, said, save):
    with pytest.raises(InputError, match=said):
        read(save(content(), name))


def flags(*paths):
    return {reason.code for reason in gravida.triage(*paths, **LONDON).pregnancies[0].reasons}


def test_a_finger_prick_inside_an_unlabelled_trace_is_still_judged_alone(save):
    times = (datetime(2025, 1, 10) + timedelta(minutes=5 * i) for i in range(30))
    trace = [(f"{time} +0000", 90, "") for time in times]
    assert "low" in flags(
        save(apple(*trace, *trace, ("2025-01-10 01:02:00 +0000", 47, "")), "a.xml")
    )


@pytest.mark.parametrize(("step", "offset"), [(5, 0), (5, 2), (15, 0), (15, 7)])
def test_a_second_sensor_or_a_repeated_hour_does_not_break_a_low(step, offset, save):
    rows = "".join(
        f"Libre,1,26-10-2025 01:{minute + shift:02},0,{value},,,\n"
        for minute in range(0, 50, step)
        for shift, value in ((0, 2.7), (offset, 5.0))
    )
    assert "low" in flags(save(LIBRE + rows))


def test_a_logged_snack_does_not_hide_the_evenings_peak(save):
    times = [datetime(2025, 3, 13) + timedelta(minutes=15 * i) for i in range(3 * 96)]
    rows = [f"Libre,1,{t:%d-%m-%Y %H:%M},0,{10.5 if t.hour == 20 else 5},,,\n" for t in times]
    snacks = [f"Libre,1,{day}-03-2025 16:10,5,,,,\n" for day in (13, 14, 15)]
    assert "red_run" in flags(save(LIBRE + "".join(rows + snacks)))


def test_files_of_one_name_in_two_folders_are_not_one_woman(save, tmp_path):
    save(nightscout(100), "007/export.json")
    save(GLOOKO + "2025-03-13 08:00,5,1\n", "008/export.csv")
    with pytest.raises(InputError, match="share the name"):
        read(tmp_path)


def test_exports_pasted_under_one_header_are_refused(save):
    row = "Libre,1,13-03-2025 08:00,0,5.5,,,\n"
    with pytest.raises(InputError, match="second export"):
        read(save(LIBRE + row + "Bea Example,01-02-1990\n" + row))


def test_a_zip_with_other_files_is_not_half_read(save):
    with pytest.raises(InputError, match="Unzip it"):
        read(save(zipped({"007.xml": apple(), "008.csv": GLOOKO}), "all.zip"))


def test_a_long_export_reads_and_writes_the_same_in_parts(save, command, monkeypatch):
    record = (
        '<Record type="HKQuantityTypeIdentifierBloodGlucose" unit="mg/dL" '
        'startDate="2025-03-{:02} 07:00:00 +0000" value="{}"/>\n'
    )
    records = "".join(record.format(day, "5..2" if day == 9 else 80 + day) for day in range(1, 12))
    path = save(f"<HealthData>\n{records}</HealthData>", "a.xml")
    whole = command("read", path).out
    monkeypatch.setattr("gravida.intake.devices.exports._RECORDS_IN_A_PART", 4)
    monkeypatch.setattr("gravida.reports.readings._ROWS_AT_A_TIME", 3)
    assert (command("read", path).out, whole.count("\n")) == (whole, 12)


def test_a_finger_prick_where_the_sensor_missed_a_beat_is_a_meters(save):
    times = [datetime(2025, 3, 13, 7) + timedelta(minutes=5 * i) for i in range(40) if i != 26]
    records = [(f"{time} +0000", 90, "Dexcom") for time in times]
    path = save(apple(*records, ("2025-03-13 09:12:00 +0000", 50, "Contour")), "a.xml")
    assert gravida.triage(path, timezone="UTC").pregnancies[0].group == "urgent"


@pytest.mark.parametrize(
    ("tags", "slot"),
    [
        ("Fasting,At night", "fasting"),
        ("After the meal,Dinner,Bedtime", "after_dinner"),
        ("Bedtime", "bedtime"),
    ],
)
def test_a_second_mysugr_tag_does_not_cancel_the_stricter(tags, slot, save):
    text = f'Date,Time,Tags,Blood Sugar Measurement (mg/dL)\n"Mar 13, 2025",22:30:00,"{tags}",135'
    assert gravida.read(save(text)).readings["slot"].tolist() == [slot]


def test_glookos_empty_sensor_table_is_no_problem_in_a_folder(save, tmp_path):
    top = "Name:A,Date Range:2025-03-01 - 2025-03-14\nTimestamp,"
    save(
        f"{top}Glucose Value (mmol/l),Manual Reading,Serial Number\n2025-03-13 07:00,5.0,,1\n",
        "007/bg_data_1.csv",
    )
    save(f"{top}CGM Glucose Value (mmol/l),Serial Number\n", "007/cgm_data_1.csv")
    found = gravida.read(tmp_path / "007")
    assert (len(found.readings), found.problems) == (1, ())
