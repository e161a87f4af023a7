"""Compare the predictions that the clinic showed with what then happened."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd

from gravida.clinic.models import Clinic, Morning, Prediction
from gravida.clinic.pathway import journeys, predictions
from gravida.clinic.registry import approvals
from gravida.clinic.worklist import loading, snapshots
from gravida.monitoring.history import joined_rows
from gravida.monitoring.spans import WINDOW, Windows
from gravida.questions import forecast
from gravida.questions.catalogue import NAMES, QUESTIONS
from gravida.stats.arrays import Floats
from gravida.stats.discrimination import delong
from gravida.stats.estimates import Estimate

FORECAST_DAYS, _FEWEST_OF_EACH = 60, 5


@dataclass(frozen=True)
class Line:
    """One group's mean prediction and observed share, over those whose outcome is `known`.

    A score in points predicts no share.
    """

    label: str
    shown: int
    known: int
    predicted: float | None
    observed: Estimate | float | None


@dataclass(frozen=True)
class Comparison:
    """One scorer's predictions beside their outcomes: first for everyone, and then by band.

    `days` is set where only the mornings of that many recent days are compared.
    """

    question: str
    version: str
    lines: Sequence[Line]
    auc: Estimate | None = None
    days: int | None = None


def comparisons(clinic: Clinic) -> list[Comparison]:
    """Compare each scorer that has been shown with its outcomes, in the pathway's order."""
    found = [*_of_women(clinic.now().date()), *_of_forecasts(clinic)]
    return sorted(found, key=lambda comparison: NAMES.index(comparison.question))


def _of_women(today: date) -> Iterator[Comparison]:
    """Each woman's last prediction by each version."""
    women = {
        record.pk: her
        for record, her in journeys.cases(
            journeys.real().filter(pk__in=Prediction.objects.values("pregnancy"))
        )
    }
    by_version: dict[tuple[str, str], dict[int, Prediction]] = defaultdict(dict)
    for made in (
        Prediction.objects.select_related("model").defer("inputs", "model__content").order_by("pk")
    ):
        if made.pregnancy_id in women and (made.risk is not None or made.points is not None):
            by_version[made.question, made.version][made.pregnancy_id] = made
    for (question, version), shown in by_version.items():
        first = next(iter(shown.values()))
        scorer, outcome_for = predictions.scorer_of(first), QUESTIONS[question].outcome_for
        had = np.array([outcome_for(scorer, women[key], today) for key in shown], float)
        risk, points = np.array([(made.risk, made.points) for made in shown.values()], float).T
        rank, bands = (
            np.where(np.isnan(points), risk, points),
            np.array([made.band for made in shown.values()]),
        )
        ordered = dict.fromkeys(bands[np.argsort(rank)].tolist())
        lines = [
            _line("Everyone", risk, had),
            *(_line(b, risk[bands == b], had[bands == b]) for b in ordered if b),
        ]
        known, is_enough = (
            ~np.isnan(had),
            min((had == 1).sum(), (had == 0).sum()) >= _FEWEST_OF_EACH,
        )
        title = version if first.model else scorer.title
        yield Comparison(
            question, title, lines, delong(had[known] == 1, rank[known]) if is_enough else None
        )


def _line(label: str, risk: Floats, had: Floats) -> Line:
    known = ~np.isnan(had)
    if not known.any():
        return Line(label, len(had), 0, None, None)
    predicted = None if np.isnan(risk[known]).any() else float(risk[known].mean())
    return Line(
        label, len(had), int(known.sum()), predicted, Estimate.share(had[known].sum(), known.sum())
    )


def _of_forecasts(clinic: Clinic) -> Iterator[Comparison]:
    """Each day's first forecast, against that day and the next two."""
    now, firsts = clinic.now(), {}
    for morning in (
        Morning.objects.filter(at__gt=now - timedelta(FORECAST_DAYS)).order_by("-pk").iterator()
    ):
        firsts[morning.at.date()] = morning
    shown = [
        (
            approvals.BUILT_IN_FORECAST if row["is_fallback"] else morning.forecaster,
            row["key"],
            datetime.combine(day, time.min),
            row["forecast"],
        )
        for day, morning in firsts.items()
        for row in snapshots.rows(morning)
        if row["forecast"] is not None
    ]
    # An undo or a merge can take a pregnancy away after it was shown.
    held = loading.load({key for _, key, *_ in shown}, clinic, now)
    still_held = {own.record.pk for own in held}
    if not (shown := [row for row in shown if row[1] in still_held]):
        return
    versions, keys, starts, values = map(np.array, zip(*shown, strict=True))
    woman = pd.Index([own.record.pk for own in held]).get_indexer(pd.Index(keys))
    ends = starts.astype("datetime64[s]") + WINDOW
    share = Windows.ending(joined_rows([own.history.rows for own in held]), woman, ends).share_high
    share = np.where(ends <= np.datetime64(now), share, np.nan)
    amber, red = clinic.targets.amber.forecast, clinic.targets.red.forecast
    bands = {
        "Everyone": values >= 0,
        f"under {amber:.0%}": values < amber,
        f"{amber:.0%} to {red:.0%}": (values >= amber) & (values < red),
        f"{red:.0%} or more": values >= red,
    }
    for version in dict.fromkeys(versions.tolist()):
        lines = []
        for label, rows in bands.items():
            own = rows & (versions == version)
            known = own & ~np.isnan(share)
            means = [
                float(figures[known].mean()) if known.any() else None for figures in (values, share)
            ]
            lines.append(Line(label, int(own.sum()), int(known.sum()), means[0], means[1]))
        yield Comparison(forecast.NAME, version, lines, days=FORECAST_DAYS)
