"""The one path of every study: read, audit, split, fit, choose, evaluate."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone

from gravida.errors import InputError
from gravida.intake.cohorts import Cohort
from gravida.intake.tables import Source
from gravida.learners.base import Estimator
from gravida.learners.chained import ChainedImputer
from gravida.learners.export.chains import CannotExportError
from gravida.learners.tuning import Tuned
from gravida.models.published import load_score
from gravida.models.scorers import Scorer
from gravida.reports.evidence.study import AS_PUBLISHED, Choice, Studied
from gravida.stats.arrays import Floats
from gravida.stats.assessment import Assessment, Sample, assess, judged_rows
from gravida.stats.evaluation import Predicted
from gravida.studies import packaging, samples
from gravida.studies.choosing import choose
from gravida.studies.dataset import Dataset, read_dataset
from gravida.studies.external import externally
from gravida.studies.fitting import Candidate, Trial, trials
from gravida.studies.recipe import Fitted, Recipe
from gravida.studies.settings import Settings
from gravida.studies.splitting import in_folds
from gravida.studies.validation import predicted


def run_study(
    recipe: Recipe,
    settings: Settings,
    source: Source,
    external: Source | None,
    estimators: Mapping[str, Estimator],
    progress: bool,
) -> Studied:
    headers = [settings.outcome or "outcome", *settings.predictor]
    cohort = Cohort(source, settings.read_options, recipe.inputs, headers)
    data = read_dataset(cohort, recipe.outcome(cohort, settings), recipe.question, settings)
    described = list(map(samples.as_variable, data.inputs))
    subgroups = samples.subgroups(cohort, settings.subgroup) or samples.ethnicity(cohort)
    sample = Sample(data.outcome.values, data.groups, described, subgroups, seed=settings.seed)
    # Read now, so that a slip in its name costs no waiting.
    elsewhere = (
        None
        if external is None
        else Cohort(external, cohort.options.for_another_file(), recipe.inputs, headers)
    )
    outcome_elsewhere = elsewhere and recipe.outcome(elsewhere, settings)

    run = partial(trials, jobs=settings.jobs, progress=progress)
    tried = run(_candidates(recipe, data, settings, estimators), data)
    scorers, barred = _scorers(tried, data, recipe)
    choice = choose(tried, barred, data)

    held_out = {
        n: Predicted.risks(_on_every_row(t, data)) for n, t in tried.items() if not t.failure
    }
    found = assess(
        sample, held_out, [(choice.name, name) for name in held_out if name != choice.name]
    )
    scorer = _finished(scorers[choice.name], data, found, choice)
    checked = None
    if elsewhere and outcome_elsewhere:
        checked = externally(scorer, elsewhere, outcome_elsewhere.values, data, settings.seed)
    day_one = _against_day_one(recipe, data, sample, choice.name, held_out[choice.name])
    extras = recipe.extras(Fitted(settings, data, tried, scorers, choice, run))
    read = [cohort, *([elsewhere] if elsewhere else [])]
    return Studied(
        question=recipe.question,
        file=cohort.name,
        outcome=data.outcome.name,
        definition=data.outcome.definition,
        simulated=bool(cohort.simulated.any()),
        stand_in=settings.stand_in,
        as_published=settings.as_published,
        inputs=tuple(measured.spec for measured in data.inputs),
        parameters=len(data.encode.features),
        findings=data.findings,
        choice=choice,
        scorer=scorer,
        assessment=found,
        predictions=_predictions(data, scorer, held_out[choice.name].rank),
        day_one=day_one,
        external=checked,
        extras=extras,
        problems=tuple(problem for table in read for problem in table.sorted_problems()),
        notes=tuple(dict.fromkeys(note for table in read for note in table.notes)),
    )


def _candidates(
    recipe: Recipe, data: Dataset, settings: Settings, estimators: Mapping[str, Estimator]
) -> list[Candidate]:
    offered = recipe.candidates(data, settings)
    names = list(dict.fromkeys(c.name.removesuffix(AS_PUBLISHED) for c in offered))
    for name in settings.model:
        if name not in names:
            raise InputError(
                f"There is no model '{name}' here. Use {', '.join(names)}. "
                "LightGBM and CatBoost need the boosters extra."
            )
    wanted = [c for c in offered if c.name.removesuffix(AS_PUBLISHED) in (settings.model or names)]
    for name, estimator in estimators.items():
        if name in names or not hasattr(estimator, "predict_proba"):
            raise InputError(f"The estimator '{name}' needs a name of its own, and predict_proba.")
        unseeded = [
            k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
        ]
        own = Tuned(
            clone(estimator).set_params(**dict.fromkeys(unseeded, settings.seed)),
            imputer=ChainedImputer(),
        )
        splits = in_folds(data, 10, settings.seed)
        wanted.append(
            Candidate(name, f"Your own {type(estimator).__name__}", own, splits, eligible=False)
        )
    return wanted


def _scorers(
    tried: Mapping[str, Trial], data: Dataset, recipe: Recipe
) -> tuple[dict[str, Scorer], dict[str, str]]:
    """Those that a model file can hold, and why it cannot hold the others."""
    scorers, barred = {}, {}
    for name, trial in tried.items():
        if not trial.candidate.eligible:
            barred[name] = "compared only"
        elif not trial.failure:
            try:
                scorers[name] = packaging.as_scorer(trial, data, recipe.question)
            except CannotExportError as error:
                barred[name] = f"compared only: {error}"
    return scorers, barred


def _on_every_row(trial: Trial, data: Dataset) -> Floats:
    risk = np.full(len(data.learnt), np.nan)
    risk[data.learnt] = trial.risk
    return risk


def _finished(scorer: Scorer, data: Dataset, found: Assessment, choice: Choice) -> Scorer:
    reasons = [finding.message.split(". ")[0] for finding in data.findings if finding.is_leak]
    if not choice.beats_chance:
        reasons.append("it ranks women no better than chance")
    figures = found.models[choice.name].headline
    return scorer.model_copy(
        update={
            "unfit": "; ".join(reasons) or None,
            "held_out": {name: estimate for name, estimate in figures.items() if estimate},
            "importance": packaging.importance(scorer, data),
        }
    )


def _predictions(data: Dataset, scorer: Scorer, held_out: Floats) -> pd.DataFrame:
    """A row with no outcome played no part in the final fit, so that serves for her."""
    unseen = scorer.predict(data.values[:, packaging.input_positions(scorer, data)]).rank
    columns = {
        "id": data.cohort.ids,
        "outcome": pd.Series(data.outcome.values).astype("Int8").array,
        "risk": np.where(data.learnt, held_out, unseen),
    }
    return pd.DataFrame(columns, data.cohort.index)


def _against_day_one(
    recipe: Recipe, data: Dataset, sample: Sample, name: str, held_out: Predicted
) -> Assessment | str:
    """On the rows that have the published score's inputs, or else why not."""
    score = load_score(recipe.question.day_one)
    if absent := [spec.name for spec in score.inputs if not data.cohort.has(spec)]:
        return (
            f"The published score {score.name} was not compared, as there is no column for "
            f"{', '.join(absent)}."
        )
    try:
        both = {
            name: held_out,
            score.name: predicted(score, list(map(data.cohort.measured, score.inputs))),
        }
        samples.refuse_one_outcome(
            sample.outcome, judged_rows(sample.outcome, both), data.cohort.name
        )
    except InputError as error:
        return f"The published score {score.name} was not compared. {error}"
    return assess(replace(sample, described=(), subgroups=()), both, [(name, score.name)])
