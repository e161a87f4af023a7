"""Columns that someone adds to an export or names, and the remedies that messages offer."""

import re
import shlex

import pytest
from device_exports import LIBREVIEW, SAMPLES, kinds_and_values, read, with_column

from gravida import InputError

THREE = [("sensor", 5.5), ("scan", 6.1), ("meter", 6.4)]
SPANISH = (SAMPLES / "libreview_es.csv").read_text("utf-8").split("\n", 1)[1]
NIGHTSCOUT = (SAMPLES / "nightscout.csv").read_text().split("\n", 1)[1]


def offered(message):
    """The options that a message tells the user to give."""
    return [shlex.split(option) for option in re.findall(r'--column "[^"]*"', message)]


def women(path, **options):
    return sorted(set(read(path, **options).readings["id"]))


@pytest.mark.parametrize("text", [LIBREVIEW, SPANISH, NIGHTSCOUT])
@pytest.mark.parametrize("header", ["MRN", "Patient ID"])
def test_an_added_id_column_tells_women_apart(text, header, save):
    assert women(save(with_column(text, header, "abababa"))) == ["a", "b"]


@pytest.mark.parametrize("text", [LIBREVIEW, SPANISH, NIGHTSCOUT])
def test_any_column_can_be_named_as_the_id(text, save):
    assert women(save(with_column(text, "Code", "abababa")), columns={"id": "Code"}) == ["a", "b"]


@pytest.mark.parametrize(("cells", "expected"), [("1234567", ["007"]), ("abababa", ["a", "b"])])
def test_an_added_column_called_id_is_judged_by_its_cells(cells, expected, save):
    assert women(save(with_column(LIBREVIEW, "Id", cells), "007.csv")) == expected


@pytest.mark.parametrize(
    "text", [with_column(LIBREVIEW, "ID", "1234566"), re.sub(r"\d+-AAAA[^\"]*", "7", NIGHTSCOUT)]
)
def test_an_id_column_in_doubt_is_asked_about_and_both_answers_work(text, save, command):
    path = save(text, "007.csv")
    as_id, ignored = offered(command("read", path).err)
    first_ids = [
        command("read", path, *answer, "--format", "json").json["readings"][0]["id"]
        for answer in (as_id, ignored)
    ]
    assert first_ids in (["1", "007"], ["7", "007"])


def test_a_devices_record_numbers_cannot_be_named_as_the_id():
    with pytest.raises(InputError, match="numbers the device's records"):
        read(SAMPLES / "libre_desktop.tsv", columns={"id": "ID"})


@pytest.mark.parametrize("text", [LIBREVIEW, SPANISH, NIGHTSCOUT])
@pytest.mark.parametrize(
    ("header", "cell"), [("Own meter (mmol/L)", "2.9"), ("Lab mg/dL", "LO"), ("BG", "52")]
)
def test_glucose_in_an_added_column_is_not_dropped(text, header, cell, save, command):
    text = with_column(text, "Steps", [""] * 7)
    path = save(with_column(text, header, [cell, *[""] * 6]))
    refused = command("read", path)
    (remedy,) = offered(refused.err)
    assert (refused.out, remedy) == ("", ["--column", f"ignore={header}"])
    assert command("read", path, *remedy).out == command("read", save(text)).out != ""


def test_glucose_added_where_ketones_would_be_is_not_taken_for_them(save):
    with pytest.raises(InputError):
        read(save(with_column(SPANISH, "Medidor (mmol/L)", ["2.9", *[""] * 6])))


def test_added_glucose_can_be_given_as_a_file_of_its_own(save):
    own = save("Device Timestamp,Own meter (mmol/L)\n13-03-2025 07:00,2.9\n", "own.csv")
    records = read([save(LIBREVIEW), own], id="007", columns={"glucose": "Own meter (mmol/L)"})
    assert kinds_and_values(records) == [("meter", 2.9), *THREE]


def test_an_added_column_with_no_glucose_does_no_harm(save):
    text = with_column(with_column(LIBREVIEW, "Lab (mmol/L)", [""] * 7), "Steps", "5555555")
    assert kinds_and_values(read(save(text))) == THREE


def test_an_ignored_column_of_the_format_is_left_out(save):
    records = read(save(LIBREVIEW), columns={"ignore": ["Scan Glucose mmol/L", "Notes"]})
    assert kinds_and_values(records) == [("sensor", 5.5), ("meter", 6.4)]
    assert "note" not in {remark.kind for _, remark in records.remarks}


def test_naming_a_column_as_what_it_is_loses_nothing():
    named = {"glucose": "Sensor Glucose (mg/dL)", "time": "Time", "date": "Date"}
    path = SAMPLES / "carelink.csv"
    assert read(path, columns=named).readings.equals(read(path).readings)


@pytest.mark.parametrize(
    "named", [{"glucose": "Ketone mmol/L"}, {"time": "Serial Number"}, {"slot": "Notes"}]
)
def test_naming_a_column_as_something_else_is_refused(named, save):
    with pytest.raises(InputError, match=r"is read as LibreView.*Leave out --column"):
        read(save(LIBREVIEW), columns=named)


def test_a_saved_mapping_for_other_files_does_not_stop_an_export(save, command, tmp_path):
    ours = save("time,glucose,Notes\n2025-03-13 07:00,5.0,fasting\n", "ours.csv")
    command("read", ours, "--column", "slot=Notes", "--save-mapping", tmp_path / "ours.toml")
    records = read(save(LIBREVIEW), mapping=tmp_path / "ours.toml")
    assert (kinds_and_values(records), "is not the slot" in records.notes[1]) == (THREE, True)


def test_a_clinics_table_with_nightscouts_headers_keeps_its_women(save):
    text = (
        "Date,Time,Glucose (mmol/L),Type,Trend,ID\n"
        "2025-03-13,07:00,5.0,fasting,,a\n2025-03-13,07:00,5.5,fasting,,b\n"
    )
    assert women(save(text)) == ["a", "b"]
