"""`triage` on files that could make a woman look safer than she is."""

from datetime import datetime

import pytest

import gravida


def diary(value, clock="14:00", slot="after lunch", days=range(1, 8)):
    rows = (f"a,2025-03-{day:02} {clock},{value},{slot}\n" for day in days)
    return "id,time,glucose (mmol/L),slot\n" + "".join(rows)


def codes(listed):
    return [reason["code"] for reason in listed["pregnancies"][0]["reasons"]]


@pytest.mark.parametrize(("hours", "code"), [(None, "red_at_two_hours"), (1, None), (2, "red_run")])
def test_the_option_says_when_women_test(command, save, hours, code):
    option = ["--hours-after-meal", hours] if hours else []
    listed = command("triage", save(diary(7.2)), "--format", "json", *option).json
    assert {"red_at_two_hours", "red_run"} & {*codes(listed)} == {code} - {None}
    assert any("--hours-after-meal" in warning for warning in listed["warnings"]) == (not hours)


def test_other_hours_are_refused_and_make_no_clinic(command, save, tmp_path):
    for start in (["triage", save(diary(7.2))], ["clinic", "init", "--home", tmp_path / "home"]):
        ran = command(*start, "--hours-after-meal", 3)
        assert (ran.status, "must be 1 or 2" in ran.err) == (2, True)
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("clock", ["04:00", "06:30", "08:00", "09:00", "09:59"])
def test_untagged_mornings_of_7_are_red_at_any_hour(save, clock):
    made = gravida.triage(save(diary(7.0, clock, "", days=(1, 4, 7))), hours_after_meal=1)
    assert (made.pregnancies[0].group, codes(made.to_dict())[0]) == ("red", "red_mornings")


@pytest.mark.parametrize("form", ["table", "csv", "json", "html"])
def test_a_stale_file_is_said_in_every_format(command, save, form):
    ran = command("triage", save(diary(5.0)), "--format", form)
    assert "The readings are out of date: the newest, on 7 Mar 2025" in ran.out


@pytest.mark.parametrize(
    ("now", "as_of", "is_stale"),
    [
        (datetime(2025, 3, 8, 13, 59), None, False),
        (datetime(2025, 3, 8, 14), None, True),
        (datetime(2025, 6, 1), "2025-03-07", False),
        (datetime(2025, 6, 1), "now", True),
    ],
)
def test_a_file_is_stale_a_day_after_its_newest_reading(save, now, as_of, is_stale):
    made = gravida.triage(save(diary(5.0)), now=now, as_of=as_of)
    assert [warning.code for warning in made.warnings] == ["stale"] * is_stale


@pytest.mark.parametrize(("ketones", "group"), [(1.5, "urgent"), (0.6, "amber"), (0.5, "steady")])
def test_ketones_in_a_file_are_flagged_and_her_notes_are_not_printed(save, ketones, group):
    rows = [
        "id,time,glucose (mmol/L),slot,ketones,note",
        "a,2025-03-07 07:00,5.0,fasting,,",
        f"a,2025-03-07 09:00,5.0,other,{ketones},felt sick",
    ]
    made = gravida.triage(save("\n".join(rows)))
    assert made.pregnancies[0].group == group
    assert "felt sick" not in f"{made} {made.to_dict()} {made.to_html()}"
