"""Readings that programs send: their own ids, corrections and requests by the thousand."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from gravida.api import clinic_record


def values(ward):
    return [reading.value for reading in ward.readings()]


def test_a_reading_sent_again_with_its_id_replaces_the_first(ward):
    ward.post({"value": 2.6, "external_id": "a"}, {"value": 5.0, "time": "2025-03-11T08:00"})
    ward.post({"value": 6.2, "external_id": "a", "time": "2025-03-10T07:00"})
    assert values(ward) == [6.2, 5.0]
    assert "its sender replaced" in ward.staff().get(ward.page()).text
    ward.undo()
    assert (values(ward), ward.group()) == ([2.6, 5.0], "urgent")


def test_a_reading_can_be_withdrawn_and_sent_again(ward):
    for sent, expected in [({}, [2.6]), ({"withdrawn": True}, []), ({}, [2.6])]:
        ward.post({"value": 2.6, "external_id": "a", **sent})
        assert values(ward) == expected


def test_two_values_for_one_moment_with_no_id_are_both_kept(ward):
    for value in (2.6, 6.2):
        ward.post({"value": value})
    assert (values(ward), ward.staff().get(ward.page()).text.count("conflict")) == ([6.2, 2.6], 2)


def test_it_takes_the_hours_after_the_meal(ward):
    ward.post({"value": 7.0, "slot": "after_breakfast", "hours_after_meal": 2})
    assert ward.entries()["007"].history.rows["high"].tolist() == [True]


@pytest.mark.parametrize("external_id", ["", "a"])
@pytest.mark.parametrize("slip", [{"value": "x1"}, {"value": 95}, {"value": 5, "time": "soon"}])
@pytest.mark.parametrize("others", [0, 1])
def test_an_unusable_row_is_a_problem_and_stops_no_other(ward, slip, others, external_id):
    ward.register()
    receipt = ward.post(*[{"value": 2.6}] * others, slip | {"external_id": external_id})
    (problem,) = receipt["problems"]
    assert (receipt["new"], problem["row"], problem["id"]) == (others, others + 1, "007")
    assert "unread_rows" in ward.reasons()


def test_requests_are_listed_apart_by_day(ward):
    ward.upload("id\n007\n", "caseload", "monday.csv")
    for minute in range(25):
        ward.post({"value": 5.0, "time": f"2025-03-11T07:{minute:02}"})
    client = ward.staff()
    page = client.get("/uploads/").text
    assert ("monday.csv" in page, "<td>25</td><td>25</td>" in page) == (True, True)
    assert client.get("/uploads/requests/?q=2025-03-11").text.count('href="/imports/') == 25
    listed = clinic_record.imports()
    assert ([own["name"] for own in listed["imports"]], listed["programs"][0]["requests"]) == (
        ["monday.csv"],
        25,
    )


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It reads SQLite's query plans")
def test_one_reading_scans_no_table_that_grows(ward):
    ward.post({"value": 5.0})
    with CaptureQueriesContext(connection) as queries:
        ward.post({"value": 5.5, "time": "2025-03-11T08:00"})
    reads = [q["sql"] for q in queries if q["sql"].startswith(("SELECT", "DELETE"))]
    plans = [
        row[-1] for sql in reads for row in connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}")
    ]
    assert {plan for plan in plans if plan.startswith("SCAN")} == {"SCAN clinic_clinic"}


def test_a_withdrawal_and_its_replacement_can_come_in_one_request(ward):
    ward.post({"value": 5.0, "external_id": "a\0"})
    receipt = ward.post(
        {"external_id": "a\0", "withdrawn": True}, {"value": 2.5, "external_id": "a\0"}
    )
    assert (values(ward), receipt["new"], receipt["taken_away"]) == ([2.5], 1, 1)


def test_a_withdrawn_reading_in_the_inbox_is_not_urgent(ward):
    ward.register()
    client = ward.staff()
    for sent in ({"value": 2.5}, {"withdrawn": True}):
        ward.post({"id": "7", "external_id": "a", **sent})
        assert ("Urgent, and on" in client.get("/").text) == ("value" in sent)
