"""Problems and input errors are data, which a terminal and a page each word their own way."""

import ast
import pickle
import re
from datetime import datetime
from pathlib import Path

import pytest

import gravida
from gravida import InputError
from gravida.clinical.fault_wording import WORDINGS
from gravida.clinical.inputs import GLUCOSE
from gravida.clinical.pregnancies import Treatment
from gravida.clinical.problems import Fault
from gravida.intake.devices.formats import Aside

SOURCE = Path(gravida.__file__).parent
OPTION = re.compile(r"(?<!\S)--([a-z][a-z-]*)")
NOW = datetime(2025, 3, 20)
HEADER = "id,time,glucose (mmol/L)\n"
GOOD_ROW = "a,2025-03-13 07:00,5.0\n"


def details_taken(code):
    words = WORDINGS[code]
    return len(set(re.findall(r"\{\d\}", f"{words.cause}{words.remedy}{words.page_remedy}")))


def calls(folder, *names):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in names:
                yield node


def literal_text(*nodes):
    parts = (part for node in nodes if node for part in ast.walk(node))
    return " ".join(str(part.value) for part in parts if isinstance(part, ast.Constant))


@pytest.mark.parametrize("code", WORDINGS)
def test_every_code_is_worded_and_names_options_only_for_the_terminal(code):
    fault = Fault(code, ("x",) * details_taken(code))
    assert re.fullmatch(r"[a-z]+(_[a-z]+)*", code)
    assert fault.message == f"{fault.cause}. {fault.remedy}."
    assert tuple(OPTION.findall(fault.message)) == fault.options
    assert not OPTION.search(fault.message_without_options)


def test_a_released_code_keeps_its_name_and_its_details():
    """Clinics' databases hold these. Add a line for a new code, and never change one."""
    lines = (Path(__file__).parent / "released_fault_codes.txt").read_text().splitlines()
    released = {code: int(count) for code, count in map(str.split, lines)}
    assert {code: details_taken(code) for code in released} == released


def test_every_fault_in_the_source_has_a_wording_for_its_details():
    for call in calls(SOURCE, "Fault", "cell_fault"):
        if call.args and isinstance(call.args[0], ast.Constant):
            code, details = call.args[0].value, call.args[1:]
            assert code in WORDINGS
            if call.func.id == "Fault" and details:
                details = getattr(details[0], "elts", None)
            if details is not None and not any(isinstance(d, ast.Starred) for d in details):
                assert (code, len(details)) == (code, details_taken(code))
    assert {Aside.ERROR, Aside.MORE_PAGES, Aside.UNKNOWN} <= WORDINGS.keys()


def test_the_remedy_for_a_treatment_lists_them_all():
    assert Fault("unknown_treatment", ("x",)).remedy == f"Use {', '.join(Treatment)}"


@pytest.mark.parametrize(
    ("row", "code", "details"),
    [
        ("a,2025-03-14 07:00,{0} {x}", "reading_unreadable", ("{0} {x}",)),
        (f"a,2025-03-14 07:00,{'z' * 99}", "reading_unreadable", (f"{'z' * 40}...",)),
        ("a,2025-03-14 07:00,forgot", "not_tested", ("forgot",)),
        ("a,2025-03-14 07:00,", "reading_empty", ()),
        (",2025-03-14 07:00,5.1", "reading_without_id", ("5.1",)),
        ("a,soon,5.1", "reading_bad_date", ("soon", "5.1")),
        ("a,2025-03-14 27:00,5.1", "reading_bad_time", ("2025-03-14 27:00", "5.1")),
        ("a,2025-04-14 07:00,5.1", "reading_in_future", ("2025-04-14 07:00", "5.1")),
        ("a,2025-03-14 07:00,<5.0", "reading_inexact", ("<5.0",)),
        ("a,2025-03-14 07:00,0.1", "reading_out_of_range", ("0.1", "0.6-33.3 mmol/L")),
        ("a,2025-03-14 07:00,95", "reading_fits_other_unit", ("95", "0.6-33.3 mmol/L", "mg/dL")),
    ],
)
def test_an_unusable_reading_has_a_code_and_keeps_its_text(save, row, code, details):
    (problem,) = gravida.read(save(HEADER + GOOD_ROW + row), now=NOW).problems
    assert problem.fault == Fault(code, details)
    assert all(detail in problem.cause for detail in details)


def test_json_gives_a_problem_its_code(save, command):
    path = save(HEADER + GOOD_ROW + "a,2025-03-14 07:00,5..2")
    (problem,) = command("read", path, "--format", "json").json["problems"]
    assert problem["code"] == "reading_unreadable"
    assert problem["message"] == "'5..2' is not one glucose value. Write one number, HI or LO."


@pytest.mark.parametrize(
    ("value", "other"), [(95, "mg/dL"), (5.3, None), (20, None), (0.1, None), (900, None)]
)
def test_another_unit_is_suggested_only_for_a_value_that_needs_it(value, other):
    assert GLUCOSE.other_unit_that_fits(value, "mmol/L") == other


def test_an_error_with_only_a_message_shows_it_everywhere():
    error = InputError("It is empty.")
    assert (str(error), error.cause, error.options) == ("It is empty.", "It is empty.", ())


def test_an_error_keeps_its_parts_between_processes():
    error = InputError("Odd.", option_hint="Set --unit.", page_hint="Choose.", options=("unit",))
    error = pickle.loads(pickle.dumps(error))
    assert (str(error), error.cause) == ("Odd. Set --unit.", "Odd. Choose.")
    assert error.options == ("unit",)


def test_intake_names_an_option_only_in_a_hint_and_lists_it():
    for call in calls(SOURCE / "intake", "InputError", "NoHeaderError", "NoRowsError"):
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        assert not OPTION.search(literal_text(*call.args, given.get("page_hint")))
        hinted = set(OPTION.findall(literal_text(given.get("option_hint")))) - {"pregnancies"}
        assert hinted <= set(literal_text(given.get("options")).split())


@pytest.mark.parametrize("in_a_folder", [False, True])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (HEADER + "a,03/04/2024 07:00,5.0", ("dates",)),
        ("id,time,glucose\na,2025-03-13 07:00,20", ("unit",)),
        ("this,that\n1,2", ("column",)),
        (HEADER + "a,2025-04-14 07:00,5.0", ("dates", "timezone")),
        (HEADER + "a,2025-03-14 07:00,5..2", ()),
    ],
)
def test_a_doubt_gives_its_options_as_data(save, text, options, in_a_folder):
    path = save(text)
    with pytest.raises(InputError) as raised:
        gravida.read(path.parent if in_a_folder else path, now=NOW)
    error = raised.value
    assert error.options == options == tuple(dict.fromkeys(OPTION.findall(str(error))))
    assert not OPTION.search(error.cause)
    assert "readings.csv" in error.cause
    assert error.cause.endswith(".")


def test_an_unread_file_in_a_folder_can_be_worded_without_options(save):
    save(HEADER + GOOD_ROW, "a.csv")
    (problem,) = gravida.read(save(HEADER + "b,03/04/2024 07:00,5", "b.csv").parent).problems
    assert problem.message.endswith("settles it. Set --dates dmy or --dates mdy.")
    assert problem.fault.message_without_options.endswith("settles it.")
