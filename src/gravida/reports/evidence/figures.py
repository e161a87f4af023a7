"""The figures that judge predictions."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gravida.reports.drawing import GREY, line_style, short
from gravida.reports.evidence.tables import CUTOFF_NAMES
from gravida.results.blocks import Drawing
from gravida.results.disclosure import SMALLEST_SHOWN
from gravida.stats import cutoffs
from gravida.stats.arrays import Flags, Floats
from gravida.stats.discrimination import roc_curve
from gravida.stats.evaluation import Evaluation
from gravida.stats.sample_size import t_power

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Models = Mapping[str, Evaluation]

_REFERENCE: dict[str, Any] = {"color": GREY, "linewidth": 0.8}
_MARKERS = {"rule_out": "v", "combined": "o", "rule_in": "^"}
_MOST_POINTS = 1_000


def overview(outcome: Flags, weights: Floats | None, models: Models) -> list[Drawing]:
    drawing = partial(Drawing, size=(3.6, 3.3 + 0.17 * len(models)))
    roc = drawing(
        "roc",
        "ROC curve, with the most informative cut-offs.",
        partial(_roc, outcome, weights, models),
    )
    follow_ups = drawing(
        "follow-ups",
        "Cases found against follow-ups avoided, as the cut-off rises.",
        partial(_follow_ups, models),
    )
    if not any(model.calibration for model in models.values()):
        return [roc, follow_ups]
    calibration = drawing(
        "calibration",
        "Calibration, with 95% bands. Above the diagonal, risks are too low.",
        partial(_calibration, models),
    )
    if not any(model.decisions for model in models.values()):
        return [roc, calibration]
    return [
        roc,
        calibration,
        drawing(
            "decision-curve",
            "Decision curve. A net benefit of 1 is every case found with no false alarm.",
            partial(_decisions, models),
        ),
        follow_ups,
    ]


def distribution(key: str, name: str, outcome: Flags, model: Evaluation) -> Drawing:
    def draw(figure: "Figure") -> None:
        axes, rank = figure.subplots(), model.predicted.rank
        sides = {"Had the outcome": (outcome, 1, "////"), "Did not": (~outcome, 0, None)}
        for label, (rows, position, hatch) in sides.items():
            density, edges = _histogram(rank[rows], rank)
            colour = line_style(position)["color"]
            axes.stairs(density, edges, label=label, color=colour, hatch=hatch, linewidth=1.3)
        axes.set(
            xlabel="Points" if model.predicted.in_points else "Predicted risk", ylabel="Density"
        )
        axes.legend()

    caption = f"What {name} gives, by outcome. Each bar holds at least {SMALLEST_SHOWN} rows."
    return Drawing(f"distribution-{key}", caption, draw, (7.2, 2.1))


def information(key: str, name: str, model: Evaluation) -> Drawing:
    def draw(figure: "Figure") -> None:
        *panels, last = figure.subplots(1, 4)
        prior = np.linspace(0.001, 0.999, 200)
        for axes, (kind, cutoff) in zip(panels, model.informative.items(), strict=True):
            curves = cutoffs.information(cutoff.sensitivity[0], cutoff.specificity[0], prior)
            for i, label in enumerate(("Positive result", "Negative result", "Expected")):
                axes.plot(prior, curves[i], label=label, **line_style(i))
            title = f"{CUTOFF_NAMES[kind]} ({cutoff.at[0]:g})"
            axes.set(title=title, xlabel="Risk before the test", xlim=(0, 1), xticks=[0, 0.5, 1])
        top = max(axes.get_ylim()[1] for axes in panels)
        for axes in panels:
            axes.set_ylim(0, top)
        panels[0].set_ylabel("Information (nats)")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower left", ncols=3)
        _bregman(last, model.informative["combined"])

    caption = (
        f"What a result of {name} tells, at each cut-off. On the right, the two upright gaps from "
        "the entropy curve to its tangents add up to the combined cut-off's total divergence."
    )
    return Drawing(f"information-{key}", caption, draw, (7.2, 2.4))


def power_curves(effect_size: float, cases: int, controls: int) -> Drawing:
    here, share = abs(effect_size), cases / (cases + controls)
    by_size = {f"d = {here:.2f} (here)": (here, 0.05)}
    by_size |= {f"d = {size}": (size, 0.05) for size in (0.2, 0.5, 0.8)}
    by_level = {f"At {level:.0%}": (here, level) for level in (0.05, 0.01, 0.1)}
    panels = {"At a significance level of 5%": by_size, f"For d = {here:.2f}": by_level}

    def draw(figure: "Figure") -> None:
        fewest = 2 / min(share, 1 - share)
        totals = np.geomspace(fewest, max(100 * fewest, 2 * (cases + controls)), 30)
        for axes, (title, curves) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            for i, (label, (size, level)) in enumerate(curves.items()):
                powers = [t_power(size, n * (1 - share), n * share, level) for n in totals]
                axes.plot(totals, powers, label=label, **line_style(i))
            axes.axvline(cases + controls, **_REFERENCE)
            axes.set(title=title, xscale="log", xlabel="Women", ylabel="Power", ylim=(0, 1.02))
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.3), ncols=2)

    caption = (
        "Power to find a difference of d standard deviations, with outcomes in this ratio. The "
        "upright line is this cohort."
    )
    return Drawing("power", caption, draw, (7.2, 2.7))


def _square(figure: "Figure", across: str, up: str) -> "Axes":
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up, xlim=(0, 1), ylim=(0, 1.01))
    return axes


def _legend(figure: "Figure") -> None:
    figure.legend(loc="outside lower left", handlelength=2.8)


def _mark_cutoffs(axes: "Axes", across: dict[str, float], model: Evaluation, position: int) -> None:
    for kind, cutoff in model.informative.items():
        colour = line_style(position)["color"]
        axes.plot(across[kind], cutoff.sensitivity, _MARKERS[kind], color=colour, markersize=5)


def _roc(outcome: Flags, weights: Floats | None, models: Models, figure: "Figure") -> None:
    axes = _square(figure, "1 - specificity", "Sensitivity")
    axes.plot([0, 1], [0, 1], **_REFERENCE)
    for i, (name, model) in enumerate(models.items()):
        false, found = roc_curve(outcome, model.predicted.rank, weights)
        kept = np.unique(np.linspace(0, len(false) - 1, _MOST_POINTS).astype(int))
        label = f"{short(name)} (AUC {model.auc.value:.2f})"
        axes.plot(false[kept], found[kept], label=label, **line_style(i))
        _mark_cutoffs(
            axes, {k: 1 - c.specificity[0] for k, c in model.informative.items()}, model, i
        )
    keys = [axes.plot([], [], marker, color=GREY, markersize=5)[0] for marker in _MARKERS.values()]
    axes.legend(keys, CUTOFF_NAMES.values(), loc="lower right")
    _legend(figure)


def _calibration(models: Models, figure: "Figure") -> None:
    axes = _square(figure, "Predicted risk", "Share with the outcome")
    axes.plot([0, 1], [0, 1], **_REFERENCE)
    top = 0.05
    for i, (name, model) in enumerate(models.items()):
        if model.calibration is None or model.predicted.risk is None:
            continue
        curve, ordered = model.calibration.curve, np.sort(model.predicted.risk)
        # The ends of the curve would rest on a handful of women.
        shown = (curve.risk >= ordered[SMALLEST_SHOWN - 1]) & (
            curve.risk <= ordered[-SMALLEST_SHOWN]
        )
        risk, observed, low, high = (
            x[shown] for x in (curve.risk, curve.observed, curve.low, curve.high)
        )
        marker = "o" if len(risk) <= 12 else None
        axes.plot(risk, observed, label=short(name), marker=marker, markersize=4, **line_style(i))
        axes.fill_between(risk, low, high, color=line_style(i)["color"], alpha=0.14, linewidth=0)
        top = max(top, risk.max(initial=0), observed.max(initial=0))
    axes.set(xlim=(0, min(1, top * 1.1)), ylim=(0, min(1, top * 1.1)))
    _legend(figure)


def _decisions(models: Models, figure: "Figure") -> None:
    axes = _square(figure, "Threshold", "Standardised net benefit")
    last = 0.0
    for i, (name, model) in enumerate(models.items()):
        if curve := model.decisions:
            axes.plot(curve.threshold, curve.standardised, label=short(name), **line_style(i))
            last = max(last, curve.prevalence, *curve.threshold[curve.standardised > 0.02])
            everyone = curve.threshold, curve.everyone / curve.prevalence
    references = [
        axes.plot(*everyone, **_REFERENCE)[0],
        axes.axhline(0, color="black", linewidth=0.8, linestyle=":"),
    ]
    axes.legend(references, ["Everyone", "No one"], loc="upper right")
    axes.set(xlim=(0, min(1, last * 1.25)), ylim=(-0.15, 1.01))
    _legend(figure)


def _follow_ups(models: Models, figure: "Figure") -> None:
    axes = _square(figure, "Share of follow-ups avoided", "Share of cases found")
    axes.plot([0, 1], [1, 0], **_REFERENCE)
    for i, (name, model) in enumerate(models.items()):
        avoided, found = (
            np.append(model.cutoffs.not_flagged, 1),
            np.append(model.cutoffs.sensitivity, 0),
        )
        axes.plot(avoided, found, label=short(name), **line_style(i))
        _mark_cutoffs(axes, {k: c.not_flagged[0] for k, c in model.informative.items()}, model, i)
    _legend(figure)


def _bregman(axes: "Axes", cutoff: cutoffs.Cutoffs) -> None:
    share = np.linspace(0, 1, 200)
    axes.plot(share, cutoffs.negative_entropy(share), color="black", linewidth=1.2)
    ends = np.array([cutoff.sensitivity[0], 1 - cutoff.specificity[0]])
    feet = [
        cutoffs.entropy_tangent(touching, at) for touching, at in zip(ends[::-1], ends, strict=True)
    ]
    for touching in ends:
        axes.plot(share, cutoffs.entropy_tangent(touching, share), **_REFERENCE)
    axes.vlines(
        ends, feet, cutoffs.negative_entropy(ends), color=line_style(3)["color"], linewidth=2.5
    )
    axes.set(title="Bregman divergence", xlabel="Share flagged", ylabel="Negative entropy")
    axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(min(-0.75, float(np.min(feet)) - 0.1), 0))


def _histogram(values: Floats, everyone: Floats) -> tuple[Floats, Floats]:
    """Bins are joined until each holds enough rows to be shown."""
    low, high = float(everyone.min()), float(everyone.max())
    if (everyone % 1 == 0).all() and 1 < high - low <= 40:
        edges = np.arange(low - 0.5, high + 1)
    else:
        edges = np.linspace(
            low, max(high, low + 0.01), int(np.clip(np.sqrt(len(values)), 8, 40)) + 1
        )
    running, kept = np.append(0, np.histogram(values, edges)[0].cumsum()), [0]
    for edge in range(1, len(edges) - 1):
        inside, beyond = running[edge] - running[kept[-1]], running[-1] - running[edge]
        if not 0 < inside < SMALLEST_SHOWN and not 0 < beyond < SMALLEST_SHOWN:
            kept.append(edge)
    return np.histogram(values, edges[[*kept, -1]], density=True)
