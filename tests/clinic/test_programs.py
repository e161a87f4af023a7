"""Readings that programs send: their own ids, corrections and requests by the thousand."""

import re
from datetime import datetime, timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from pages import form_on

from gravida.api import clinic_record
from gravida.clinic.models import Clinic
from gravida.clinic.worklist import cache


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


def test_only_what_is_new_is_counted_as_new(ward):
    ward.post({"value": 5.0, "time": "2025-03-10T07:00"})
    for hour in (7, 8):
        sent = {"value": 5.5, "time": f"2025-03-11T0{hour}:00", "external_id": str(hour)}
        assert ward.post(sent)["new"] == 1


LOW = {"id": "008", "time": "2025-03-11T07:00", "value": 2.6, "unit": "mmol/L"}
HERS = LOW | {"id": "007"}


def post(ward, body, route="/api/readings", content_type="application/json"):
    ward.sign_in_a_program()
    return ward.program.post(route, body, content_type)


@pytest.mark.parametrize(
    ("row", "code", "whose"),
    [
        (None, "row_not_an_object", None),
        ([LOW], "row_not_an_object", None),
        (LOW | {"id": None}, "key_missing", None),
        (LOW | {"id": " "}, "reading_without_id", None),
        (LOW | {"id": True}, "key_unusable", None),
        (LOW | {"id": "1.2E+9"}, "bad_hospital_number", None),
        (LOW | {"id": "x" * 65}, "bad_hospital_number", None),
        (LOW | {"id": "\ufdfa" * 10}, "bad_hospital_number", None),
        (LOW | {"id": 1777}, "key_unusable", None),
        (HERS | {"value": None}, "key_missing", "007"),
        (HERS | {"value": True}, "reading_unreadable", "007"),
        (HERS | {"value": float("nan")}, "reading_unreadable", "007"),
        (HERS | {"value": {"a": 1}}, "reading_unreadable", "007"),
        (HERS | {"value": "\ud800"}, "reading_unreadable", "007"),
        (HERS | {"value": "95 mmol/L"}, "reading_fits_other_unit", "007"),
        (HERS | {"value": "5,1 (tired)", "unit": "mg/dL"}, "reading_fits_other_unit", "007"),
        (HERS | {"unit": "g/L"}, "key_unusable", "007"),
        (HERS | {"kind": "guess"}, "key_unusable", "007"),
        (HERS | {"hours_after_meal": True}, "key_unusable", "007"),
        (HERS | {"external_id": "x" * 201}, "key_unusable", "007"),
        (HERS | {"withdrawn": True}, "withdrawal_without_id", "007"),
        (HERS | {"time": 5}, "key_unusable", "007"),
        (HERS | {"time": "0001-01-01T00:00:00"}, "sent_bad_time", "007"),
        (HERS | {"time": "9999-12-31T23:59:59-12:00"}, "sent_bad_time", "007"),
        (HERS | {"time": "2025-03-11T09:30"}, "sent_in_future", "007"),
        (HERS | {"time": "2025-03-12"}, "sent_in_future", "007"),
    ],
)
def test_no_kind_of_bad_row_drops_another_womans_low(ward, row, code, whose):
    (problem,) = post(ward, {"readings": [row, LOW]}).json()["problems"]
    assert (problem["row"], problem["code"], problem["id"]) == (1, code, whose)
    assert not re.search("--|file|frame", problem["message"])
    made = cache.current(Clinic.objects.get()).worklist
    assert ward.group("008") == "urgent"
    assert "unread_rows" in ward.reasons(whose) if whose else made.warnings[0].details == (1,)


def test_a_look_alike_id_waits_and_a_null_option_is_no_fault(ward):
    ward.register()
    receipt = ward.post({"id": "7", "value": 5}, LOW | {"slot": None, "kind": None})
    assert (receipt["waiting"], receipt["problems"], ward.group("008")) == (1, [], "urgent")


@pytest.mark.parametrize(
    ("now", "time"),
    [
        (datetime(2025, 3, 11, 9), "2025-03-11T09:04"),
        (datetime(2025, 3, 11, 23, 58), "2025-03-12T00:03Z"),
        # Clocks go forward at 01:00, and back at 02:00.
        (datetime(2025, 3, 30, 0, 58), "2025-03-30T01:02Z"),
        (datetime(2025, 10, 26, 1, 5, fold=1), "2025-10-26T01:55+01:00"),
        (datetime(2025, 10, 26, 1, 5), "2025-10-26T01:55"),
    ],
)
def test_a_low_a_little_ahead_counts_at_once_and_a_review_covers_it(ward, now, time):
    ward.now = now
    assert ward.post({"value": 2.6, "time": time})["problems"] == []
    assert ward.group() == "urgent"
    client = ward.staff()
    assert "2.6" in client.get(ward.page()).text
    ward.now += timedelta(minutes=1)
    form_on(client, ward.page(), "contact")(outcome="conversation")
    ward.now += timedelta(hours=2)
    Clinic.objects.update(epoch="afresh")
    assert ward.group() != "urgent"


def test_a_low_from_before_clocks_went_back_stays_on_the_list(ward):
    ward.now = datetime(2025, 10, 26, 1, 56)
    ward.post({"value": 2.6, "time": "2025-10-26T01:55+01:00"})
    ward.now = datetime(2025, 10, 26, 1, 5, fold=1)
    assert ward.group() == "urgent"


@pytest.mark.parametrize(("route", "not_json"), [("/api/readings", 400), ("/api/fhir", 422)])
@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", None),
        (b"", None),
        (b'{"a": "\xff"}', None),
        (b"[" * 100_000, None),
        (b"9" * 5_000, None),
        (b"null", 422),
        (b'{"readings": []}', 422),
        (b'{"readings": {}, "resourceType": []}', 422),
        (b'{"resourceType": "Bundle", "entry": [{"resource": ' * 40 + b"1" + b"}]}" * 40, 422),
        (b" " * 20_000_001, 413),
    ],
    ids=lambda own: str(own)[:20],
)
def test_a_bad_body_is_refused_in_json(ward, route, not_json, body, status):
    answer = post(ward, body, route)
    assert answer.status_code == (status or not_json)
    assert not re.search("--|file|frame", answer.json()["detail"])


def test_every_other_error_is_json_too(ward):
    ward.sign_in_a_program()
    answers = [
        Client().post("/api/readings"),
        Client().get("/api/openapi.json"),
        ward.program.get("/api/worklist"),
        ward.program.get("/api/nothing"),
        ward.program.get("/api/"),
        ward.program.post("/api/readings", {"a": "form"}),
        ward.program.get("/api/readings"),
    ]
    assert [answer.status_code for answer in answers] == [401, 401, 403, 404, 404, 400, 405]
    assert all(answer.json()["detail"] for answer in answers)
    assert answers[-1]["Allow"] == "POST"


def test_a_low_a_little_ahead_is_urgent_in_the_inbox_too(ward):
    ward.register()
    ward.post({"id": "7", "value": 2.5, "time": "2025-03-11T09:04"})
    assert "Urgent, and on" in ward.staff().get("/").text


def test_a_retry_does_not_displace_the_reading_that_replaced_it(ward):
    for value in (5.2, 2.5, 5.2):
        ward.post({"value": value, "external_id": "a"})
    assert (sorted(values(ward)), ward.group()) == ([2.5, 5.2], "urgent")
    ward.post({"value": 6.0, "external_id": "a"})
    assert values(ward) == [6.0]


@pytest.mark.parametrize("reading", [{"value": 6.0}, {}])
def test_a_row_may_have_ketones_and_a_note(ward, reading):
    receipt = ward.post({"ketones": 3.5, "note": "baby moving less", "mood": "low", **reading})
    assert (receipt["problems"], receipt["unknown_keys"]) == ([], ["mood"])
    assert (ward.group(), "new_note" in ward.reasons()) == ("urgent", True)
    assert "baby moving less" in ward.staff().get(ward.page()).text


def test_a_bad_note_loses_no_low_and_a_bad_value_no_ketones(ward):
    ward.post({"value": 2.5, "note": {"a": 1}}, {"value": True, "ketones": "+++"})
    assert {"low", "ketones", "unread_rows"} <= ward.reasons().keys()


def test_an_id_that_is_a_number_adds_no_woman_but_shows_on_her_row(ward):
    assert ward.post({"id": 4025, "value": 2.5})["women_added"] == []
    ward.post({"id": "4025", "value": 5.0})
    ward.post({"id": 4025, "value": 2.5})
    assert "unread_rows" in ward.reasons("4025")
