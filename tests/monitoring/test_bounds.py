"""A low that is written as a bound, such as <4."""

import pandas as pd
import pytest

import gravida


def diary(*cells, unit="mmol/L", id="a"):
    days = pd.date_range(end="2025-03-15 07:00", periods=len(cells))
    return pd.DataFrame({"id": id, "time": days, f"glucose ({unit})": cells, "slot": "fasting"})


def reasons(*sources, **options):
    (entry,) = gravida.triage(*sources, **options).pregnancies
    return {reason.code: reason.text for reason in entry.reasons}


@pytest.mark.parametrize(
    ("cell", "unit", "said"),
    [
        ("<4", "mmol/L", "low: <4 mmol/L"),
        ("< 3,9", "mmol/L", "low: <3.9 mmol/L"),
        ("<70", "mg/dL", "low: <70 mg/dL"),
        ("<3.1", "mmol/L", "low: <3.1 mmol/L"),
        ("<3", "mmol/L", "severe low: <3 mmol/L"),
        ("<54", "mg/dL", "severe low: <54 mg/dL"),
        *[(cell, "mmol/L", "severe low: LO") for cell in ("LO", "<1.1", "<2.2")],
        ("<40", "mg/dL", "severe low: LO"),
    ],
)
@pytest.mark.parametrize("treatment", ["diet", "insulin"])
def test_a_bound_is_a_low_and_is_severe_only_if_it_proves_that(cell, unit, said, treatment):
    her = pd.DataFrame({"id": ["a"], "treatment": treatment})
    assert (
        reasons(diary(cell, unit=unit), pregnancies=her)["low"] == f"{said} fasting, 15 Mar 07:00"
    )


def test_a_bound_is_judged_by_the_clinics_own_severe_limit(save):
    ours = save('based_on = "nice"\n[low]\nsevere = { mmol_l = 3.5 }\n', "ours.toml")
    assert reasons(diary("<3.5"))["low"].startswith("low")
    assert reasons(diary("<3.5"), targets=ours)["low"].startswith("severe low")


def test_a_measured_severe_low_goes_before_a_bound():
    both = pd.concat([diary("<4", id="a"), diary("<4", "2.8", id="b")])
    first, second = gravida.triage(both).pregnancies
    assert (first.id, second.id) == ("b", "a")
    assert first.reasons[0].text.startswith("severe low: 2.8")


def test_a_bound_stays_out_of_means(command, save):
    path = save(diary("5.0", "<4", "5.2").to_csv(index=False))
    (her,) = command("triage", path, "--format", "json").json["pregnancies"]
    assert her["window"]["slots"]["fasting"]["mean_mmol_l"] == pytest.approx(5.1)
    assert gravida.read(path).readings["mmol_l"].mean() == pytest.approx(5.1)


def test_a_bound_survives_being_read_to_csv_and_back(command, save):
    path = save(diary("<4", "LO", "HI", "4").to_csv(index=False))
    written = save(command("read", path, "--format", "csv").out, "again.csv")
    assert pd.read_csv(written)["value"].tolist() == ["<4", "LO", "HI", "4"]
    assert reasons(written) == reasons(path)
    assert "<4 mmol/L" in reasons(written)["low"]


def test_one_bound_in_a_trace_is_a_low():
    times = pd.date_range("2025-03-15 02:00", periods=5, freq="5min")
    cells = ["4.5", "<3.9", "3.3", "4.4", "4.6"]
    trace = pd.DataFrame({"time": times, "glucose (mmol/L)": cells, "kind": "sensor"})
    assert reasons(trace)["low"].startswith("low: 3.3")
