"""A fingerprint recognises a cohort, and neither strangers nor any one woman."""

import numpy as np
import pytest

from gravida.models.fingerprints import Fingerprint, Rows

INPUTS = {
    "measured": lambda rng, n: rng.normal(10, 2, (n, 4)).round(1),
    "age and BMI": lambda rng, n: rng.normal((31, 27), 5, (n, 2)).round(),
    "ticks": lambda rng, n: (rng.random((n, 3)) < 0.2) * 1.0,
    "sorted ticks": lambda rng, n: np.sort(rng.random((n, 3)) < 0.2, axis=0) * 1.0,
}


def rows(values, first_id=1):
    ids = [str(first_id + row) for row in range(len(values))]
    outcome = (np.arange(len(values)) % 5 == 0) * 1.0
    return Rows.of(ids, values, outcome, np.ones(len(values), bool))


def recorded(values):
    return Fingerprint.of(rows(values), np.arange(len(values)))


@pytest.mark.parametrize("kind", INPUTS)
def test_another_site_that_numbers_from_one_is_not_recognised(kind):
    rng = np.random.default_rng(0)
    fingerprint = recorded(INPUTS[kind](rng, 400))
    assert {fingerprint.share_of(rows(INPUTS[kind](rng, 400))) for _ in range(10)} == {0}


@pytest.mark.parametrize("kind", ["measured", "age and BMI", "ticks"])
def test_a_subset_is_recognised(kind):
    values = INPUTS[kind](np.random.default_rng(0), 400)
    assert recorded(values).share_of(rows(values[:100])) == 1


@pytest.mark.parametrize("first_id", [1, 9000])
def test_the_old_share_of_a_later_extract_is_estimated(first_id):
    values = INPUTS["measured"](np.random.default_rng(0), 2000)
    assert recorded(values[:600]).share_of(rows(values, first_id)) == pytest.approx(0.3, abs=0.06)


def test_ticks_are_recognised_whole_in_any_order_under_other_ids():
    values = INPUTS["ticks"](np.random.default_rng(0), 400)
    same = rows(values, first_id=9000)
    assert recorded(values).share_of(Rows(same.ids, same.values[::-1], same.outcomes[::-1])) == 1


def test_no_one_woman_is_recognised_however_many_rows_she_has():
    values = INPUTS["measured"](np.random.default_rng(0), 1000)
    fingerprint = Fingerprint.of(rows(values), np.arange(1000) // 25)
    assert fingerprint.bits.mean() == pytest.approx(0.5, abs=0.06)
    assert fingerprint.share_of(rows(values[:25])) == 0
