"""The published scores, by hand, and a user's own."""

import math

import pandas as pd
import pytest

import gravida
from gravida import InputError

LOWEST = {
    "nice-risk-factors": "bmi=30,previous_large_baby=no,previous_gdm=N,"
    "first_degree_relative=0,ethnicity=White British",
    "barnes": "age=30,family_history=no,bmi=29.9,previous_gdm=no,gestation_at_diagnosis=24,"
    "fasting=5.2,hba1c=36",
    "koehler": "bmi=28,insulin=no,family_history=no,breastfed=no",
    "findrisc": "age=44.9,bmi=24.9,waist=79.9,active_daily=yes,fruit_or_vegetables_daily=yes,"
    "blood_pressure_drugs=no,ever_high_glucose=no,relative_with_diabetes=none",
    "postpartum": "fasting=5,hba1c=35",
}


def scored(name, changes=""):
    pairs = f"{LOWEST[name]},{changes}".strip(",").split(",")
    return gravida.score(name, pd.DataFrame([dict(pair.split("=") for pair in pairs)])).scores[0]


@pytest.mark.parametrize(
    ("name", "changes", "points", "risk", "band"),
    [
        ("nice-risk-factors", "", 0, None, "no risk factor"),
        ("nice-risk-factors", "bmi=30.1", 1, None, "offer a test"),
        ("nice-risk-factors", "ethnicity=south asian,previous_gdm=TRUE", 2, None, "offer a test"),
        (
            "nice-risk-factors",
            "previous_large_baby=y,first_degree_relative=1",
            2,
            None,
            "offer a test",
        ),
        ("barnes", "", 0, None, "low"),
        ("barnes", "fasting=94 mg/dL,hba1c=5.4%", 0, None, "low"),
        ("barnes", "fasting=95 mg/dL,hba1c=5.5%", 2, None, "intermediate"),
        ("barnes", "fasting=5.27,gestation_at_diagnosis=23+6", 1, None, "low"),
        (
            "barnes",
            "age=31,family_history=yes,bmi=30,previous_gdm=yes,fasting=5.3,hba1c=37",
            6,
            None,
            "high",
        ),
        ("koehler", "", 140, 0.11, "low"),
        ("koehler", "bmi=26.2,family_history=yes,breastfed=yes", 140, 0.11, "low"),
        ("koehler", "bmi=28.1", 140.5, 0.29, "medium"),
        ("koehler", "bmi=30,insulin=yes,breastfed=yes", 247, 0.64, "high"),
        ("koehler", "bmi=25,insulin=yes,family_history=yes", 301, 0.80, "very high"),
        ("findrisc", "", 0, 0.01, "low"),
        ("findrisc", "age=45,bmi=25,waist=80", 6, 0.01, "low"),
        ("findrisc", "age=55,bmi=30,waist=88", 7, 0.04, "slightly raised"),
        (
            "findrisc",
            "age=65,bmi=30.1,waist=35 in,fruit_or_vegetables_daily=no",
            12,
            0.17,
            "moderate",
        ),
        (
            "findrisc",
            "active_daily=no,blood_pressure_drugs=yes,relative_with_diabetes=aunt",
            7,
            0.04,
            "slightly raised",
        ),
        (
            "findrisc",
            "age=55,bmi=31,waist=90,ever_high_glucose=yes,relative_with_diabetes=mother",
            20,
            0.33,
            "high",
        ),
        (
            "findrisc",
            "age=65,bmi=31,waist=90,ever_high_glucose=yes,relative_with_diabetes=mother",
            21,
            0.50,
            "very high",
        ),
        ("findrisc", "previous_gdm=yes", 5, 0.01, "low"),
    ],
)
def test_point_scores(name, changes, points, risk, band):
    found = scored(name, changes)
    assert (found.points, found.risk, found.band, found.unscored) == (points, risk, band, None)
    assert sum(driver.contribution for driver in found.drivers) == pytest.approx(points)


def test_the_postpartum_equation_in_either_unit():
    # -7.77 + 0.5816 x 5.5 + 0.0996 x 42 = -0.388
    for changes in ("fasting=5.5,hba1c=42", "fasting=99.088 mg/dL,hba1c=5.99416%"):
        found = scored("postpartum", changes)
        assert (found.risk, found.band) == (pytest.approx(1 / (1 + math.exp(0.388))), "very high")
        assert [driver.input for driver in found.drivers] == ["hba1c", "fasting"]


@pytest.mark.parametrize("name", LOWEST)
def test_any_missing_input_gives_no_score(name):
    for pair in LOWEST[name].split(","):
        found = scored(name, pair.split("=")[0] + "=")
        assert (found.risk, found.points, found.band) == (None, None, None)
        assert "is missing" in found.unscored


def test_what_is_known_can_raise_her_though_she_has_no_score():
    found = scored("nice-risk-factors", "bmi=,previous_gdm=yes")
    assert (found.points, found.band) == (None, "offer a test")
    found = scored("findrisc", "waist=,age=50,previous_gdm=yes")
    assert (found.band, found.unscored.endswith("'slightly raised' or higher")) == (None, True)


@pytest.mark.parametrize(
    ("name", "changes", "why"),
    [
        ("findrisc", "relative_with_diabetes=yes", "is not one of"),
        ("nice-risk-factors", "ethnicity=Mixed", "is not one of"),
        ("postpartum", "fasting=>7", "not one plain number"),
        ("postpartum", "hba1c=6.1 mmol/L", "is not its unit"),
        ("koehler", "bmi=2.8", "outside 12-90"),
    ],
)
def test_a_doubtful_value_gives_no_score(name, changes, why):
    assert why in scored(name, changes).unscored


def test_a_value_in_the_other_unit_is_a_problem_that_says_so(command, save):
    path = save("id,fasting (mmol/L),hba1c (mmol/mol)\na,5.5,6.0\nb,99,42\n=1+1,5.5,42\n")
    found = command("score", "postpartum", path, "--format", "json").json
    assert [row["risk"] is None for row in found["scores"]] == [True, True, False]
    assert [(p["row"], p["message"].split("may be in ")[1]) for p in found["problems"]] == [
        (2, "%. Correct it."),
        (3, "mg/dL. Correct it."),
    ]
    assert "iScience" in found["scores"][2]["source"]
    assert "\n'=1+1," in command("score", "postpartum", path, "--format", "csv").out


@pytest.mark.parametrize(
    ("header", "cells", "reader"),
    [
        ("FPG;HbA1c", "5,5;42", {}),
        ("fasting_mmol_l,hba1c_mmol_mol", "5.5,42", {}),
        ("Fasting glucose [mg/dl],A1C %", "99.088,5.99416", {}),
        ("fasting,unit,hba1c,hba1c units", "99.088,mg/dl,5.99416,%", {}),
        ("Sugar 0,Lab", "5.5,42", {"columns": {"fasting": "sugar 0", "hba1c": "lab"}}),
    ],
)
def test_headers_as_people_write_them(header, cells, reader, save):
    (found,) = gravida.score("postpartum", save(f"{header}\n{cells}\n"), **reader).scores
    assert found.risk == pytest.approx(1 / (1 + math.exp(0.388)))


def test_a_unit_in_doubt_is_refused_and_unit_settles_it():
    table = pd.DataFrame({"fasting": 5.0, "hba1c": [6.0, 42, 999]})
    with pytest.raises(InputError, match="set --unit"):
        gravida.score("postpartum", table)
    found = gravida.score("postpartum", table, unit="%", missing="999")
    assert [bool(score.unscored) for score in found.scores] == [False, True, True]
    assert len(found.problems) == 1


def test_a_column_of_inches_headed_cm_scores_nobody():
    rows = pd.DataFrame([dict(p.split("=") for p in LOWEST["findrisc"].split(","))] * 3)
    rows = rows.drop(columns="waist").assign(**{"waist (cm)": [32, 36, 56]})
    assert all(score.unscored for score in gravida.score("findrisc", rows).scores)


def test_results_line_up_with_the_frame():
    table = pd.DataFrame({"fasting": [5.5, None, 5.0], "hba1c": [42, None, 30]}, index=[7, 8, 9])
    table["risk"] = gravida.score("postpartum", table).to_frame()["risk"]
    assert table["risk"].round(2).fillna(-1).tolist() == [0.40, -1, 0.13]


def test_refusals(command, save):
    path = save("id,fasting,hba1c\na,5,35\n")
    assert "validation alone" in command("score", "postpartum-printed", path).err
    assert "no column for age" in command("score", "barnes", path).err
    assert "barnes, findrisc" in command("score", "barns", path).err


def test_alone_it_lists_the_scores_and_their_columns(command):
    listing = command("score").out
    assert all(name in listing for name in [*LOWEST, "gestation_at_diagnosis", "mmol/mol"])


OWN = """
title = "Ours"
predicts = "GDM"
source = "a made-up equation"
kind = "logistic"
intercept = -2
terms = [
  { input = "bmi", log = true, centre = 3, weight = 2 },
  { input = "age", centre = 30, power = 2, weight = 0.01 },
  { input = "smoking", one_of = ["current"], times = { input = "papp_a" }, weight = 0.5 },
]
inputs.papp_a.range = [0, 10]
inputs.smoking.choices = { never = ["no"], current = ["yes"] }
"""
WOMAN = pd.DataFrame({"BMI": [30], "Age": 35, "Smoking": "Yes", "PAPP-A": 0.4})


def test_an_equation_of_ones_own(save):
    (found,) = gravida.score(save(OWN, "ours.toml"), WOMAN).scores
    log_odds = -2 + 2 * (math.log(30) - 3) + 0.25 + 0.2
    assert found.risk == pytest.approx(1 / (1 + math.exp(-log_odds)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("intercept = -2", "", "needs its intercept"),
        ("weight = 2", "wieght = 2", "terms.1.wieght: is not a setting"),
        ('"bmi"', '"bmj"', "not a known input"),
        ('["current"]', '["now"]', "one_of from: never, current"),
        ("log = true, centre = 3", "above = 300", "another unit"),
        ("range = [0, 10]", 'ranges = { "mmol/L" = [0, 9], "mg/dL" = [10, 400] }', "set quantity"),
        ("intercept = -2", "intercept = nan", "finite"),
        (
            "intercept = -2",
            'intercept = -2\nbands = [{name = "a"}, {name = "b"}]',
            "must start above",
        ),
    ],
)
def test_a_slip_in_ones_own_is_named(old, new, message, save):
    with pytest.raises(InputError, match=message):
        gravida.score(save(OWN.replace(old, new), "ours.toml"), WOMAN)


@pytest.mark.parametrize(
    ("cell", "points"), [("1.0", 5), ("Yes (2019)", None), ("2", None), ("", 0)]
)
def test_earlier_gdm_is_never_overlooked(cell, points):
    assert scored("findrisc", f"previous_gdm={cell}").points == points


def test_ones_and_twos_are_not_taken_for_yes_and_no():
    table = pd.DataFrame({"bmi": 32, "insulin": "no", "family history": "no", "breastfed": [1, 2]})
    assert all(score.unscored for score in gravida.score("koehler", table).scores)


def test_ethnicity_answers_where_the_clinic_has_not():
    assert scored("nice-risk-factors", "ethnicity=Indian,high_prevalence_ethnicity=").points == 1
    assert scored("nice-risk-factors", "ethnicity=Mixed,high_prevalence_ethnicity=yes").points == 1


@pytest.mark.parametrize(
    "results",
    [
        {"HbA1c (2024)": 40, "HbA1c (2025)": 70},
        {"HbA1c (mmol/mol)": 70, "HbA1c (%)": 8.6},
        {"Postnatal HbA1c": 70},
        {"HbA1c (mmol/mol)": ">130"},
        {"Latest HbA1c (mmol/mol)": 60},
        {"2h glucose (mmol/L)": 15},
    ],
)
def test_any_result_in_the_range_of_diabetes_withholds_her_risk(results):
    her = gravida.simulate("type2", size=20)[:1].filter(regex="^(?!.*(?:fasting|hba1c))")
    assert gravida.score("findrisc", her).scores[0].risk is not None
    assert (
        "range of diabetes" in gravida.score("findrisc", her.assign(**results)).scores[0].unscored
    )


@pytest.mark.parametrize("cell", [">40", "60 or so", "7.6"])
def test_a_result_that_cannot_be_read_withholds_her_risk(cell):
    her = gravida.simulate("type2", size=20)[:1].filter(regex="^(?!.*(?:fasting|hba1c))")
    (found,) = gravida.score("findrisc", her.assign(**{"HbA1c (mmol/mol)": cell})).scores
    assert (found.risk, "diabetes is not ruled out" in found.unscored) == (None, True)


@pytest.mark.parametrize(
    ("cells", "points"),
    [(["N", "F"], [None, None]), ([0, 1], [None, None]), (["N", "Y"], [0, 1]), (["no"], [0])],
)
def test_an_ethnic_code_is_not_a_no(cells, points):
    others = dict.fromkeys(["previous_large_baby", "previous_gdm", "first_degree_relative"], "N")
    table = pd.DataFrame({"Ethnic group": cells, "bmi": 25, **others})
    assert [s.points for s in gravida.score("nice-risk-factors", table).scores] == points


@pytest.mark.parametrize(
    ("legend", "yes", "no"),
    [
        ("(No=1, Yes=0)", 0, 1),
        ("(0=yes 1=no)", 0, 1),
        ("[1 = Yes; 2 = No]", 1, 2),
        ("(1: no, 2: yes)", 2, 1),
        ("(0=no, 1=yes)", 1, 0),
        ("(0-yes, 1-no)", 0, 1),
        ("(yes:0, no:1)", 0, 1),
        ("(Yes: 1 No: 2)", 1, 2),
    ],
)
def test_a_header_that_explains_its_codes_is_heeded(legend, yes, no):
    others = dict.fromkeys(["previous_large_baby", "first_degree_relative"], "no")
    table = pd.DataFrame(
        {f"previous_gdm {legend}": [yes, no], "bmi": 25, "ethnicity": "White", **others}
    )
    assert [s.points for s in gravida.score("nice-risk-factors", table).scores] == [1, 0]


def test_a_frame_with_no_columns():
    with pytest.raises(InputError, match="no columns"):
        gravida.score("postpartum", pd.DataFrame())


def test_a_thin_week_given_as_columns_reassures_no_one(save):
    toml = """
        name = "week"
        title = "Week"
        question = "medication"
        predicts = "medication"
        source = "a test"
        kind = "logistic"
        intercept = -3
        inputs.week1_all_highs = { range = [0, 100] }
        terms = [{ input = "week1_all_highs", weight = 1 }]
    """
    women = pd.DataFrame({"week1_all_highs": 0, "week1_all_tests": [2, 28]})
    thin, whole = gravida.score(save(toml, "week.toml"), women).scores
    assert ("under 7 tests" in thin.unscored, whole.unscored) == (True, None)
