"""`gravida.study`."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from gravida.api.reading import flattened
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
from gravida.studies.settings import Settings, checked_settings, stored_settings

QUESTIONS = ("postpartum",)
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
    external: Source | None = None,
    estimators: Mapping[str, Estimator] | None = None,
    progress: bool = False,
    **options: Any,
) -> Study:
    """Fit and compare models for a question, and judge them on held-out women.

    `question` is its name, or a study's TOML file. `options` are the command's, and override the
    file's; with `out`, the files are written. `estimators` are your own scikit-learn
    classifiers, by name, to be compared too. Raises `InputError` where the input cannot be used.
    """
    tables = flattened(sources)
    settings = _settings(os.fspath(question), tables, external, options)
    if settings.question not in QUESTIONS:
        raise InputError(f"There is no question '{settings.question}'. Use {', '.join(QUESTIONS)}.")
    tables = tables if any(isinstance(t, pd.DataFrame) for t in tables) else list(settings.files)
    if len(tables) != 1:
        raise InputError("A study takes one table, with a row for each woman.")
    if settings.out:
        _check_folder(Path(settings.out), settings)
    recipe: Recipe = import_module(f"gravida.studies.recipes.{settings.question}").RECIPE
    elsewhere = external if isinstance(external, pd.DataFrame) else settings.external
    found = run_study(recipe, settings, tables[0], elsewhere, estimators or {}, progress)

    this_run = _stamped(
        settings, [n for n in found.choice.standings if n not in (estimators or {})]
    )
    if settings.checksums and (settings.checksums, settings.made_by) != (
        this_run.checksums,
        this_run.made_by,
    ):
        changed = (
            "The data, or Gravida's version, is not that of the first run, so results may differ."
        )
        found = replace(found, notes=(*found.notes, changed))
    done = Study(**vars(found), settings=this_run)
    if settings.out:
        done.save(settings.out)
    return done


def _settings(
    question: str, tables: list[Source], external: Source | None, options: dict[str, Any]
) -> Settings:
    paths = [os.fspath(table) for table in tables if not isinstance(table, pd.DataFrame)]
    stored = next((p for p in [question, *paths] if p.lower().endswith(".toml")), None)
    given = options | {
        "question": None if question == stored else question.lower(),
        "files": [path for path in paths if path != stored],
        "external": None if isinstance(external, pd.DataFrame) else external,
    }
    given = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in given.items()}
    overrides = {key: value for key, value in given.items() if value not in (None, [], {})}
    return checked_settings(
        (stored_settings(Path(stored)) if stored else {}) | overrides, stored or "study"
    )


def _stamped(settings: Settings, models: list[str]) -> Settings:
    """With all that a rerun needs, from any folder and whatever extras are installed."""
    files = [Path(name).resolve() for name in settings.files]
    external = Path(settings.external).resolve() if settings.external else None
    checksums = []
    for path in filter(None, [*files, external]):
        with path.open("rb") as file:
            checksums.append(hashlib.file_digest(file, "sha256").hexdigest())
    return settings.model_copy(
        update={
            "files": tuple(map(str, files)),
            "external": external and str(external),
            "model": tuple(name for name in models if not name.endswith(report.AS_PUBLISHED)),
            "made_by": f"gravida {version('gravida')}",
            "checksums": tuple(checksums),
        }
    )


def _check_folder(folder: Path, settings: Settings) -> None:
    nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {folder}. Give --out a folder.")
    inputs = filter(None, [*settings.files, settings.external])
    if any(Path(name).resolve() == (folder / _PREDICTIONS).resolve() for name in inputs):
        raise InputError(f"Writing to {folder} would overwrite the input. Choose another --out.")
    if settings.as_published and (folder / _MODEL).exists():
        raise InputError(
            f"{folder} holds another run's model, and this run makes none. Choose another --out."
        )
