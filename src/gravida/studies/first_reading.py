"""Read a table for `gravida describe`, which goes on wherever a study would stop."""

from dataclasses import dataclass, replace
from datetime import datetime

from gravida.clinical.inputs import ID
from gravida.clinical.problems import Problem
from gravida.errors import Errors
from gravida.intake.cohorts.cohort import Cohort
from gravida.intake.cohorts.dictionary import Dictionary, Entry, Use
from gravida.intake.cohorts.opening import open_cohort
from gravida.intake.cohorts.outcomes import typos
from gravida.intake.cohorts.preparation import with_distinct_headers
from gravida.intake.tables.columns import Column
from gravida.intake.tables.headers import key, words
from gravida.intake.tables.table import Source
from gravida.studies.dictionary_draft import drafted
from gravida.studies.extract import open_extract, read_extract
from gravida.studies.recipe import Recipe
from gravida.studies.settings import Settings

_MOST_SPELLINGS = 12
_OF_THE_ROWS = ("repeated_women", "prevalent_cases", "ineligible")
_CHECK_THE_TYPOS = "Check the recode, which corrects what look like slips in typing."


@dataclass(frozen=True)
class FirstReading:
    """A draft dictionary, and the `errors` that would stop a study that used it as it is."""

    dictionary: Dictionary
    errors: Errors
    notes: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()


def first_reading(
    source: Source, recipe: Recipe, settings: Settings, given: Dictionary, now: datetime
) -> FirstReading:
    """Draft a dictionary, with guesses that a study would not make unasked, such as the outcome."""
    options, errors = settings.read_options, Errors()
    headers = [settings.outcome or "outcome", *(entry.column for entry in given.entries)]
    table, _ = with_distinct_headers(open_cohort(source, options, recipe.inputs, headers))
    ids = table.all_named(ID)
    guesses = [Entry(column.header, Use.ID) for column in ids if len(ids) > 1]
    with errors.gathered():
        cohort = open_extract([source], recipe, settings, options, _with(guesses, given))
        if (outcome := _outcome(cohort, recipe, settings)) is not None:
            recode = "; ".join(f"{slip}={meant}" for slip, meant in typos(outcome).items())
            guesses.append(Entry(outcome.header, Use.OUTCOME, recode=recode))
            cohort = open_extract([source], recipe, settings, options, _with(guesses, given))
        extract = read_extract(cohort, (), recipe, settings, now)
        guessed = {guess.column: guess for guess in guesses if guess.column not in given}
        cohort.dictionary = given
        entries = [_with_guess(e, guessed.get(e.column)) for e in drafted(extract).entries]
        of_rows = (f.message for f in extract.findings if f.kind in _OF_THE_ROWS)
        notes = tuple(dict.fromkeys([*cohort.notes, *of_rows]))
        return FirstReading(
            Dictionary(tuple(entries)), extract.errors, notes, cohort.sorted_problems()
        )
    columns = (column.header for column in table.every_column if column.header)
    return FirstReading(Dictionary(tuple(map(given.__getitem__, columns))), errors)


def _with(guesses: list[Entry], given: Dictionary) -> Dictionary:
    new = (guess for guess in guesses if guess.column not in given)
    return replace(given, entries=(*given.entries, *new))


def _with_guess(entry: Entry, guess: Entry | None) -> Entry:
    if guess is None or not guess.recode:
        return entry
    return replace(entry, recode=guess.recode, note=f"{_CHECK_THE_TYPOS} {entry.note}".strip())


def _outcome(cohort: Cohort, recipe: Recipe, settings: Settings) -> Column | None:
    """Return the column named as the outcome, or else the only one that is headed like it."""
    if header := settings.outcome or cohort.header_used_as(Use.OUTCOME):
        with Errors().gathered():
            return cohort.headed(header, "--outcome")
        return None
    headed = [column for column in cohort.columns if key(column.header) == "outcome"]
    likely = headed or [
        column
        for column in cohort.columns
        if recipe.question.outcome_header.fullmatch(words(column.header))
        and len(column.distinct) <= _MOST_SPELLINGS
    ]
    return likely[0] if len(likely) == 1 else None
