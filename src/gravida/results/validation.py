"""The result of a validation: how well given predictions did, and their recalibration."""

from collections.abc import Mapping
from dataclasses import dataclass

from gravida.clinical.problems import Problem
from gravida.models.scorers import Scorer
from gravida.stats.assessment import Assessment
from gravida.stats.recalibration import Method
from gravida.stats.updating import Update


@dataclass(frozen=True, repr=False)
class Validated:
    """Everything that a validation found.

    `scorers` has each that was given, and then any recalibrated, under "NAME+METHOD".
    """

    file: str
    outcome: str
    simulated: bool
    assessment: Assessment
    scorers: Mapping[str, Scorer]
    updates: Mapping[str, Mapping[Method, Update | str]]
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]
    warning: str | None
