"""An assessment as tables of text, with small counts hidden."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gravida.reports.evidence.disclosure import (
    SMALLEST_SHOWN,
    WITHHELD,
    count_text,
    hidden_cells,
    is_small,
)
from gravida.reports.evidence.numbers import UNDEFINED, decimal, interval, p_value, percent
from gravida.stats.assessment import Assessment
from gravida.stats.baseline import BaselineRow, Summary
from gravida.stats.cutoffs import SENSITIVITIES
from gravida.stats.evaluation import Evaluation
from gravida.stats.recalibration import Method
from gravida.stats.subgroups import Breakdown
from gravida.stats.updating import FOLDS, Update

CUTOFF_NAMES = {"rule_out": "Rule-out", "combined": "Combined", "rule_in": "Rule-in"}
INDENT = "\N{EM SPACE}"


@dataclass(frozen=True)
class Table:
    """The first `labels` columns hold words, and the rest figures."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    labels: int = 1


def performance(found: Assessment) -> Table:
    places = {"auc": 3, "calibration_intercept": 2, "calibration_slope": 2, "ici": 3, "brier": 3}
    rows = [
        [
            name,
            percent(model.calibration.mean_risk if model.calibration else None),
            *(interval(model.headline[key], places[key]) for key in places),
        ]
        for name, model in found.models.items()
    ]
    return Table(
        f"Performance, with 95% intervals. {percent(found.prevalence.value)} had the outcome.",
        ["", "Mean risk", "AUC", "Intercept", "Slope", "ICI", "Brier"],
        rows,
        "An AUC of 0.5 is chance. A perfect calibration intercept is 0, and above 0 the risks are "
        "too low; a perfect slope is 1. ICI is the mean gap from a risk to the calibration curve. "
        "For ICI and the Brier score, lower is better.",
    )


def flow(found: Assessment) -> Table:
    counts = found.flow
    parts = {
        "Outcome not known": counts.outcome_unknown,
        "Outcome known, but no prediction": counts.unscored,
        "Judged": found.n,
    }
    rows = [["In the file", count_text(counts.rows, any(map(is_small, parts.values())))]]
    rows += [[INDENT + label, count_text(count)] for label, count in parts.items()]
    split = [found.events, found.n - found.events]
    hidden = any(map(is_small, split))
    for label, count in zip(("had the outcome", "did not"), split, strict=True):
        rows.append([2 * INDENT + label, count_text(count, hidden)])
    note = f"The rows judged belong to {count_text(found.women)} women. " if found.women else ""
    if min(counts.unscored_events, counts.unscored - counts.unscored_events) >= SMALLEST_SHOWN:
        share = percent(counts.unscored_events / counts.unscored)
        note += f"Of those with no prediction, {share} had the outcome."
    return Table("What became of the rows.", ["", "Rows"], rows, note)


def comparisons(found: Assessment) -> Table:
    method = "bootstrap samples of women" if found.women else "DeLong's paired test"
    rows = [
        [c.first, c.second, interval(c.difference.estimate, 3), p_value(c.difference.p)]
        for c in found.comparisons
    ]
    header = ["First", "Second", "AUC, first less second", "p"]
    return Table(f"Differences in AUC, by {method}.", header, rows, labels=2)


def cutoffs(name: str, model: Evaluation) -> Table:
    chosen = {CUTOFF_NAMES[key]: cutoff for key, cutoff in model.informative.items()}
    chosen |= {f"Finds {s:.0%}": model.by_sensitivity[[i]] for i, s in enumerate(SENSITIVITIES)}
    shares = {
        "sensitivity": "Cases found (sensitivity)",
        "specificity": "Specificity",
        "not_flagged": "Follow-ups avoided",
        "ppv": "Positive predictive value",
        "npv": "Negative predictive value",
        "accuracy": "Accuracy",
    }
    others = {
        "f1": "F1",
        "youden": "Youden's J",
        "kl_in": "Divergence, rule-in",
        "kl_out": "Divergence, rule-out",
        "kl_total": "Divergence, total",
        "p_in": "Odds factor, rule-in",
        "p_out": "Odds factor, rule-out",
        "id_in": "Distinguishability, rule-in",
        "id_out": "Distinguishability, rule-out",
    }
    columns = [{key: values[0] for key, values in c.measures().items()} for c in chosen.values()]
    style = "g" if model.predicted.in_points else ".3f"
    rows = [
        ["Flag at or above", *(f"{column['cutoff']:{style}}" for column in columns)],
        *([label, *(percent(c[key]) for c in columns)] for key, label in shares.items()),
        *([label, *(decimal(c[key]) for c in columns)] for key, label in others.items()),
    ]
    return Table(
        f"Cut-offs for {name}.",
        ["", *chosen],
        rows,
        "The rule-out, combined and rule-in cut-offs have the largest Kullback-Leibler "
        "divergences. "
        "They were chosen on these rows, so they will do less well on others. "
        "None excuses a woman from a test that she is due.",
    )


def subgroups(breakdown: Breakdown) -> Table:
    groups = breakdown.subgroups
    sizes = hidden_cells([[group.n] for group in groups])
    hidden = hidden_cells([[g.events, g.n - g.events] for g in groups], sizes).sum(axis=1) > 0
    rows = []
    for group, size_hidden, is_hidden in zip(groups, sizes[:, 0], hidden, strict=True):
        observed = f"{group.events:,} ({percent(group.events / group.n)})"
        counts = [group.level, count_text(group.n, size_hidden)]
        counts.append(count_text(group.events, True) if is_hidden else observed)
        for name, f in group.models.items():
            estimates = map(interval, (f.auc, f.calibration_intercept, f.calibration_slope))
            figures = [WITHHELD] * 4 if is_hidden else [percent(f.mean_risk), *estimates]
            rows.append([counts[0], name, *counts[1:], *figures])
            counts = ["", "", ""]
    note = ""
    if trend := breakdown.trend:
        note = (
            "Mann-Kendall test for a trend in the share with the outcome: "
            f"tau {trend.tau:.2f}, p {p_value(trend.p)}."
        )
    header = [
        breakdown.column,
        "",
        "Rows",
        "Had the outcome",
        "Mean risk",
        "AUC",
        "Intercept",
        "Slope",
    ]
    return Table(f"By {breakdown.column}.", header, rows, note, labels=2)


def recalibration(name: str, model: Evaluation, tried: Mapping[Method, Update | str]) -> Table:
    rows, refusals = [], []
    if fit := model.calibration:
        errors = (decimal(estimate.value, 4) for estimate in (fit.ici, fit.brier))
        rows.append(
            [
                "as given",
                percent(fit.mean_risk),
                interval(fit.intercept),
                interval(fit.slope),
                *errors,
            ]
        )
    for method, update in tried.items():
        if isinstance(update, str):
            refusals.append(f" No {method} correction can be made: {update}.")
            continue
        f = update.figures
        estimates = map(interval, (f.calibration_intercept, f.calibration_slope))
        rows.append(
            [method, percent(f.mean_risk), *estimates, decimal(update.ici, 4), decimal(f.brier, 4)]
        )
    return Table(
        f"Recalibrating {name}, judged on held-out rows.",
        ["Correction", "Mean risk", "Intercept", "Slope", "ICI", "Brier"],
        rows,
        f"Each of {FOLDS} folds is corrected from the other folds. Prefer the simplest correction "
        "that gives nearly the lowest Brier score." + "".join(refusals),
    )


def baseline(found: Assessment) -> Table:
    sizes = [s.known + s.missing for s in found.baseline[0].summaries]
    labels = ["Outcome known", "Had the outcome", "Did not", "p", "Outcome not known", "p"]
    header = _in_order([f"n = {count_text(size)}" for size in sizes], ["", ""])
    header = [f"{label} ({n})" if n else label for label, n in zip(labels, header, strict=True)]
    width = 7 if sizes[-1] else 5
    rows = [cells[:width] for row in found.baseline for cells in _described(row)]
    return Table(
        "The women, by outcome.",
        ["", *header][:width],
        rows,
        "Mean (standard deviation), or count (share of those known). Welch's t test and the "
        "chi-squared test compare those who had the outcome with those who did not"
        + (", and then those whose outcome is known with the rest." if sizes[-1] else "."),
    )


def _in_order(by_set: Sequence[str], by_pair: Sequence[str]) -> list[str]:
    return [*by_set[:3], by_pair[0], by_set[3], by_pair[1]]


def _described(row: BaselineRow) -> Iterator[list[str]]:
    p_values = [p_value(p) for p in row.p_values]
    yield [
        row.name,
        *_in_order([_mean(s) if not row.levels else "" for s in row.summaries], p_values),
    ]
    labels, counts = _pooled(row)
    known, unknown = hidden_cells(counts[:, :1]), hidden_cells(counts[:, 3:])
    hidden = np.hstack([known, hidden_cells(counts[:, 1:3], known), unknown])
    for i, label in enumerate(labels):
        is_missing = i == len(labels) - 1
        if counts[i].any() and label:
            cells = [
                count_text(count, hide)
                + ("" if hide or is_missing or not s.known else f" ({percent(count / s.known)})")
                for count, hide, s in zip(counts[i].tolist(), hidden[i], row.summaries, strict=True)
            ]
            yield [INDENT + label, *_in_order(cells, ["", ""])]


def _pooled(row: BaselineRow) -> tuple[list[str], np.typing.NDArray[np.int64]]:
    """A count for each level and set, then for missing. A rare level's name could identify her."""
    missing = [summary.missing for summary in row.summaries]
    if not row.levels:
        return ["", "missing"], np.array([[summary.known for summary in row.summaries], missing])
    counts = np.array([summary.counts for summary in row.summaries]).T
    rare = counts[:, 0] + counts[:, 3] < SMALLEST_SHOWN
    labels = [level for level, is_rare in zip(row.levels, rare, strict=True) if not is_rare]
    return [*labels, "rarer values", "missing"], np.vstack(
        [counts[~rare], counts[rare].sum(0), missing]
    )


def _mean(summary: Summary) -> str:
    if summary.mean is None or summary.sd is None or summary.known < SMALLEST_SHOWN:
        return WITHHELD if summary.known else UNDEFINED
    places = 0 if abs(summary.mean) >= 1000 else 1 if abs(summary.mean) >= 10 else 2
    return f"{decimal(summary.mean, places)} ({decimal(summary.sd, places)})"
