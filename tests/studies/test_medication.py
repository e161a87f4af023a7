"""The medication question: her first week, who is left out, the levels and the later year."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import gravida
from gravida import InputError
from gravida.clinical.pregnancies import Pregnancy
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.options import ReadOptions
from gravida.questions import first_week, medication

QUICK = {"model": ["simple-logistic", "cart"], "jobs": 1, "repeats": 1}


def week(rows, medicated="NaT", as_of="2025-04-01"):
    table = pd.DataFrame(rows, columns=["date", "slot", "glucose"]).assign(id="a")
    days = [np.array([day], "datetime64[D]") for day in ("2025-03-01", medicated)]
    found = first_week.features(
        gravida.read(table, unit="mmol/L").readings,
        [Pregnancy("a")],
        *days,
        datetime.fromisoformat(as_of),
    )
    return {measured.spec.name.removeprefix("week1_"): measured.values[0] for measured in found}


def test_the_first_week_by_hand():
    found = week(
        [
            ("2025-03-01", "fasting", 9.0),
            ("2025-03-02", "fasting", 5.0),
            ("2025-03-05", "fasting", "95 mg/dL"),
            ("2025-03-08", "fasting", 5.8),
            ("2025-03-08", "after_lunch", "HI"),
            ("2025-03-09", "fasting", 9.0),
        ]
    )
    fasting = [
        found[f"fasting_{name}"] for name in ("tests", "mean", "highest", "highs", "share_high")
    ]
    assert fasting == pytest.approx([3, (10.8 + 95 / 18.016) / 3, 5.8, 2, 2 / 3])
    assert (found["after_lunch_highest"], found["all_highs"], found["bedtime_tests"]) == (
        33.3,
        3,
        0,
    )
    assert np.isnan([found["bedtime_highs"], found["bedtime_share_high"]]).all()


def test_nothing_enters_from_the_day_medication_starts_or_before_the_week_is_over():
    rows = [(f"2025-03-0{day}", "fasting", 5.0) for day in range(2, 9)]
    assert week(rows, medicated="2025-03-05")["fasting_tests"] == 3
    assert np.isnan(list(week(rows, as_of="2025-03-08T23:00").values())).all()
    assert week(rows, as_of="2025-03-09T00:00")["fasting_tests"] == 7


@pytest.fixture(scope="module")
def simulated():
    return gravida.simulate("medication", size=900)


@pytest.fixture(scope="module")
def done(simulated):
    return gravida.study("medication", simulated.cohort, simulated.readings, **QUICK)


def waited(cohort):
    return (
        pd.to_datetime(cohort["treatment_since"]) - pd.to_datetime(cohort["diagnosed_on"])
    ).dt.days


def test_levels_the_later_year_and_those_left_out(done, simulated):
    found, cohort = done.to_dict(), simulated.cohort
    early, in_2017 = waited(cohort) <= 7, cohort["diagnosed_on"] >= "2017"
    assert list(found["left_out"].values()) == [early.sum()]
    assert (found["n"], found["later_year"]["n"]) == (
        (~early & ~in_2017).sum(),
        (~early & in_2017).sum(),
    )
    aucs = [
        found["models"][f"simple-logistic:{levels}"]["auc"]["value"]
        for levels in ("1", "1-3", "1-4")
    ]
    assert (aucs == sorted(aucs), found["chosen"]) == (True, "simple-logistic:1-4")
    assert found["gain_from_waiting"]["estimate"]["value"] == pytest.approx(aucs[2] - aucs[1])
    assert "barnes" in found["models"]
    assert all(text in done.to_html() for text in ("Waiting for a week", "Mann-Kendall", "of 2017"))


def test_discovery_is_compared_with_the_later_year_by_welchs_test(done, simulated):
    cohort = simulated.cohort[~(waited(simulated.cohort) <= 7)]
    age, later = cohort.filter(regex="^age").iloc[:, 0], cohort["diagnosed_on"] >= "2017"
    theirs = stats.ttest_ind(age[~later], age[later], equal_var=False, nan_policy="omit")
    row = next(row for row in done.later.baseline if row.name.startswith("age"))
    assert row.p_values[0] == pytest.approx(theirs.pvalue)


def test_the_later_year_plays_no_part_in_the_model(done, simulated):
    cohort = simulated.cohort.copy()
    later = cohort["diagnosed_on"] >= "2017"
    cohort.loc[later & ~(waited(cohort) <= 7), ["outcome", "treatment_since"]] = [np.nan, ""]
    cohort.loc[later & cohort["outcome"].isna(), "outcome"] = (
        np.arange(1000)[: (later & cohort["outcome"].isna()).sum()] % 2
    )
    again = gravida.study(
        "medication", cohort, simulated.readings, model="simple-logistic", jobs=1, repeats=1
    )
    assert again.to_dict()["equation"] == done.to_dict()["equation"]


def test_scoring_makes_the_same_features_and_refuses_a_week_that_does_not_count(done, simulated):
    cohort = simulated.cohort
    scored = gravida.score(done.scorer, cohort, readings=simulated.readings).to_frame()
    later = scored["risk"][cohort["diagnosed_on"] >= "2017"].dropna()
    assert later.to_numpy() == pytest.approx(done.predictions["risk"][later.index].to_numpy())
    assert scored["unscored"][waited(cohort) <= 7].str.contains("began medication").all()
    assert scored["risk"][~cohort["id"].isin(simulated.readings["id"])].isna().all()
    with pytest.raises(InputError, match="--readings"):
        gravida.score(done.scorer, cohort)


def test_at_diagnosis_keeps_the_women_medicated_early(command, tmp_path):
    assert command("simulate", "medication", "--size", 400, "--out", tmp_path / "data").status == 0
    options = [
        "--at-diagnosis",
        "--model",
        "cart",
        "--level",
        "1=*level 2*",
        "--repeats",
        1,
        "--jobs",
        1,
        "--format",
        "json",
    ]
    found = command(
        "study", "medication", tmp_path / "data", *options, "--out", tmp_path / "out"
    ).json
    assert (found["left_out"], list(found["models"])) == ({}, ["cart:1", "cart:1-3", "barnes"])


def test_as_published_beside_the_default(simulated):
    cohort = simulated.cohort.rename(columns=lambda header: header.partition(" [")[0]).drop(
        columns="outcome"
    )
    found = gravida.study("medication", cohort, as_published=True, **QUICK)
    assert list(found.assessment.models) == [
        "simple-logistic",
        "cart",
        "simple-logistic-as-published",
        "cart-as-published",
    ]
    assert "The paper's rule picks on the later year" in " ".join(str(found).split())


def test_the_full_super_learner_is_compared_and_its_top_ten_ranked():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(10, 1, (200, 12))).add_prefix("x")
    table["outcome"] = (2 * table["x7"] + rng.logistic(size=200) > 20).astype(int)
    done = gravida.study("medication", table, model=["cart", "super-learner"], jobs=1, repeats=1)
    found = done.to_dict()
    lost = found["permutation_importance"]["super-learner"]
    assert (len(lost), next(iter(lost))) == (10, "x7")
    cart, ensemble = (
        roc_auc_score(table["outcome"], done.assessment.models[name].predicted.risk)
        for name in ("cart", "super-learner")
    )
    assert f"{cart - ensemble:+.3f} (p" in done.to_html().replace("\N{NO-BREAK SPACE}", " ")


def test_pima_runs_as_one_level_under_cross_validation(public_data):
    found = gravida.study(
        "medication", public_data("pima.csv"), outcome="Diagnosis", stand_in=True, **QUICK
    )
    said = " ".join(str(found).split())
    assert all(text in said for text in ("stand-in", "all of one level", "no later year"))
    assert found.scorer.held_out["auc"].value > 0.81


def respelt(simulated, **words):
    cohort = simulated.cohort.drop(columns="outcome")
    return cohort.assign(treatment=cohort["treatment"].replace(words))


@pytest.mark.parametrize(
    "words",
    [{"sulfonylurea": "Tablets"}, {"sulfonylurea": "Yes", "insulin": "Yes", "diet": "No"}],
)
def test_medication_under_another_name_still_counts(simulated, words):
    found = gravida.study(
        "medication", respelt(simulated, **words), model="cart", jobs=1, repeats=1
    )
    assert found.predictions["outcome"].tolist() == simulated.cohort["outcome"].tolist()


def test_treatments_that_are_not_understood_stop_the_study(simulated):
    with pytest.raises(InputError, match="'A2'"):
        gravida.study("medication", respelt(simulated, sulfonylurea="A2"), **QUICK)


def test_a_first_treatment_of_diet_does_not_hide_when_medication_began(done, simulated):
    cohort = simulated.cohort.assign(treatment="diet")
    found = gravida.study("medication", cohort, simulated.readings, model="cart", jobs=1, repeats=1)
    assert found.left_out == done.left_out


def test_a_column_from_the_first_week_is_not_known_at_diagnosis(simulated):
    cohort = simulated.cohort.assign(**{"Week 1 mean": np.arange(900) % 7})
    found = gravida.study("medication", cohort, at_diagnosis=True, model="cart", jobs=1, repeats=1)
    assert "Week 1 mean" not in [spec.header for spec in found.inputs]


def scored_week(done, simulated, days=7, **facts):
    her = simulated.cohort.dropna().head(1).assign(diagnosed_on="2025-03-01")
    her = her.assign(**{"treatment": "diet", "treatment_since": ""} | facts)
    rows = [
        (her["id"].iloc[0], f"2025-03-0{day + 2}", *test)
        for day in range(days)
        for test in (
            ("fasting", 4.8),
            ("after_breakfast", 7.5),
            ("after_lunch", 7.5),
            ("after_dinner", 7.5),
        )
    ]
    readings = pd.DataFrame(rows, columns=["id", "date", "slot", "glucose (mmol/L)"])
    return gravida.score(done.scorer, her, readings=readings).scores[0]


def test_a_thin_or_medicated_week_reassures_no_one(done, simulated):
    assert scored_week(done, simulated).risk is not None
    assert "under 7 tests" in scored_week(done, simulated, days=1).unscored
    assert "medication began" in scored_week(done, simulated, treatment="insulin").unscored
    later = scored_week(done, simulated, treatment="insulin", treatment_since="2025-04-01")
    assert "she is already on medication" in map(str, later.warnings)


@pytest.mark.parametrize(("hours", "highs"), [(1, 0), (2, 1)])
def test_her_plan_decides_the_after_meal_target(hours, highs):
    her = pd.DataFrame({"id": ["a"], "diagnosed_on": "2025-03-01", "hours_after_meal": hours})
    test = pd.DataFrame(
        {"id": ["a"], "date": "2025-03-02", "slot": "after_lunch", "glucose (mmol/L)": 7.5}
    )
    cohort = Cohort(her, ReadOptions.checked(), medication.INPUTS, with_readings=True)
    medication.add_first_week(cohort, medication.read_course(cohort), [test], datetime(2025, 4, 1))
    assert cohort.derived["week1_all_highs"].values.tolist() == [highs]
