"""A clinic that release 0.1.0 filled and corrected, upgraded on the database under test."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from serving import POSTGRES, clinic, connected, new_database

# Hospitals hold databases like this. Never make it again: add a migration.
SAMPLE = Path(__file__).parents[1] / "samples" / "clinic-databases" / "format-1-corrected.sql"
EMPTY_FORMAT_1 = """
import sys
from django.core.management import call_command
from gravida.clinic.ops.home import Home
with Home.at(sys.argv[1]).creating(sys.argv[2] or None):
    for target in (["clinic", "0001"], ["auth"], ["axes"], ["sessions"]):
        call_command("migrate", *target, verbosity=0)
"""


@contextmanager
def format_1(home):
    with new_database() as options, closing(sqlite3.connect(":memory:")) as sample:
        sample.executescript(SAMPLE.read_text("utf-8"))
        subprocess.run(
            [sys.executable, "-c", EMPTY_FORMAT_1, home, "".join(options[1:])], check=True
        )
        with connected(home) as database:
            (copy_to_postgres if POSTGRES else sqlite3.Connection.backup)(sample, database)
        yield home


def copy_to_postgres(sample, database):
    tables = sample.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'clinic%'"
    )
    with database.transaction():
        for (table,) in tables.fetchall():
            rows = sample.execute(f"SELECT * FROM {table}")
            names = ", ".join(f'"{column[0]}"' for column in rows.description)
            with database.cursor().copy(f"COPY {table} ({names}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            database.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), 1000)")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with format_1(tmp_path_factory.mktemp("upgrade") / "home") as home:
        assert "before-upgrade" in clinic(home, "check")
        yield home


def exported(home, number):
    return json.loads(clinic(home, "export", number))


def today(home):
    return {
        row["id"]: row
        for row in json.loads(clinic(home, "worklist", "--format", "json"))["pregnancies"]
    }


def test_the_old_default_of_one_hour_is_not_taken_for_an_answer(home):
    with connected(home) as database:
        assert database.execute("SELECT hours_after_meal FROM clinic_clinic").fetchone() == (None,)


def test_her_record_and_what_her_review_covered_are_as_they_were(home):
    ada = exported(home, "SIM-1")
    (pregnancy,) = ada["pregnancies"]
    assert (ada["name"], ada["phone"], pregnancy["ceiling"]) == ("Ada Alder", "0222", None)
    assert [list(own.values()) for own in pregnancy["prescriptions"]] == [
        ["insulin", None, "2025-02-01", [], None],
        ["metformin", "500 mg", "2025-03-01", [], None],
    ]
    assert [(r["value"], r["slot"]) for r in pregnancy["readings"]] == [
        (2.5, "other"),
        (6.1, "after_breakfast"),
        (2.8, "fasting"),
        (12.5, "after_lunch"),
    ]
    assert [(c["by"], c["note"]) for c in pregnancy["contacts"]] == [("amy", "Ate late")]
    reasons = {reason["code"]: reason["text"] for reason in today(home)["SIM-1"]["reasons"]}
    assert (reasons["low"], "very_high" in reasons) == (
        "severe low: 2.5 mmol/L, 8 Mar 2025 03:00",
        False,
    )


def test_visits_pins_and_predictions_are_as_they_were(home):
    loss, present = exported(home, "SIM-2")["pregnancies"]
    assert (loss["ending"], present["diagnosed_on"], present["pins"]) == (
        "loss",
        "2025-03-10",
        ["overt"],
    )
    assert present["predictions"][0]["inputs"]["fasting"] == {"value": 8.2, "unit": "mmol/L"}
    visits = exported(home, "SIM-3")["pregnancies"][0]["visits"]
    assert [(v["stage"], v["result"]) for v in visits] == [
        ("birth", None),
        ("postnatal-test", "normal"),
    ]
    clinic(home, "export", "SIM-9", status=2)


def test_the_same_exports_undo_no_correction(home, tmp_path):
    (tmp_path / "women.csv").write_text(
        "id,phone,treatment,treatment_since,ceiling,ceiling_until\n"
        "SIM-1,0111,insulin,2025-02-01,15,2025-04-10\n"
    )
    (tmp_path / "diary.csv").write_text(
        "id,time,glucose (mmol/L),slot\nSIM-1,2025-03-09,6.1,fasting\n"
    )
    (tmp_path / "tests.csv").write_text("id,date,fasting (mmol/L)\nSIM-3,2025-03-01,9.9\n")
    said = clinic(home, "import", tmp_path / "diary.csv", "--pregnancies", tmp_path / "women.csv")
    said += clinic(home, "import", tmp_path / "tests.csv", "--stage", "postnatal-test")
    assert ["0 changed" in said, "0 new readings" in said, "test: 0 new" in said] == [True] * 3
    assert said.count("Held back") == 4


def test_an_old_import_of_readings_can_be_undone_but_not_a_caseload(tmp_path):
    with format_1(tmp_path / "home") as home:
        assert "cannot be undone" in clinic(home, "undo", 1, status=2)
        clinic(home, "undo", 2)
        readings = exported(home, "SIM-1")["pregnancies"][0]["readings"]
        assert [reading["value"] for reading in readings] == [2.5, 12.5]


def test_an_upgrade_that_would_alter_a_record_changes_nothing(tmp_path):
    # No fold gives two open pregnancies, and only a damaged database could hold them.
    damage = (
        "DROP INDEX one_open_pregnancy; UPDATE clinic_pregnancy SET ended_on = NULL, ending = ''"
    )
    with format_1(tmp_path / "home") as home:
        with connected(home) as database:
            for statement in damage.split(";"):
                database.execute(statement)
        assert "would alter the record of SIM-2 (ending)" in clinic(home, "check", status=2)
        with connected(home) as database:
            applied = database.execute("SELECT name FROM django_migrations WHERE app = 'clinic'")
            assert applied.fetchall() == [("0001_initial",)]
            assert database.execute("SELECT count(*) FROM clinic_import").fetchone() == (10,)
