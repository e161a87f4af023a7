"""The morning list: one pure function for the command line, the clinic and a replay."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd

from gravida.clinical.pregnancies import SIMULATED_PREFIX, Pregnancy, Review
from gravida.clinical.problems import Problem
from gravida.clinical.targets import TargetSet
from gravida.clinical.units import Unit
from gravida.monitoring import wording
from gravida.monitoring.forecast import BuiltInForecast, Forecaster, Model
from gravida.monitoring.groups import Group
from gravida.monitoring.history import History, histories
from gravida.monitoring.list_warnings import ListWarning
from gravida.monitoring.placement import Case, Entry, Rules, View
from gravida.monitoring.reviews import Standing, review_in_table

WATCHED_AFTER_ENDING = timedelta(days=14)


@dataclass(frozen=True)
class Worklist:
    """`pregnancies` are in list order. `warnings` concern the whole list and belong at its top."""

    as_of: datetime
    pregnancies: tuple[Entry, ...]
    problems: tuple[Problem, ...]
    targets: TargetSet
    forecast_basis: str
    warnings: tuple[ListWarning, ...]
    shown_in: Unit | None = None
    forecaster: Forecaster | None = None

    @property
    def backlog(self) -> dict[Group, int]:
        counts = Counter(entry.group for entry in self.pregnancies)
        return {group: counts[group] for group in Group}

    @property
    def simulated(self) -> bool:
        return any(entry.id.startswith(SIMULATED_PREFIX) for entry in self.pregnancies)


def worklist(
    readings: pd.DataFrame,
    pregnancies: Sequence[Pregnancy] | None = None,
    reviews: Sequence[Review] | None = None,
    problems: Sequence[Problem] = (),
    *,
    targets: TargetSet,
    as_of: datetime,
    forecaster: Forecaster | None = None,
    model: Model | None = None,
    shown_in: Unit | None = None,
) -> Worklist:
    """Every open pregnancy in one group, in order, from what was known at `as_of`.

    `readings` is a readings table with no duplicates. Where `reviews` is None, each pregnancy's
    `last_review` stands in for them. With no `forecaster`, the built-in one is used, with this
    caseload's population figures. A `model` refines its forecasts.
    """
    problems = [problem for problem in problems if (problem.known_at or as_of) <= as_of]
    registered = {pregnancy.id: pregnancy for pregnancy in pregnancies or ()}
    ids = sorted({*registered, *readings["id"].cat.categories, *filter(None, _unread(problems))})
    return from_histories(
        histories(readings, [registered.get(i) or Pregnancy(i) for i in ids], targets, as_of),
        None if pregnancies is None else registered.keys(),
        reviews,
        problems,
        _last_arrival(readings, as_of),
        targets=targets,
        as_of=as_of,
        forecaster=forecaster,
        model=model,
        shown_in=shown_in,
    )


def from_histories(
    everyone: Sequence[History],
    registered: Set[str] | None,
    reviews: Sequence[Review] | None,
    problems: Sequence[Problem],
    last_arrival: datetime | None,
    *,
    targets: TargetSet,
    as_of: datetime,
    forecaster: Forecaster | None = None,
    model: Model | None = None,
    shown_in: Unit | None = None,
) -> Worklist:
    """The same, for a caller that keeps each woman's judged readings until they change."""
    unread = _unread(problems)
    listed = [h for h in everyone if _is_open(h, h.pregnancy.id in (registered or ()), unread)]

    standings = _standings(listed, reviews, targets)
    forecaster = forecaster or BuiltInForecast.for_caseload(listed)
    seen = [
        history.as_seen(standing.latest.at)
        for history, standing in zip(listed, standings, strict=True)
        if standing.latest and standing.holds(standing.latest)
    ]
    reviewed = {view.history.pregnancy.id: view for view in _views(seen, forecaster, model)}

    is_quiet = as_of - (last_arrival or as_of) >= timedelta(hours=targets.silent.outage_hours)
    outage = last_arrival if is_quiet else None
    rules = Rules(targets, outage or as_of, shown_in)
    entries = []
    for now, standing in zip(_views(listed, forecaster, model), standings, strict=True):
        id_ = now.history.pregnancy.id
        in_table = None if registered is None else id_ in registered
        case = Case(now, reviewed.get(id_), standing, unread.get(id_, []), in_table)
        with wording.read_on(as_of):
            entries.append(rules.place(case))
    return Worklist(
        as_of,
        tuple(sorted(entries, key=lambda entry: entry.order)),
        tuple(problems),
        targets,
        f"{model.description} {forecaster.description}" if model else forecaster.description,
        tuple(_warnings(everyone, len(unread.get(None, [])), outage)),
        shown_in,
        forecaster,
    )


def _unread(problems: Sequence[Problem]) -> dict[str | None, list[Problem]]:
    unread = defaultdict(list)
    for problem in problems:
        if problem.may_hide_risk:
            unread[problem.id].append(problem)
    return unread


def _has_ended(history: History) -> bool:
    return (history.pregnancy.ended_on or date.max) <= history.as_of.date()


def _is_open(history: History, registered: bool, unread: dict[str | None, list[Problem]]) -> bool:
    diagnosed = registered and (history.pregnancy.diagnosed_on or date.min) <= history.as_of.date()
    heard_from = history.last_reading is not None or history.pregnancy.id in unread
    return (diagnosed or heard_from) and not _has_ended(history)


def _standings(
    listed: Sequence[History], reviews: Sequence[Review] | None, targets: TargetSet
) -> list[Standing]:
    if reviews is not None:
        by_id = defaultdict(list)
        for review in reviews:
            by_id[review.id].append(review)
        return [Standing.of(h, by_id[h.pregnancy.id], True, targets) for h in listed]
    in_table = [review_in_table(history.pregnancy, history.as_of.date()) for history in listed]
    table_has_reviews = any(in_table)
    standings = []
    for history, hers in zip(listed, in_table, strict=True):
        # In a table that records reviews, an empty cell means that she has had none.
        pregnancy = history.pregnancy
        never = table_has_reviews and not pregnancy.last_review and pregnancy.diagnosed_on
        standings.append(Standing.of(history, hers, bool(hers or never), targets))
    return standings


def _views(histories: Sequence[History], forecaster: Forecaster, model: Model | None) -> list[View]:
    forecasts = forecaster.predict(histories) if histories else []
    if model and histories:
        forecasts = model.refine(histories, forecasts)
    return [
        # A failed model must read as unknown, and NaN would pass under every cut-off.
        View(history, forecast if forecast and math.isfinite(forecast.value) else None)
        for history, forecast in zip(histories, forecasts, strict=True)
    ]


def _last_arrival(readings: pd.DataFrame, as_of: datetime) -> datetime | None:
    if "arrived" not in readings:
        return None
    arrived = readings["arrived"].to_numpy()
    arrived = arrived[arrived <= np.datetime64(as_of)]
    last: datetime | None = arrived.max().item() if len(arrived) else None
    return last


def _warnings(
    everyone: Sequence[History], unowned_rows: int, outage: datetime | None
) -> Iterator[ListWarning]:
    if outage:
        yield ListWarning("outage", (outage,))
    if unowned_rows:
        yield ListWarning("rows_without_id", (unowned_rows,))
    still_testing = [
        history.pregnancy.id
        for history in everyone
        if (ended := history.pregnancy.ended_on)
        and (last := history.last_reading)
        and (last.date() > ended or any(r.day == ended for r in history.flagged("low")))
        and history.as_of - last < WATCHED_AFTER_ENDING
    ]
    if still_testing:
        yield ListWarning("readings_after_ending", tuple(still_testing))
