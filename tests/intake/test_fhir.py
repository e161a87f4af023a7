"""FHIR files: whose each Observation is, what is a reading, and amendments within a bundle."""

import json
from datetime import datetime

import pytest
from bundles import (
    HBA1C,
    LABORATORY,
    NHS,
    TWO_HOUR,
    VENOUS,
    bundle,
    coded,
    mr,
    observation,
    patient,
    retraction,
    trace,
)

import gravida
from gravida import InputError

HER = patient("1002", NHS, mr("1777"))
UUID = "urn:uuid:7f3c1c2e-0000-4000-8000-000000000001"
OTHER = observation(5.0, who="Patient/other")


@pytest.fixture
def read(save):
    def read(*resources):
        path = save(json.dumps(bundle(*resources)), "hers.json")
        return gravida.read(path, timezone="Europe/London")

    return read


def pairs(records):
    return sorted(zip(records.readings["id"], records.readings["value"], strict=True))


@pytest.mark.parametrize(
    "resources",
    [
        [HER, observation(who="Patient/1002")],
        [observation(who="Patient/1002/_history/3"), HER],
        [HER, observation(who="https://ehr.example/fhir/Patient/1002")],
        [("https://ehr.example/Patient/1002", HER), observation(who="Patient/1002")],
        [(UUID, HER), observation(who=UUID)],
        [observation(who="#1002", contained=[HER])],
        [observation(who="Patient?identifier=urn:oid:1.2.3|1777")],
        [observation(who="Patient?identifier=https%3A%2F%2Fehr.example%2Fmrn%7C1777")],
        [HER, observation(who=f"Patient?identifier={NHS['system']}|{NHS['value']}")],
        [observation(who={"reference": "Patient/1002", "identifier": mr("1777")})],
        [observation(who={"identifier": {"value": "1777"}})],
        [HER, observation(who={"identifier": NHS})],
        [HER, bundle(bundle(observation(who="Patient/1002")))],
        [bundle(HER), bundle(observation(who="Patient/1002"))],
        [patient("p", mr("1") | {"use": "old"}, mr("1777")), observation(who="Patient/p")],
        [observation(who="Patient/1777")],
        [patient("1777"), observation(who="Patient/1777")],
    ],
)
def test_her_identifier_decides_whose_it_is(read, resources):
    records = read(*resources)
    assert (pairs(records), records.problems) == ([("1777", 2.6)], ())


def test_nested_bundles_may_each_have_a_patient_1(read):
    nested = [
        bundle(patient("1", mr(number)), observation(value, who="Patient/1"))
        for number, value in [("a", 2.6), ("b", 5.0)]
    ]
    assert pairs(read(*nested)) == [("a", 2.6), ("b", 5.0)]


@pytest.mark.parametrize(
    "resources",
    [
        [observation(who=UUID)],
        [observation(who="https://ehr.example/fhir/Patient/23")],
        [
            ("https://a.example/Patient/1002", HER),
            observation(who="https://b.example/Patient/1002"),
        ],
        [observation(who="Group/7")],
        [observation(who="Device?identifier=x|7")],
        [(UUID, {"resourceType": "Device", "identifier": [mr("7")]}), observation(who=UUID)],
        [observation(who={"identifier": NHS})],
        [observation(who=f"Patient?identifier={NHS['system']}|{NHS['value']}")],
        [observation(who={"display": "Ada Example"})],
        [patient("1002", NHS), observation(who="Patient/1002")],
        [patient("1002", mr("1"), mr("2")), observation(who="Patient/1002")],
        [HER, observation(who={"reference": "Patient/1002", "identifier": mr("1888")})],
        [observation(who=None)],
    ],
)
def test_a_subject_with_no_hospital_number_makes_no_woman(read, resources):
    records = read(*resources, OTHER)
    assert pairs(records) == [("other", 5.0)]
    assert [(own.id, own.may_hide_risk) for own in records.problems] == [(None, True)]


def test_a_file_is_named_after_her_only_if_it_is_plainly_one_womans(read):
    assert pairs(read(observation(who=None))) == [("hers", 2.6)]
    for resources in (
        [observation(who=UUID)],
        [observation(who="#p", contained=[patient("p")] * 1), observation(who="Group/1")],
    ):
        with pytest.raises(InputError, match="FHIR bundle"):
            read(*resources)


@pytest.mark.parametrize(
    ("resource", "kind"),
    [
        (observation(code="72516-8"), "meter"),
        (observation(code="2340-8", category=LABORATORY), "meter"),
        (observation(code="160188"), "meter"),
        (observation(code=VENOUS), "meter"),
        (observation(code="434911002"), "meter"),
        (observation(resourceType=None), "meter"),
        (observation(code="14771-0", category=[coded("vital-signs")]), "meter"),
        (observation(code="434910001"), "sensor"),
        (observation(code="105272-9", category=LABORATORY), "sensor"),
        (observation(None, "panel", component=[observation()]), "meter"),
        (
            {
                "resourceType": "DiagnosticReport",
                "subject": {"reference": "Patient/007"},
                "effectiveDateTime": "2025-03-11T07:00:00Z",
                "contained": [observation(who=None, time=None)],
            },
            "meter",
        ),
    ],
)
def test_these_are_readings(read, resource, kind):
    table = read(resource).readings
    assert table[["id", "value", "kind"]].to_numpy().tolist() == [["007", 2.6, kind]]


@pytest.mark.parametrize(
    ("resource", "is_problem"),
    [
        (observation(code=coded("25428-4", text="Glucose")), False),
        (observation(code={"text": "Urine glucose"}), False),
        (observation(code={"text": "Urea"}, category=LABORATORY), False),
        (observation(11.9, TWO_HOUR), True),
        (observation(50, HBA1C), True),
        (observation(14, VENOUS, category=LABORATORY), True),
    ],
)
def test_these_are_not(read, resource, is_problem):
    records = read(resource, OTHER)
    assert pairs(records) == [("other", 5.0)]
    problems = [(own.id, own.fault.code) for own in records.problems]
    assert problems == [("007", "laboratory_result")] * is_problem


def test_a_trace_has_its_origin_factor_period_and_marks(read):
    records = read(trace("30 E L 11 U", origin={"value": 2, "code": "mmol/L"}, factor=0.1))
    table = records.readings
    assert table["time"].tolist() == [datetime(2025, 3, 11, 2, m) for m in (0, 10, 15, 20)]
    assert table["value"].dropna().tolist() == [5.0, 3.1]
    assert table["censored"].dropna().tolist() == ["low", "high"]
    assert [own.fault.code for own in records.problems] == ["device_error_code"]


@pytest.mark.parametrize(
    ("resources", "left"),
    [
        ([observation(id="a"), observation(6.2, id="a", status="corrected")], [6.2]),
        ([observation(6.2, id="a", status="amended"), observation(id="a")], [6.2]),
        ([observation(id="a"), retraction("a")], []),
        ([observation(id="a"), observation(id="a", status="cancelled")], []),
        ([observation(id="a"), observation(id="a", status="corrected", who="Patient/other")], []),
        ([observation(id="1"), observation(6.2, id="1")], [2.6, 6.2]),
        ([observation(id="a"), observation(62, id="a", status="corrected")], [2.6]),
        ([observation(id="a"), observation(6.2, id="a", status="corrected", who=None)], [2.6]),
        (
            [observation(id="1"), observation(6.2, id="1", time="2025-03-10"), retraction("1")],
            [2.6, 6.2],
        ),
        (
            [
                observation(value, id="a", status="corrected", meta={"versionId": version})
                for value, version in [(2.6, "3"), (6.2, "2")]
            ],
            [2.6],
        ),
    ],
)
def test_only_a_status_takes_a_reading_away(read, resources, left):
    records = read(*resources, OTHER, observation(5.5, who="Patient/other", time="2025-03-09"))
    assert [value for id_, value in pairs(records) if id_ == "007"] == left


def test_a_files_ketones_are_her_remarks(read):
    records = read(observation(5.0), observation(3.2, "53061-8"))
    assert [(id_, str(remark.value)) for id_, remark in records.remarks] == [("007", "3.2 mmol/L")]
