"""A study's result, and its JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from gravida.clinical.inputs import InputSpec
from gravida.clinical.problems import Finding, Problem
from gravida.models.scorers import Scorer
from gravida.questions.question import Question
from gravida.reports import scorers
from gravida.reports.evidence import results
from gravida.reports.evidence.document import Block
from gravida.reports.evidence.tables import Table
from gravida.reports.evidence.verdicts import Verdict, verdict
from gravida.reports.problems import problem_as_dict
from gravida.stats.assessment import Assessment
from gravida.stats.baseline import BaselineRow
from gravida.stats.recalibration import Method
from gravida.stats.subgroups import Breakdown
from gravida.stats.updating import Update

AS_PUBLISHED = "-as-published"


def family(name: str) -> str:
    """A model's name without its levels: "lasso" for "lasso:1-3"."""
    return name.removesuffix(AS_PUBLISHED).partition(":")[0]


@dataclass(frozen=True)
class LaterYear:
    """`baseline` sets its women beside those of discovery."""

    year: str
    assessment: Assessment
    baseline: tuple[BaselineRow, ...]


@dataclass(frozen=True)
class Standing:
    """A held-out log loss, and how far `behind` the best it is, with that gap's `error`."""

    description: str
    validation: str
    loss: float | None = None
    behind: float = 0
    error: float = 0
    remark: str = ""

    @property
    def is_within_an_error(self) -> bool:
        return self.behind <= self.error


@dataclass(frozen=True)
class Choice:
    name: str
    best: str
    beats_chance: bool
    standings: Mapping[str, Standing]


@dataclass(frozen=True)
class Extras:
    """What a recipe adds to sections of the report, and to the JSON."""

    remarks: Sequence[str] = ()
    outcome: Sequence[Block] = ()
    sample_size: Sequence[Block] = ()
    missing: Sequence[Block] = ()
    analysis: Sequence[Block] = ()
    imbalance: Sequence[Block] = ()
    model: Sequence[Block] = ()
    performance: Sequence[Block] = ()
    published: Sequence[Table] = ()
    results: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, repr=False)
class Studied:
    """`day_one` and `external` are a sentence where they could not be judged."""

    question: Question
    moment: str
    file: str
    outcome: str
    definition: str
    simulated: bool
    stand_in: bool
    as_published: bool
    inputs: tuple[InputSpec, ...]
    parameters: int
    findings: tuple[Finding, ...]
    left_out: Mapping[str, int]
    choice: Choice
    scorer: Scorer
    assessment: Assessment
    predictions: pd.DataFrame
    years: Breakdown | None
    later: LaterYear | None
    updates: Mapping[Method, Update | str]
    day_one: Assessment | str
    external: Assessment | str | None
    extras: Extras
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]


def verdicts(done: Studied) -> dict[str, Verdict]:
    name, compared = done.choice.name, len(done.assessment.models)
    if leaks := [finding.message for finding in done.findings if finding.is_leak]:
        headline = "the data gives the outcome away, so the figures below cannot be trusted."
        return {"Unfit:": Verdict(headline, tuple(leaks))}
    if not done.choice.beats_chance:
        headline = (
            "no model that can be saved ranks women better than chance, allowing for the "
            f"{compared} compared. "
            "The model is marked unfit."
        )
        return {"Nothing was found:": Verdict(headline)}
    said = {name: verdict(done.assessment, name)}
    if done.later:
        said[f"In {done.later.year}, held back, {name}"] = verdict(done.later.assessment, name)
    if isinstance(done.external, Assessment):
        said[f"On the external women, {name}"] = verdict(done.external, name)
    return said


def as_dict(done: Studied) -> dict[str, Any]:
    found = results.as_dict(done.assessment)
    for name, model in found["models"].items():
        standing = done.choice.standings[name]
        model |= {"log_loss": standing.loss, "validation": standing.validation}
    if isinstance(done.day_one, Assessment):
        both = results.as_dict(done.day_one)
        _, (name, published) = both["models"].items()
        found["models"][name] = published | {"n": both["n"]}
        found["comparisons"] += both["comparisons"]
    external = done.external
    more = {
        "question": done.question.name,
        "verdict": " ".join(f"{name} {v.headline}" for name, v in verdicts(done).items()),
        "chosen": done.choice.name,
        "unfit": done.scorer.unfit,
        "predictors": [spec.header or spec.name for spec in done.scorer.inputs],
        "equation": scorers.equation(done.scorer),
        "mean_risk": done.predictions["risk"].mean(),
        "findings": done.findings,
        "failed": {n: s.remark for n, s in done.choice.standings.items() if s.loss is None},
        "external": results.as_dict(external)
        if isinstance(external, Assessment)
        else external and {"refused": external},
        "left_out": dict(done.left_out),
        "later_year": done.later
        and {"year": done.later.year, **results.as_dict(done.later.assessment)},
        "trend": done.years and done.years.trend,
        **done.extras.results,
        "simulated": done.simulated,
        "stand_in": done.stand_in,
        "problems": list(map(problem_as_dict, done.problems)),
        "notes": done.notes,
    }
    return found | dict(results.plain(more))
