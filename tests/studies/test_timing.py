"""A predictor is trusted only if it is known to be there at the moment of prediction."""

import numpy as np
import pandas as pd
import pytest
from extracts import CASES, booked, dictionary, found, study, used

import gravida
from gravida import InputError


def with_marker(header, table=None):
    table = booked() if table is None else table
    noise = np.random.default_rng(1).normal(size=len(table))
    return table.assign(**{header: (20 + table["outcome"] + noise).round(1)})


@pytest.mark.parametrize(
    "rename", [str, lambda h: h if h in ("age", "bmi", "outcome") else h[::-1]]
)
def test_a_births_outcomes_give_no_usable_model_under_any_headers(rename, tmp_path):
    table = pd.read_csv(CASES / "late.csv").rename(columns=rename)
    done = study(table, out=tmp_path)
    results, page = done.to_dict(), done.to_html()
    assert repr(done).startswith("Timing is not confirmed")
    assert (results["tests_spared"], results["models"]["logistic"]["net_benefit"]) == (None, None)
    claims = ("would spare", "Tests spared", "Acting on it", "Decision curve", "avoided")
    assert [claim for claim in claims if claim in page + str(results["models"])] == []
    with pytest.raises(InputError, match="may not be known in time"):
        gravida.score(tmp_path / "model.gravida", table)
    draft = pd.read_csv(tmp_path / "dictionary.csv").set_index("column")
    assert pd.isna(draft.loc[rename("V3 HbA1c (mmol/mol)"), "known_by"])


def test_columns_recognised_as_later_are_left_out():
    done = study(CASES / "late.csv", exclude="V3*")
    assert (used(done), len(found(done, "too_late"))) == (["age", "bmi"], 8)


@pytest.mark.parametrize(
    ("header", "is_trusted"),
    [
        ("Parity", True),
        ("Previous GDM", True),
        ("Weight", False),
        ("BMI (36 wks)", None),
        ("BMI (visit 3)", False),
        ("Age (baby)", False),
        ("HbA1c", False),
        ("Macrosomia", None),
        ("Previous caesarean", False),
    ],
)
def test_only_the_exact_name_of_an_own_input_is_trusted(header, is_trusted):
    table = with_marker(header)
    done = study(table.assign(**{header: table[header] % 2 // 1}))
    assert (header in used(done)) == (is_trusted is not None)
    assert found(done, "unconfirmed_timing") == [header] * (is_trusted is False)


@pytest.mark.parametrize(
    "confirmed",
    [
        {"predictor": ["bmi", "marker"]},
        {"predictor": ["b?i", "MAR*"]},
        {"dictionary": dictionary(("marker", {"known_by": "booking"}))},
    ],
)
def test_listing_or_the_dictionary_confirms_a_column(confirmed):
    done = study(with_marker("marker"), **confirmed)
    assert ("marker" in used(done), done.scorer.unfit) == (True, None)
    assert done.to_dict()["tests_spared"]


def test_a_wildcard_does_not_bring_back_a_late_column_but_its_name_does():
    table = with_marker("Birth weight")
    assert used(study(table, predictor="*")) == ["age", "bmi"]
    named = study(table, predictor=["*", "birth weight"])
    assert (used(named)[-1], found(named, "too_late")) == ("Birth weight", ["Birth weight"])


@pytest.mark.parametrize(
    ("question", "last", "too_late"),
    [
        ("screening", "booking", "diagnosis"),
        ("medication", "first-week", "birth"),
        ("postpartum", "birth", "follow-up"),
        ("type2", "follow-up", "later"),
    ],
)
def test_each_question_uses_what_is_known_by_its_own_moment(question, last, too_late):
    table = with_marker("b", with_marker("a")).assign(b=lambda t: t["b"] * t["age"])
    said = dictionary(("a", {"known_by": last}), ("b", {"known_by": too_late}))
    done = study(table, question, dictionary=said)
    assert (used(done), done.scorer.unfit) == (["age", "bmi", "a"], None)


def test_a_first_week_column_is_left_out_at_diagnosis():
    said = dictionary(("a", {"known_by": "first-week"}))
    done = study(with_marker("a"), "medication", dictionary=said, at_diagnosis=True)
    assert (used(done), done.moment) == (["age", "bmi"], "at diagnosis")


def test_an_unedited_dictionary_confirms_nothing():
    table = with_marker("marker")
    done = study(table, dictionary=gravida.describe("screening", table).to_frame())
    assert found(done, "unconfirmed_timing") == ["marker"]


def test_simulated_women_need_no_confirming():
    done = study(gravida.simulate("screening", size=300))
    assert ("pcos" in used(done), done.unconfirmed) == (True, ())


def test_an_unfit_model_gives_no_risk_to_a_woman_whose_outcome_is_to_come():
    table = with_marker("marker").astype({"outcome": float})
    table.loc[0, "outcome"] = np.nan
    assert study(table).predictions["risk"].isna().tolist()[:2] == [True, False]


def test_the_test_that_gave_the_outcome_is_noticed_under_the_headers_of_an_earlier_one():
    rng = np.random.default_rng(0)
    fasting, two_hour = rng.normal(5.1, 0.5, 300).round(1), rng.normal(6.5, 1.3, 300).round(1)
    table = booked().assign(fasting=fasting, two_hour=two_hour, GDM="yes")
    done = study(table.assign(outcome=(fasting >= 5.6) | (two_hour >= 7.8)), "medication")
    assert all(f"'{header}'" in done.scorer.unfit for header in ("fasting", "two_hour"))


def test_what_only_a_wildcard_vouches_for_is_named():
    table = booked().assign(lab_a=np.arange(300) % 17, lab_b=np.arange(300) % 13)
    said = " ".join(str(study(table, predictor=["lab_b", "*"])).split())
    assert said.index("matches them: 'lab_a'.") < said.index("AUC")
