"""Each set of criteria at its limits, in both units, and with values missing."""

import pandas as pd
import pytest

import gravida
from gravida import InputError
from gravida.clinical.diagnosis import CRITERIA

HOURS = ("fasting", "one_hour", "two_hour", "three_hour")
NORMAL = {"mmol/L": (4.0, 6.0, 5.0, 5.0), "mg/dL": (72, 108, 90, 90)}
# Values needed, then the limits in mmol/L and in mg/dL.
LIMITS = {
    "nice": (1, (5.6, None, 7.8, None), (101, None, 140, None)),
    "iadpsg": (1, (5.1, 10.0, 8.5, None), (92, 180, 153, None)),
    "who": (1, (5.1, 10.0, 8.5, None), (92, 180, 153, None)),
    "carpenter-coustan": (2, (5.3, 10.0, 8.6, 7.8), (95, 180, 155, 140)),
    "nddg": (2, (5.8, 10.6, 9.2, 8.0), (105, 190, 165, 145)),
    "dipsi": (1, (None, None, 7.8, None), (None, None, 140, None)),
    "adips": (1, (5.3, 10.6, 9.0, None), (95, 191, 162, None)),
    "diabetes-canada": (1, (5.3, 10.6, 9.0, None), (95, 191, 162, None)),
}


def result(criteria, unit="mmol/L", **values):
    units = {"hba1c": "mmol/mol", "weeks_after_birth": "weeks"}
    row = {f"{name} ({units.get(name, unit)})": [value] for name, value in values.items()}
    return gravida.diagnose(pd.DataFrame({"id": "a", **row}), criteria=criteria).results[0].result


@pytest.mark.parametrize("unit", NORMAL)
@pytest.mark.parametrize("criteria", LIMITS)
def test_at_each_limit_and_just_under_it(criteria, unit):
    needed, *both = LIMITS[criteria]
    limits = {h: x for h, x in zip(HOURS, both[unit == "mg/dL"], strict=True) if x}
    for hour, limit in limits.items():
        values = dict(zip(HOURS, NORMAL[unit], strict=True))
        values |= [(h, x) for h, x in limits.items() if h != hour][: needed - 1]
        under = round(limit - (1 if unit == "mg/dL" else 0.1), 1)
        assert result(criteria, unit, **values | {hour: limit}) == "gdm"
        assert result(criteria, unit, **values | {hour: under}) == "normal"


@pytest.mark.parametrize(
    ("criteria", "values", "expected"),
    [
        ("nice", {"fasting": 7.0, "two_hour": 6}, "overt"),
        ("nice", {"fasting": 6.9, "two_hour": 11.0}, "gdm"),
        ("nice", {"fasting": 4, "two_hour": 11.1}, "overt"),
        ("nice", {"fasting": 4, "two_hour": 6, "hba1c": 48}, "overt"),
        ("nice", {"fasting": 4, "two_hour": 6, "hba1c": "6.5%"}, "overt"),
        ("nice", {"fasting": 4, "two_hour": 6, "hba1c": None}, "normal"),
        ("nice", {"fasting": 4, "two_hour": 6, "hba1c": 6.8}, "incomplete"),
        ("nice", {"fasting": 4, "two_hour": None}, "incomplete"),
        ("nice", {"fasting": 4, "two_hour": "vomited"}, "incomplete"),
        ("nice", {"fasting": 4, "two_hour": 0}, "incomplete"),
        ("nice", {"fasting": 5.6}, "gdm"),
        ("nice", {"fasting": ">33", "two_hour": 6}, "overt"),
        ("nice", {"fasting": 5.8, "two_hour": "> 41,6"}, "overt"),
        ("nice", {"fasting": 4, "two_hour": "≥7.8"}, "gdm"),
        ("nice", {"fasting": 4, "two_hour": ">7.7"}, "incomplete"),
        ("nice", {"fasting": 4, "two_hour": ">100 mg/dL"}, "incomplete"),
        ("nice", {"fasting": 4, "two_hour": ">48 mmol/mol"}, "incomplete"),
        ("nice", {"fasting": 4, "two_hour": "<12"}, "incomplete"),
        ("nice-postnatal", {"fasting": 5, "hba1c": ">14%"}, "diabetes"),
        ("iadpsg", {"fasting": 4, "two_hour": 6}, "incomplete"),
        ("dipsi", {"two_hour": 6}, "normal"),
        (
            "carpenter-coustan",
            {"fasting": 4, "one_hour": 9, "two_hour": 11.5, "three_hour": 6},
            "normal",
        ),
        ("carpenter-coustan", {"fasting": 4, "one_hour": 9, "two_hour": 8}, "normal"),
        ("carpenter-coustan", {"fasting": 4, "one_hour": 10, "two_hour": 8}, "incomplete"),
        ("carpenter-coustan", {"fasting": 4, "one_hour": 9}, "incomplete"),
        ("medication-paper", {"fasting": 5.3, "challenge": 10}, "gdm"),
        ("medication-paper", {"fasting": 5.3, "challenge": 9.9}, "incomplete"),
        ("nice-postnatal", {"fasting": 5.9}, "normal"),
        ("nice-postnatal", {"fasting": 6.0}, "prediabetes"),
        ("nice-postnatal", {"fasting": 7.0}, "diabetes"),
        ("nice-postnatal", {"hba1c": 38, "weeks_after_birth": 14}, "normal"),
        ("nice-postnatal", {"hba1c": 38, "weeks_after_birth": 13}, "incomplete"),
        ("nice-postnatal", {"hba1c": 39, "weeks_after_birth": 6}, "prediabetes"),
        ("ada-postnatal", {"fasting": 5.5, "two_hour": 7.7, "hba1c": "5.6%"}, "normal"),
        ("ada-postnatal", {"fasting": "100 mg/dL"}, "prediabetes"),
        ("ada-postnatal", {"fasting": 5.5}, "incomplete"),
        ("ada-postnatal", {"hba1c": "5.7%"}, "prediabetes"),
        ("who-postnatal", {"fasting": 6.0, "two_hour": 7.7, "hba1c": 47}, "normal"),
        ("who-postnatal", {"fasting": 6.1}, "prediabetes"),
        ("who-postnatal", {"two_hour": 11.1}, "diabetes"),
        ("postpartum-paper", {"hba1c": 39}, "normal"),
        ("postpartum-paper", {"hba1c": 40}, "prediabetes"),
        ("postpartum-paper", {"fasting": 5.6}, "prediabetes"),
    ],
)
def test_overt_incomplete_and_postnatal(criteria, values, expected):
    assert result(criteria, **values) == expected


def test_a_value_is_compared_in_the_unit_reported():
    # 126 mg/dL is 6.99 mmol/L.
    assert result("nice", "mg/dL", fasting=126, two_hour=100) == "overt"


def test_antenatal_and_postnatal_columns_are_not_mixed_up():
    table = pd.DataFrame(
        {"Fasting": [5.8], "HbA1c": 50, "Postnatal fasting": 4.5, "2h (postnatal)": 5.0}
    )
    assert gravida.diagnose(table, criteria="postpartum-paper").results[0].result == "normal"
    assert (
        gravida.diagnose(table.iloc[:, 1:].assign(HbA1c=30, fasting=4), criteria="nice")
        .results[0]
        .result
        == "incomplete"
    )


@pytest.mark.parametrize("cell", [60, ">130"])
@pytest.mark.parametrize(
    "header", ["Lab A1c result", "HbA1c at 28 weeks", "HbA1c at time of booking", "Booking HbA1c"]
)
def test_a_column_that_holds_a_result_is_not_passed_over(header, cell):
    table = pd.DataFrame({"fasting": [4.0], "two_hour": 5.0, header: cell})
    assert gravida.diagnose(table, criteria="nice").results[0].result == "overt"


def test_the_command(command, save):
    path = save(
        "Ward 4\n\nMRN;Fasting (mmol/l);2 hr (75 g)\n007;5,6;6,0\n008;4,1;\nPrinted by ward 4\n"
    )
    found = command("diagnose", path, "--criteria", "NICE", "--format", "json").json
    assert [(row["id"], row["result"]) for row in found["results"]] == [
        ("007", "gdm"),
        ("008", "incomplete"),
    ]
    assert [problem["row"] for problem in found["problems"]] == [6]
    assert command("diagnose", path).status == 2


@pytest.mark.parametrize("name", CRITERIA.names())
def test_printed_criteria_can_be_used_as_ones_own(name, command, save):
    own = save(command("diagnose", "--criteria", name).out, "ours.toml")
    assert result(own, fasting=7.0, two_hour=5) in ("overt", "diabetes")


def test_a_limit_changed_in_one_unit_alone_is_refused(save):
    with pytest.raises(InputError, match="differ between units"):
        result(save(CRITERIA.text("nice").replace("5.6", "5.1"), "ours.toml"), fasting=5)


@pytest.mark.parametrize(
    ("criteria", "text"),
    [
        ("nice-postnatal", "Postnatal fasting,Postnatal HbA1c result\n5.0,60"),
        ("nice-postnatal", "Fasting glucose at 6 weeks,hba1c\n8,30"),
        ("nice-postnatal", "FBS postpartum 6wk,2h,hba1c\n8,6,30"),
        ("nice", "fasting,2h,Week 28 HbA1c\n5.0,6,60"),
        ("nice", "fasting,2h,Fasting repeat\n5.0,6,6.2"),
        ("nice", "fasting,2h,2h.1\n5.0,6,9"),
        ("nice-postnatal", "Postnatal fasting,HbA1c at 13 weeks\n5.0,55"),
    ],
)
def test_no_header_of_a_result_is_passed_over(criteria, text, save):
    with pytest.raises(InputError, match="may be the"):
        gravida.diagnose(save(text), criteria=criteria)


@pytest.mark.parametrize(
    "text",
    [
        "hba1c,weeks_after_birth\n33,\n33,20",
        "id,HbA1c (6 weeks)\na,33",
        "hba1c,Weeks since delivery\n33,6",
        "hba1c,Days after birth\n33,42",
    ],
)
def test_an_hba1c_that_may_be_early_does_not_clear_her(text, save):
    assert gravida.diagnose(save(text), criteria="nice-postnatal").results[0].result == "incomplete"


@pytest.mark.parametrize(
    "header",
    [
        "Fasting insulin",
        "Time of fasting sample",
        "HbA1c date",
        "Fasting hours",
        "2h sample ID",
        "2h collected",
    ],
)
def test_what_is_plainly_no_result_is_only_noted(header, save):
    found = gravida.diagnose(save(f"fasting,2h,{header}\n5.0,6,9"), criteria="nice")
    assert (found.results[0].result, header in " ".join(found.notes)) == ("normal", True)


def test_a_diagnosis_says_what_could_not_be_read_beside_it(save):
    (found,) = gravida.diagnose(save("fasting,2h\n5.8,lost"), criteria="nice").results
    assert (found.result, "'lost'" in found.reasons[-1]) == ("gdm", True)


def test_a_result_past_the_laboratorys_range_is_in_its_columns_unit(save):
    def found(*rows):
        return gravida.diagnose(save("\n".join(["fasting,2h", *rows])), criteria="nice").results

    assert found("4.5,>25")[0].reasons == ("2-hour glucose 25 mmol/L or more (limit 11.1)",)
    in_mg_dl = found("80,110", "80,>25", "80,>500")
    assert [one.result for one in in_mg_dl] == ["normal", "incomplete", "overt"]


def test_naming_the_column_settles_a_repeat(save):
    path, chosen = save("fasting,2h,Fasting repeat\n5.0,6,6.2"), {"fasting": "Fasting repeat"}
    assert gravida.diagnose(path, criteria="nice", columns=chosen).results[0].result == "gdm"


@pytest.mark.parametrize(("unit", "limit", "under"), [("mmol/L", 11.1, 11.0), ("mg/dL", 200, 199)])
def test_in_canada_a_high_challenge_is_gdm_by_itself(unit, limit, under):
    results = [result("diabetes-canada", unit, challenge=value) for value in (limit, under)]
    assert results == ["gdm", "incomplete"]
    whole = dict(zip(HOURS[:3], NORMAL[unit], strict=False))
    assert result("diabetes-canada", unit, **whole) == "normal"


def test_a_value_that_the_criteria_ignore_is_not_a_bare_normal(save):
    table = save("fasting (mmol/L),2h (mmol/L)\n5.0,10.9\n5.0,7.8\n5.0,7.7")
    results = gravida.diagnose(table, criteria="nice-postnatal").results
    assert [own.is_raised for own in results] == [True, True, False]
    assert results[0].reasons[0].startswith("2-hour glucose 10.9 mmol/L (limit 7.8) is raised")
