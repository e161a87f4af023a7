"""The postpartum recipe, on simulated women and on stand-ins."""

import re

import pytest

import gravida
from gravida import InputError


def study(source, model, **options):
    return gravida.study("postpartum", source, model=model, jobs=1, **options)


@pytest.fixture(scope="module")
def women():
    return gravida.simulate("postpartum")


def test_it_finds_the_two_true_predictors_and_the_right_level(women):
    done = study(women.drop(columns="outcome"), ["sparse-logistic", "tree", "xgboost"])
    found = done.to_dict()
    assert (found["n"], found["events"], found["chosen"]) == (394, 92, "sparse-logistic")
    often = {name for name, share in found["selection"]["sparse-logistic"].items() if share > 0.5}
    assert often == {"fasting", "hba1c"}
    assert {"fasting (mmol/L)", "hba1c (mmol/mol)"} <= set(found["predictors"])
    means = [found["mean_risk"], *(model["mean_risk"] for model in found["models"].values())]
    assert means == pytest.approx([92 / 394] * 5, abs=0.02)
    assert found["models"]["postpartum"]["n"] < 394
    assert 0.55 < found["fasting_only_auc"]["value"] < 0.85
    assert (done.scorer.origin, len(done.predictions)) == ("simulated", 607)
    away = women["outcome"].isna()
    scored = gravida.score(done.scorer, women[away]).to_frame()["risk"]
    assert scored.equals(done.predictions["risk"][away])

    page = done.to_html()
    assert re.findall("<h2>(.*?)</h2>", page)[:12] == [
        *["Audit of the data", "Source of the data", "Participants", "Outcome", "Predictors"],
        *["Sample size", "Missing data", "Analysis", "Class imbalance", "Fairness", "The model"],
        "Performance",
    ]
    weight = done.scorer.steps[-1].weights[0]
    assert f"+ {weight:.6g} * fasting (mmol/L)" in page
    assert f">{weight:.4f} (" in page


def test_as_published_shows_both_and_saves_no_model(women, tmp_path):
    few = ["fasting", "hba1c", "age"]
    done = study(women[:300], "lasso", predictor=few, as_published=True, out=tmp_path)
    risks = {name: model["mean_risk"] for name, model in done.to_dict()["models"].items()}
    assert risks["lasso-as-published"] > 0.44
    assert risks["lasso"] == pytest.approx(women["outcome"][:300].mean(), abs=0.02)
    assert "AUC as published" in (tmp_path / "report.html").read_text("utf-8")
    assert not (tmp_path / "model.gravida").exists()
    (tmp_path / "model.gravida").touch()
    with pytest.raises(InputError, match="another run's model"):
        study(women, "lasso", as_published=True, out=tmp_path)


def test_pima_as_a_stand_in(public_data):
    done = study(public_data("pima.csv"), "lasso", outcome="Diagnosis")
    assert done.scorer.held_out["auc"].value >= 0.82
    zeros = {finding.column for finding in done.findings if "zeros" in finding.message}
    assert zeros == {"Glucose", "BloodPressure", "SkinThickness", "Insulin", "BMI"}


def test_a_small_real_file_is_called_too_small(public_data):
    done = study(public_data("visceral_fat.csv"), "logistic", outcome="gestational dm")
    assert "small_sample" in {finding.kind for finding in done.findings}
    assert "too small" in str(done)
