"""Leave out the women of whom a question is not asked. Easy to predict, they flatter."""

import re
from collections.abc import Callable

import numpy as np

from gravida.clinical.catalogue import known_inputs
from gravida.clinical.diagnosis import CRITERIA, load_criteria
from gravida.clinical.problems import Finding
from gravida.errors import InputError
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.cohorts.outcomes import read_outcomes
from gravida.intake.tables.columns import Column, quoted
from gravida.intake.tables.headers import words
from gravida.learners.hazards import FollowUp
from gravida.questions import overt
from gravida.questions.pathway import GDM_HEADER
from gravida.questions.visits import RESULTS
from gravida.results.disclosure import count_text
from gravida.stats.arrays import Flags, Floats

_PREVALENT, _NO_GDM = "she had the outcome or diabetes at the start", "she did not have GDM"
_DIABETES = r"(?:type [12] )?(?:diabetes(?: mellitus)?|diabetic|dm|t ?[12] ?dm?)"
_DIABETES_ALREADY = re.compile(
    rf"(?:pre ?(?:existing|gestational|pregnancy)|known|prevalent|baseline|chronic) "
    rf"{_DIABETES}\b.*|{_DIABETES} (?:at |before )?"
    r"(?:baseline|entry|enrol?lment|booking|start|pregnancy)\b.*"
)
# A few women with GDM have a normal OGTT: their readings or a later test diagnosed them.
_MOST_NORMAL_WITH_GDM = 0.2
_HARDLY_EVER = 0.2


def leave_out_prevalent(cohort: Cohort, rows: Flags, header: str, shown_by: str) -> None:
    """Leave out women who had the outcome at the start, with a finding that counts them."""
    if rows.any():
        message = (
            f"Women who had the outcome or diabetes at the start ({shown_by}): "
            f"{count_text(int(rows.sum()))}. They were left out."
        )
        cohort.findings.append(Finding("prevalent_cases", header, message))
        cohort.leave_out(rows, _PREVALENT)


def by_follow_up(cohort: Cohort, timed: FollowUp, header: str) -> FollowUp:
    """Leave out the women whose outcome came on or before day 0. Return the others' follow-up."""
    rows = timed.event & (timed.days <= 0)
    leave_out_prevalent(cohort, rows, header, f"{quoted(header)} is 0 or less")
    return timed.take(~rows)


def by_known_diabetes(cohort: Cohort, outcome: str | None) -> None:
    """Leave out the women whom a column such as "Pre-existing diabetes" marks."""
    for header in _headers(cohort, _DIABETES_ALREADY, outcome):
        if (said := _yes_or_no(cohort, header)) is not None:
            leave_out_prevalent(cohort, said == 1, header, f"by {quoted(header)}")


def by_results(cohort: Cohort, is_at_the_start: Callable[[Column], bool]) -> None:
    """Leave out the women with a result in the range of diabetes, as `gravida score` does."""
    found = overt.in_range_of_diabetes(cohort, is_at_the_start)
    if headers := [column.header for column, rows in found.items() if rows.any()]:
        shown_by = f"{' or '.join(map(quoted, headers))} is in the range of diabetes"
        leave_out_prevalent(cohort, np.any(list(found.values()), axis=0), headers[0], shown_by)


def says_gdm(cohort: Cohort) -> bool:
    """Return whether a column plainly says who had GDM."""
    headers = _headers(cohort, GDM_HEADER, None)
    return any(_yes_or_no(cohort, header) is not None for header in headers)


def by_gdm_column(cohort: Cohort, outcome: str | None) -> None:
    """Leave out the women who did not have GDM, by a column that says so."""
    for header in _headers(cohort, GDM_HEADER, outcome):
        if (said := _yes_or_no(cohort, header)) is None:
            cohort.notes.append(
                f"{cohort.name}: {quoted(header)} may say who had GDM, but could not be read. "
                "Keep only those who did with --where."
            )
        elif (said == 0).any():
            message = (
                f"Women who did not have GDM, by {quoted(header)}: "
                f"{count_text(int((said == 0).sum()))}. They were left out."
            )
            cohort.findings.append(Finding("ineligible", header, message))
            cohort.leave_out(said == 0, _NO_GDM)


def by_tolerance_test(cohort: Cohort, outcome: Floats, may_leave_out: bool) -> None:
    """Notice an extract of all pregnancies, by its many normal OGTTs.

    Those women are left out if they hardly ever have the outcome. Otherwise they may have been
    diagnosed in another way, and are only reported.
    """
    normal, known = _has_normal_ogtt(cohort), ~np.isnan(outcome)
    if (normal & known).sum() < _MOST_NORMAL_WITH_GDM * known.sum():
        return
    others = outcome[known & ~normal]
    are_healthy = len(others) and outcome[known & normal].mean() < _HARDLY_EVER * others.mean()
    message = (
        f"Women whose OGTT is normal by every set of criteria: {count_text(int(normal.sum()))}. "
    )
    if are_healthy and may_leave_out:
        message += "They seem never to have had GDM, and were left out."
        cohort.leave_out(normal, "her OGTT was normal")
    else:
        message += "If they never had GDM, they flatter the model: leave them out with --where."
    cohort.findings.append(Finding("ineligible", None, message))


def _has_normal_ogtt(cohort: Cohort) -> Flags:
    specs = {name: known_inputs()[name] for name in RESULTS}
    needed = ("fasting", "two_hour")
    try:
        is_tested = all(cohort.has(specs[name]) for name in needed)
        results = {name: cohort.measured(spec) for name, spec in specs.items() if is_tested}
    except InputError:
        # Such a column is reported when it is read as a predictor.
        results = {}
    if not results:
        return np.zeros(len(cohort), bool)
    rules = [
        rule for c in map(load_criteria, CRITERIA.names()) if not c.postnatal for rule in c.rules
    ]
    doubtful = [
        *(reached for rule in rules for reached in rule.reached(results).values()),
        *(result.unusable for result in results.values()),
        *(~results[name].known for name in needed),
    ]
    return np.asarray(~np.any(doubtful, axis=0))


def _headers(cohort: Cohort, pattern: re.Pattern[str], outcome: str | None) -> list[str]:
    headers = (column.header for column in cohort.columns if column.header != outcome)
    return [header for header in headers if pattern.fullmatch(words(header))]


def _yes_or_no(cohort: Cohort, header: str) -> Floats | None:
    """Read a column as 1, 0 or NaN, if it is plain which of its values is the yes."""
    try:
        return read_outcomes(cohort.headed(header, ""), (), (), cohort.options.missing, "").value
    except InputError:
        return None
