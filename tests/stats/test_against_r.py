"""Each statistic beside R's. The calls that were run are in `reference/reference.json`."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from gravida.stats.bootstrap import Resamples
from gravida.stats.calibration import calibration
from gravida.stats.decisions import decision_curve
from gravida.stats.discrimination import cross_validated_auc, delong, delong_paired
from gravida.stats.estimates import Z_95
from gravida.stats.logistic import fit_logistic
from gravida.stats.recalibration import isotonic_blocks
from gravida.stats.sample_size import cox_snell_from_auc, group_sizes, riley, t_power
from gravida.stats.trend import mann_kendall


@pytest.fixture(scope="module")
def scores(reference_table):
    table = reference_table("scores")
    return {name: table[name].to_numpy(bool if name == "y" else float) for name in table}


def ends(estimate):
    return estimate.value, estimate.low, estimate.high


@pytest.mark.parametrize("name", ["p_a", "p_b", "p_tied", "grade", "flag"])
def test_auc(name, scores, reference):
    r = reference["auc"][name]
    assert ends(delong(scores["y"], scores[name])) == approx(
        (r["auc"], r["lower"], r["upper"]), abs=1e-10
    )


@pytest.mark.parametrize("pair", range(4))
def test_paired_delong(pair, scores, reference):
    r = reference["delong_paired"][pair]
    found = delong_paired(scores["y"], scores[r["first"]], scores[r["second"]])
    assert (*ends(found.estimate), found.p) == approx(
        (r["difference"], r["lower"], r["upper"], r["p"]), abs=1e-9
    )


def test_cross_validated_auc(scores, reference):
    r, found = reference["cv_auc"], cross_validated_auc(scores["y"], scores["p_a"], scores["fold"])
    assert ends(found) == approx((r["mean_fold_auc"], r["lower"], r["upper"]), abs=1e-9)


def test_logistic_regression(reference_table, reference):
    table, r = reference_table("cohort"), reference["logistic"]
    fit = fit_logistic(table["y"].to_numpy(bool), table.iloc[:, 2:].to_numpy())
    assert (
        approx(np.array([r["coef"], r["lower"], r["upper"]]), abs=1e-7)
        == np.array([ends(e) for e in fit.estimates]).T
    )
    assert (*fit.p_values, fit.deviance) == approx((*r["p"], r["deviance"]), abs=1e-7)


@pytest.mark.parametrize("name", ["p_a", "p_b", "p_tied"])
def test_calibration(name, scores, reference):
    r, found = (
        reference["calibration"][name],
        calibration(scores["y"], scores[name], Resamples(600)),
    )
    figures = {
        "intercept_slope_fixed_at_1": found.intercept.value,
        "intercept_se": (found.intercept.high - found.intercept.value) / Z_95,
        "slope": found.slope.value,
        "slope_se": (found.slope.high - found.slope.value) / Z_95,
        "brier": found.brier.value,
        "observed_over_expected": scores["y"].mean() / found.mean_risk,
    }
    assert figures == approx({key: r[key] for key in figures}, abs=1e-7)
    smooth = [r["lowess_exact"][key] for key in ("ici", "e50", "e90")]
    assert [found.ici.value, found.e50, found.e90] == approx(smooth, abs=1e-7)


@pytest.mark.parametrize("name", ["p_a", "p_tied"])
def test_isotonic(name, scores, reference):
    r, blocks = reference["isotonic"][name], isotonic_blocks(scores["y"], scores[name])
    found = np.array([blocks.lowest, blocks.highest, blocks.cases / blocks.rows, blocks.rows])
    assert found == approx(
        np.array([r[k] for k in ("x_from", "x_to", "fitted", "count")]), abs=1e-10
    )


@pytest.mark.parametrize("name", ["p_a", "p_tied"])
def test_net_benefit(name, scores, reference):
    r = reference["net_benefit"][name]
    curve = decision_curve(scores["y"], scores[name], np.array(r["threshold"]))
    expected = np.array([r["model"], r["treat_all"], r["interventions_avoided"]])
    assert np.array([curve.model, curve.everyone, curve.avoided]) == approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", ["p_a", "p_tied"])
def test_net_benefit_as_dcurves_gives_it(name, scores):
    theirs = json.loads((Path(__file__).parents[1] / "reference/dcurves.json").read_text())
    curve = decision_curve(scores["y"], scores[name], np.array(theirs["threshold"]))
    assert curve.model == approx(theirs["net_benefit"][name], abs=1e-12)
    assert curve.everyone == approx(theirs["net_benefit"]["all"], abs=1e-12)


@pytest.mark.parametrize("name", ["untied", "tied", "heavy_ties"])
def test_mann_kendall(name, reference_table, reference):
    r, found = (
        reference["mann_kendall"][name],
        mann_kendall(reference_table("trend")[name].to_numpy()),
    )
    assert (found.s, found.tau, found.z, found.p) == approx(
        (r["S"], r["tau_b"], r["z"], r["p"]), abs=1e-9
    )


@pytest.mark.parametrize("case", range(6))
def test_riley(case, reference):
    r = reference["riley"][case]
    given = r["arguments"]
    size = riley(given["parameters"], given["prevalence"], r["cox_snell_used"], given["shrinkage"])
    assert (size.n, list(size.by_criterion)) == (r["n"], r["n_by_criterion"])
    if "cstatistic" in given:
        r2 = cox_snell_from_auc(given["cstatistic"], given["prevalence"])
        assert r2 == approx(r["cox_snell_used"], rel=0.02)


@pytest.mark.parametrize("case", range(3))
def test_power(case, reference):
    r = reference["t_power"][case]
    assert t_power(r["d"], r["n1"], r["n2"], r["alpha"]) == approx(r["power_at_n1_n2"], abs=1e-8)
    sizes = [
        group_sizes(r["d"], ratio, r["target"], r["alpha"]) for ratio in (1, r["n2"] / r["n1"])
    ]
    assert [size.unrounded_first for size in sizes] == approx(
        [r["n_per_equal_group"], r["n1_at_same_ratio"]], abs=1e-3
    )
