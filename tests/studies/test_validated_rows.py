"""Which rows a validation is on: a model's own, and those of women with gaps."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import gravida
from gravida.models.bounds import points_if_band_is_certain
from gravida.models.files import load_scorer, model_bytes

SAME = "was fitted on these same women"


def women(size=200, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(10, 1, (size, 3)), columns=["a", "b", "c"])
    risk = 1 / (1 + np.exp(20.5 - 2 * table["a"]))
    return table.assign(id=range(1, size + 1), y=(rng.random(size) < risk) * 1, p=risk)


@pytest.fixture(scope="module")
def model():
    options = {"outcome": "y", "predictor": ["a", "b", "c"], "model": "logistic", "jobs": 1}
    return gravida.study("screening", women(), repeats=1, **options).scorer


def validated(table, **options):
    return gravida.validate(table, outcome="y", **options)


def test_a_model_on_its_own_rows_says_so_first_and_claims_no_benefit(model, save):
    copy = women().drop(columns="id").sample(120, random_state=0).to_csv(float_format="%.10g")
    done = validated(save(copy), model=save(model_bytes(model), "m.gravida"))
    found, text, page = done.to_dict(), " ".join(repr(done).split()), done.to_html()
    own = found["models"][model.name]
    assert own["fitted_share"] == done.to_frame()["fitted_share"].item() == 1
    for said in (text, found["notes"][0], own["verdict"]):
        assert said.startswith(f"{model.name} {SAME}")
    assert page.index(SAME) < page.index('class="verdict"')
    assert "Acting on it" not in text + page + own["verdict"]


def test_new_women_get_no_warning_unless_the_model_has_no_record(model):
    done = validated(women(seed=1), model=model)
    assert done.fitted_shares == {model.name: 0}
    assert "same women" not in " ".join(repr(done).split())
    assert "Acting on it beats" in done.to_dict()["models"][model.name]["verdict"]
    unrecorded = model.model_copy(update={"fingerprints": ()})
    corrected = validated(women(seed=1), model=unrecorded, recalibrate="slope").recalibrated
    assert "If a model was fitted" in " ".join(repr(validated(women(), model=corrected)).split())


def test_a_recalibrated_model_knows_both_sets_of_rows(model, tmp_path):
    path = tmp_path / "m.gravida"
    saved = validated(women(seed=1), model=model, recalibrate="slope", save=path).recalibrated
    assert (saved.unfit, "auc" in saved.held_out) == (None, True)
    shares = [validated(women(seed=s), model=path).fitted_shares[saved.name] for s in range(3)]
    assert shares == [1, 1, 0]


def test_recalibrating_on_its_own_rows_saves_no_held_out_figures(model):
    saved = validated(women(), model=model, recalibrate="slope").recalibrated
    assert saved.held_out == {}
    assert "rows that it had been fitted to" in saved.unfit


def test_a_woman_whose_band_is_certain_is_kept():
    others = ["previous_large_baby", "previous_gdm", "high_prevalence_ethnicity"]
    table = pd.DataFrame(
        [(35, None, 1)] * 12 + [(24, None, 1)] * 7 + [(24, "no", 0)] * 20 + [(24, "no", 1)] * 6,
        columns=["bmi", "first_degree_relative", "y"],
    ).assign(**dict.fromkeys(others, "no"))
    found = validated(table, model="nice-risk-factors").to_dict()
    assert found["coverage"]["nice-risk-factors"] == {"scored": 26, "placed": 12, "unplaced": 7}
    # 12 of the 18 cases outrank every non-case, and 6 tie with them all.
    assert found["models"]["nice-risk-factors"]["auc"]["value"] == pytest.approx(15 / 18)


@pytest.mark.parametrize(
    ("known", "points"),
    [
        ({"bmi": 22, "waist": 70}, 0),  # Her age adds at most 4, and the next band starts at 7.
        ({"bmi": 31, "waist": 70}, np.nan),  # From 3 to 7.
        ({"bmi": 31, "waist": 90}, 7),  # From 7 to 11.
    ],
)
def test_a_band_below_the_top_can_be_certain(known, points):
    score = load_scorer("findrisc")
    known = known | {"age": np.nan, "active_daily": 1, "fruit_or_vegetables_daily": 1}
    values = np.array([[known.get(spec.name, 0) for spec in score.inputs]], float)
    assert points_if_band_is_certain(score, values)[0] == pytest.approx(points, nan_ok=True)


def test_a_prediction_is_also_judged_on_the_rows_that_another_lacks():
    table = women().assign(sparse=lambda t: t["p"][:60])
    done = validated(table, risk=["p", "sparse"])
    found = done.to_dict()
    own = found["models"]["p"]["all_placed"]
    assert (found["n"], own["n"], found["models"]["sparse"]["all_placed"]) == (60, 200, None)
    assert own["auc"]["value"] == pytest.approx(roc_auc_score(table["y"], table["p"]))
    assert done.to_frame()["n"].tolist() == [200, 60]
    for report in (repr(done), done.to_html()):
        assert "p, on all 200 rows that it can place" in report


@pytest.mark.parametrize(("cases", "said"), [(0, "was not judged"), (2, "was judged alone")])
def test_a_sparse_prediction_does_not_stop_the_others(cases, said):
    table = women()
    kept = table.index[table["y"] == 0][:20].union(table.index[table["y"] == 1][:cases])
    done = validated(table.assign(sparse=table["p"][kept]), risk=["sparse", "p"])
    assert done.to_dict()["n"] == 200
    assert said in done.to_dict()["notes"][0]
    assert said in done.to_html()
