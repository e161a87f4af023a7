"""A validation's report, and its result as JSON."""

from collections.abc import Iterator
from typing import Any

from gravida.reports import scorers
from gravida.reports.evidence import results, sections, tables, verdicts
from gravida.reports.evidence.document import Document, Section
from gravida.reports.problems import problem_as_dict
from gravida.results.blocks import Block, Listing
from gravida.results.disclosure import count_text
from gravida.results.validation import Validated
from gravida.stats.assessment import Assessment
from gravida.stats.sample_size import ModelSize, cox_snell_from_auc, riley
from gravida.stats.updating import Update

SIMULATED = "Simulated data: these figures say nothing about real women."
STAND_IN = "A stand-in cohort: these are not the women, or the outcome, of this question."


def as_dict(done: Validated) -> dict[str, Any]:
    found = results.as_dict(done.assessment)
    for name, tried in done.updates.items():
        found["models"][name]["recalibration"] = results.plain(
            {m: _update(u) for m, u in tried.items()}
        )
    problems = list(map(problem_as_dict, done.problems))
    return found | {
        "simulated": done.simulated,
        "problems": problems,
        "notes": list(filter(None, [done.warning, *done.notes])),
    }


def as_text(done: Validated, width: int) -> str:
    found = done.assessment
    shown = [tables.performance(found), *map(tables.subgroups, found.breakdowns)]
    if found.comparisons:
        shown.insert(1, tables.comparisons(found))
    return _opening(done, []).as_text(shown, width)


def document(done: Validated) -> Document:
    found, names = done.assessment, list(done.assessment.models)
    if verdicts.too_few_to_show(found):
        return _opening(done, [Section("The women", [tables.flow(found)])])
    corrections = [
        tables.recalibration(n, found.models[n], tried) for n, tried in done.updates.items()
    ]
    reading = list(done.notes)
    if done.problems:
        reading.append(f"Rows or cells that could not be used: {count_text(len(done.problems))}.")
    return _opening(
        done,
        [
            sections.performance(found, names),
            sections.subgroups(found),
            Section("Recalibration", corrections),
            sections.cutoffs(found, names),
            sections.women(found),
            Section(
                "Sample size", [_enough_to_recalibrate(found), *sections.power(found, names[0])]
            ),
            Section("What was judged", list(_definitions(done))),
            Section("Methods", [sections.methods(found), *reading]),
        ],
    )


def _opening(done: Validated, parts: list[Section]) -> Document:
    found = done.assessment
    unfit = [f"{n} is unfit to score women: {s.unfit}." for n, s in done.scorers.items() if s.unfit]
    remarks = [*verdicts.differences(found), *verdicts.cautions(found)]
    if any(scorer.held_out for name, scorer in done.scorers.items() if name in done.updates):
        remarks.append("If a model was fitted on these same women, its figures here are too good.")
    return Document(
        f"Validation on {done.file}: predicting '{done.outcome}'",
        [SIMULATED] * done.simulated + list(filter(None, [done.warning])),
        {name: verdicts.verdict(found, name) for name in found.models},
        [*remarks, *unfit],
        parts,
    )


def _update(update: Update | str) -> dict[str, Any]:
    if isinstance(update, str):
        return {"refused": update}
    figures = {key: value for key, value in vars(update.figures).items() if key != "auc"}
    return {"refused": None, **figures, "ici": update.ici, "map": update.map}


def _enough_to_recalibrate(found: Assessment) -> str:
    share, auc = found.prevalence.value, next(iter(found.models.values())).auc.value
    size: ModelSize = riley(1, share, cox_snell_from_auc(min(max(auc, 0.55), 0.95), share))
    return (
        f"A validation needs at least {verdicts.ADVISED_EVENTS} women with each outcome; this one "
        f"has {found.events:,} who had it and {found.n - found.events:,} who did not. By Riley's "
        f"criteria, refitting an intercept and slope needs {size.n:,} women."
    )


def _definitions(done: Validated) -> Iterator[Block]:
    for name, scorer in done.scorers.items():
        yield f"{name}. {scorers.about(scorer)}"
        if lines := scorers.equation(scorer):
            yield Listing(lines)
