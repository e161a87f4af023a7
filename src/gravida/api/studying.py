"""`gravida.study`."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from gravida.api.reading import flattened, local_time
from gravida.errors import InputError
from gravida.intake.tables import Source
from gravida.learners.base import Estimator
from gravida.models.files import model_bytes
from gravida.reports.evidence import results, tripod
from gravida.reports.evidence import study as report
from gravida.reports.saving import write_together
from gravida.reports.spreadsheets import as_csv
from gravida.reports.terminal import terminal_width
from gravida.studies.engine import run_study
from gravida.studies.recipe import Recipe
from gravida.studies.settings import OWN_TO_A_QUESTION, Settings, checked_settings, stored_settings

QUESTIONS = ("medication", "postpartum")
_MODEL, _PREDICTIONS = "model.gravida", "predictions.csv"


@dataclass(frozen=True, repr=False)
class Study(report.Studied):
    settings: Settings

    def to_frame(self) -> pd.DataFrame:
        return results.as_frame(self.assessment)

    def to_dict(self) -> dict[str, Any]:
        return report.as_dict(self)

    def to_html(self) -> str:
        return tripod.document(self).as_html()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """The report, results, predictions, model and settings: all of them, or none."""
        _check_folder(Path(folder), self.settings)
        texts = {
            "report.html": self.to_html(),
            "results.json": json.dumps(
                self.to_dict(), indent=1, ensure_ascii=False, allow_nan=False
            ),
            _PREDICTIONS: as_csv(self.predictions),
            "study.toml": self.settings.as_toml(),
        }
        files = {name: text.encode(errors="replace") for name, text in texts.items()}
        write_together(
            Path(folder), files | ({} if self.as_published else {_MODEL: model_bytes(self.scorer)})
        )

    def save_figures(self, folder: str | os.PathLike[str]) -> None:
        """Each of the report's figures as a PDF."""
        tripod.document(self).save_figures(Path(folder))

    def __repr__(self) -> str:
        return tripod.as_text(self, terminal_width())


def study(
    question: str | os.PathLike[str],
    *sources: Source | Sequence[Source],
    external: Source | Sequence[Source] = (),
    estimators: Mapping[str, Estimator] | None = None,
    progress: bool = False,
    now: datetime | None = None,
    **options: Any,
) -> Study:
    """Fit and compare models for a question, and judge them on held-out women.

    `question` is its name, or a study's TOML file. `sources` are a table of women, and then any
    files of their readings; so is `external`. `options` are the command's, and override the file's;
    with `out`, the files are written. `estimators` are your own scikit-learn classifiers, by name,
    to be compared too. Raises `InputError` where the input cannot be used.
    """
    tables, others = _unfolded(sources), _unfolded([external])
    settings = _settings(os.fspath(question), tables, others, options)
    tables, others = _given(tables, settings.files), _given(others, settings.external)
    recipe = _recipe(settings, tables, others)
    if settings.out:
        _check_folder(Path(settings.out), settings)
    own, moment = estimators or {}, local_time(now, settings.read_options)
    found = run_study(recipe, settings, tables, others, own, moment, progress)

    this_run = _stamped(settings, [name for name in found.choice.standings if name not in own])
    is_same = settings.checksums == this_run.checksums and settings.made_by == this_run.made_by
    if settings.checksums and not is_same:
        changed = (
            "The data or Gravida's version has changed, so this run may differ from the first."
        )
        found = replace(found, notes=(*found.notes, changed))
    done = Study(**vars(found), settings=this_run)
    if settings.out:
        done.save(settings.out)
    return done


def _unfolded(sources: Sequence[Source | Sequence[Source]]) -> list[Source]:
    """A folder stands for its CSV files, in order of name."""
    found: list[Source] = []
    for source in flattened(sources):
        is_folder = not isinstance(source, pd.DataFrame) and Path(source).is_dir()
        found += sorted(Path(str(source)).glob("*.csv")) if is_folder else [source]
    return found


def _paths(tables: list[Source]) -> list[str]:
    return [os.fspath(table) for table in tables if not isinstance(table, pd.DataFrame)]


def _given(tables: list[Source], named: Sequence[str]) -> list[Source]:
    return tables if len(_paths(tables)) < len(tables) else list(named)


def _settings(
    question: str, tables: list[Source], external: list[Source], options: dict[str, Any]
) -> Settings:
    stored = next((p for p in [question, *_paths(tables)] if p.lower().endswith(".toml")), None)
    given = options | {
        "question": None if question == stored else question.lower(),
        "files": [path for path in _paths(tables) if path != stored],
        "external": _paths(external),
    }
    given = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in given.items()}
    overrides = {key: value for key, value in given.items() if value not in (None, [], {})}
    return checked_settings(
        (stored_settings(Path(stored)) if stored else {}) | overrides, stored or "study"
    )


def _recipe(settings: Settings, tables: list[Source], external: list[Source]) -> Recipe:
    name = settings.question
    if name not in QUESTIONS:
        raise InputError(f"There is no question '{name}'. Use {', '.join(QUESTIONS)}.")
    recipe: Recipe = import_module(f"gravida.studies.recipes.{name}").RECIPE
    if not tables or (max(len(tables), len(external)) > 1 and not recipe.takes_readings):
        raise InputError(f"A {name} study takes one table, with a row for each woman.")
    for option in OWN_TO_A_QUESTION:
        if getattr(settings, option) and option not in recipe.options:
            raise InputError(f"A {name} study has no setting '{option}'.")
    return recipe


def _stamped(settings: Settings, models: list[str]) -> Settings:
    """With all that a rerun needs, from any folder and whatever extras are installed."""
    files = [Path(name).resolve() for name in settings.files]
    external = [Path(name).resolve() for name in settings.external]
    checksums = []
    for path in (*files, *external):
        with path.open("rb") as file:
            checksums.append(hashlib.file_digest(file, "sha256").hexdigest())
    return settings.model_copy(
        update={
            "files": tuple(map(str, files)),
            "external": tuple(map(str, external)),
            "model": tuple(dict.fromkeys(map(report.family, models))),
            "made_by": f"gravida {version('gravida')}",
            "checksums": tuple(checksums),
        }
    )


def _check_folder(folder: Path, settings: Settings) -> None:
    nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {folder}. Give --out a folder.")
    inputs = (*settings.files, *settings.external)
    if any(Path(name).resolve() == (folder / _PREDICTIONS).resolve() for name in inputs):
        raise InputError(f"Writing to {folder} would overwrite the input. Choose another --out.")
    if settings.as_published and (folder / _MODEL).exists():
        raise InputError(
            f"{folder} holds another run's model, and this run makes none. Choose another --out."
        )
