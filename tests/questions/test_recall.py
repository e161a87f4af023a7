"""Who is owed which test, by NICE NG3's timetable, and what each question may know."""

from dataclasses import replace
from datetime import date, timedelta

import pytest

from gravida.clinical.diagnosis import load_criteria
from gravida.clinical.pregnancies import Treatment
from gravida.clinical.quantities import Quantity
from gravida.models.published import load_score
from gravida.questions import pathway, recall, type2
from gravida.questions.catalogue import QUESTIONS
from gravida.questions.pathway import Journey
from gravida.questions.visits import Stage, Visit

DUE = BORN = date(2025, 1, 1)


def week(number):
    return DUE + timedelta(weeks=number - 40)


def after(days):
    return BORN + timedelta(days)


def tolerance(weeks, result, **values):
    return Visit(Stage.TOLERANCE_TEST, week(weeks), values, result)


def later(days, result):
    return Visit(Stage.POSTNATAL_TEST if days < 365 else Stage.YEARLY_TEST, after(days), {}, result)


def action(days, what):
    return Visit(Stage.ACTION, after(days), {"action": what})


HAD_GDM = Visit(Stage.BOOKING, week(10), {"previous_gdm": "yes"})


@pytest.mark.parametrize(
    ("visits", "weeks", "status"),
    [
        ([], 23, "later"),
        ([], 24, "due"),
        ([], 28, "due"),
        ([], 29, "overdue"),
        ([HAD_GDM], 10, "due"),
        ([HAD_GDM], 15, "overdue"),
        ([HAD_GDM, tolerance(12, "normal")], 15, "later"),
        ([HAD_GDM, tolerance(12, "normal")], 24, "due"),
        ([tolerance(25, "incomplete")], 26, "due"),
        ([tolerance(25, "normal")], 30, None),
    ],
)
def test_a_tolerance_test(visits, weeks, status):
    owed = recall.tolerance_test(Journey("a", False, DUE, visits=visits), week(weeks))
    assert (owed and owed.status) == status


@pytest.mark.parametrize(
    ("visits", "days", "expected"),
    [
        ([], 41, "postnatal-test later"),
        ([], 42, "postnatal-test due"),
        ([], 91, "postnatal-test due"),
        ([], 92, "postnatal-test overdue"),
        ([], 4_000, "postnatal-test overdue"),
        ([later(2, "normal")], 50, "postnatal-test due"),
        ([later(50, "incomplete")], 60, "postnatal-test due"),
        ([later(50, "normal")], 414, "yearly-test later"),
        ([later(50, "normal")], 415, "yearly-test due"),
        ([later(50, "normal")], 506, "yearly-test overdue"),
        ([later(2, "diabetes")], 3, "postnatal-test abnormal"),
        ([later(50, "prediabetes"), later(400, "normal")], 401, "postnatal-test abnormal"),
        ([later(50, "prediabetes"), action(60, "reminded")], 61, "postnatal-test abnormal"),
        ([later(50, "prediabetes"), action(60, "result acted on")], 61, "yearly-test later"),
        ([action(60, "result acted on"), later(400, "diabetes")], 401, "yearly-test abnormal"),
        ([later(50, "diabetes"), action(60, "left our area")], 61, "postnatal-test abnormal"),
        ([later(50, "diabetes"), action(60, "under diabetes care")], 900, None),
        ([action(60, "left our area")], 900, None),
        ([action(60, "result acted on"), later(55, "diabetes")], 61, "postnatal-test abnormal"),
        ([later(60, "diabetes"), action(60, "result acted on")], 74, "postnatal-test due"),
        ([later(60, "diabetes"), action(60, "result acted on")], 75, "postnatal-test overdue"),
        ([later(50, "raised")], 51, "postnatal-test abnormal"),
        ([later(50, "raised"), action(60, "result acted on")], 61, "yearly-test later"),
        ([later(9, "raised"), action(60, "result acted on")], 61, "postnatal-test due"),
        ([tolerance(26, "raised")], 50, "postnatal-test due"),
        ([tolerance(9, "overt"), action(-9, "result acted on")], 1, "tolerance-test abnormal"),
        ([tolerance(9, "overt")], 1, "tolerance-test abnormal"),
        ([later(50, "normal"), later(60, "unread")], 61, "postnatal-test abnormal"),
        ([later(60, "unread"), later(60, "normal")], 61, "postnatal-test abnormal"),
        ([later(50, "unread"), later(60, "normal")], 61, "postnatal-test abnormal"),
        ([later(50, "unread"), action(60, "result acted on")], 61, "postnatal-test due"),
        ([action(60, "left our area"), later(400, "normal")], 900, "yearly-test overdue"),
    ],
)
@pytest.mark.parametrize("is_loss", [False, True])
def test_after_birth(visits, days, expected, is_loss):
    visits = [replace(visit, entered=i) for i, visit in enumerate(visits)]
    her = Journey("a", True, ended_on=BORN, is_loss=is_loss, visits=visits)
    owed = recall.after_birth(her, after(days))
    assert (owed and f"{owed.stage} {owed.status}") == expected


def test_a_question_knows_nothing_from_after_it_is_asked():
    visits = [
        HAD_GDM,
        tolerance(26, "gdm", fasting=Quantity(5.8, "mmol/L")),
        tolerance(33, "gdm", fasting=Quantity(6.6, "mmol/L")),
        Visit(Stage.BIRTH, BORN, {"breastfed": "yes"}),
        Visit(Stage.POSTNATAL_TEST, after(50), {"fasting": Quantity(7.5, "mmol/L")}, "diabetes"),
    ]
    treatments = [(week(30), Treatment.INSULIN)]
    her = Journey("a", True, DUE, week(26), BORN, treatments=treatments, visits=visits)
    booked = {"previous_gdm": "yes"}
    diagnosed = booked | {
        "gestation_at_diagnosis": Quantity(182, "days"),
        "fasting": Quantity(5.8, "mmol/L"),
    }
    assert {name: question.inputs(her) for name, question in QUESTIONS.items()} == {
        "screening": booked,
        "medication": diagnosed,
        "postpartum": diagnosed | {"insulin": "yes"},
        "type2": diagnosed | {"insulin": "yes", "breastfed": "yes"},
    }


def test_when_each_question_is_asked():
    her = Journey("a", True, DUE, week(26), BORN, visits=[HAD_GDM])
    assert [q.asked_on(her) for q in QUESTIONS.values()] == [week(10), week(26), week(36), BORN]
    her = replace(her, has_gdm=False)
    assert [q.asked_on(her) for q in QUESTIONS.values()] == [week(10), None, None, None]


@pytest.mark.parametrize(
    ("tests", "days", "outcome"),
    [
        ([later(400, "diabetes"), later(410, "diabetes")], 1_000, None),
        ([later(400, "diabetes"), later(410, "diabetes")], 2_000, True),
        ([later(400, "diabetes"), action(410, "under diabetes care")], 2_000, True),
        ([later(400, "diabetes")], 2_000, None),
        ([later(400, "diabetes"), later(400, "diabetes")], 2_000, None),
        ([later(400, "diabetes"), later(410, "normal"), later(800, "diabetes")], 2_000, None),
        ([later(400, "normal")], 2_000, None),
        ([later(1_900, "normal")], 2_000, False),
        ([later(1_900, "diabetes"), later(1_910, "diabetes")], 2_000, False),
    ],
)
def test_a_five_year_risk_is_judged_at_five_years(tests, days, outcome):
    her = Journey("a", True, ended_on=BORN, visits=tests)
    assert type2.QUESTION.outcome_for(load_score("koehler"), her, after(days)) is outcome


def test_a_woman_who_was_never_tested_has_no_outcome():
    her = Journey("a", False, DUE, ended_on=BORN, visits=[HAD_GDM, tolerance(12, "normal")])
    assert {question.outcome(her) for question in QUESTIONS.values()} == {None}


def test_her_age_at_a_yearly_test_counts_the_years_since_booking():
    booking = Visit(Stage.BOOKING, week(10), {"age": Quantity(33, "years")})
    her = Journey("a", True, DUE, ended_on=BORN, visits=[booking, later(800, "normal")])
    assert type2.yearly_inputs(her)["age"] == Quantity(35, "years")


def test_no_routine_letter_goes_to_a_woman_who_has_diabetes_or_is_pregnant():
    once = [later(50, "diabetes"), replace(action(60, "result acted on"), entered=1)]
    twice = [once[0], later(55, "diabetes"), once[1]]
    well = Journey("a", True, ended_on=BORN)
    pregnant, _ = pathway.together([well, Journey("a", False)])
    women = (well, replace(well, visits=once), replace(well, visits=twice), pregnant)
    letters = [recall.after_birth(her, after(500)).has_letter for her in women]
    assert letters == [True, True, False, False]


def test_her_other_pregnancies_are_known():
    moved = Journey("a", True, ended_on=BORN, is_followed_up=False)
    ill = replace(moved, visits=[later(50, "diabetes")])
    lost = Journey("a", False, ended_on=after(700), is_loss=True)
    assert recall.after_birth(moved, after(800)) is None
    assert recall.after_birth(ill, after(800)).result == "diabetes"
    first, _ = pathway.together([moved, lost])
    assert (recall.after_birth(first, after(800)).status, first.is_bereaved) == ("overdue", True)
    confirmed = replace(ill, visits=[*ill.visits, later(60, "diabetes")])
    for earlier, expected in ((ill, ("unconfirmed", True)), (confirmed, ("known diabetes", False))):
        _, again = pathway.together([earlier, Journey("a", False, after(1_000))])
        owed = recall.tolerance_test(again, after(800))
        assert (owed.status, owed.result, owed.has_letter) == ("abnormal", *expected)


@pytest.mark.parametrize(
    ("days", "status"), [(27, "later"), (28, "due"), (84, "due"), (85, "overdue")]
)
def test_adas_window_is_four_to_twelve_weeks(days, status):
    her = Journey("a", True, ended_on=BORN, test_weeks=load_criteria("ada-postnatal").test_weeks)
    assert recall.after_birth(her, after(days)).status == status
    assert replace(her, visits=[later(28, "normal")]).last_settled_on == after(28)


@pytest.mark.parametrize(("weeks", "counts"), [(27, True), (30, True), (31, False)])
def test_an_hba1c_soon_after_her_diagnosis_counts_but_a_later_glucose_does_not(weeks, counts):
    fasting, hba1c = Quantity(5.8, "mmol/L"), Quantity(38, "mmol/mol")
    tests = [
        tolerance(26, "gdm", fasting=fasting),
        tolerance(weeks, "incomplete", hba1c=hba1c, fasting=Quantity(4.5, "mmol/L")),
    ]
    known = QUESTIONS["medication"].inputs(Journey("a", True, DUE, week(26), visits=tests))
    assert (known["fasting"], known.get("hba1c")) == (fasting, hba1c if counts else None)


@pytest.mark.parametrize(
    ("changes", "stopped"),
    [
        ({}, BORN),
        ({"is_loss": True}, BORN),
        ({"visits": [later(50, "diabetes")]}, BORN),
        ({"ended_on": None}, None),
        ({"is_followed_up": False}, None),
        ({"treatments": [(week(30), Treatment.DIET)]}, None),
        ({"treatments": [(after(1), Treatment.INSULIN)]}, None),
        ({"visits": [tolerance(9, "overt")]}, None),
        ({"other_follow_up": [later(-700, "diabetes")]}, None),
    ],
)
def test_a_birth_stops_her_drugs_unless_she_may_have_diabetes(changes, stopped):
    her = Journey("a", True, ended_on=BORN, treatments=[(week(30), Treatment.INSULIN)])
    assert replace(her, **changes).drugs_stopped_on == stopped
