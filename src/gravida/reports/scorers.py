"""A scorer in words: what it is, the columns that it needs, and its whole equation."""

import math
import textwrap
from collections.abc import Iterator, Sequence

from gravida.clinical.inputs import YES, InputSpec
from gravida.models.scorers import Scorer
from gravida.models.steps import Calibrate, Encode, Feature, Linear
from gravida.reports.terminal import text_table
from gravida.stats.maps import CurveMap, LogisticMap, RiskMap


def about(scorer: Scorer) -> str:
    return (
        f"{scorer.title}. Predicts {scorer.predicts}. Source: {scorer.source}. {scorer.caution}"
    ).strip()


def holds(spec: InputSpec) -> str:
    if spec.choices:
        return " / ".join(spec.choices)
    return " or ".join(
        f"{low:g} to {high:g} {unit}".strip() for unit, (low, high) in spec.ranges.items()
    )


def as_dict(scorer: Scorer) -> dict[str, object]:
    keys = ("name", "title", "predicts", "source", "caution", "origin", "unfit", "question")
    inputs = [
        {"name": s.name, "label": s.shown, "ranges": dict(s.ranges), "choices": list(s.choices)}
        for s in scorer.inputs
    ]
    return {key: getattr(scorer, key) for key in keys} | {"inputs": inputs}


def as_text(scorer: Scorer, width: int) -> str:
    unfit = f" Unfit to score women: {scorer.unfit}." if scorer.unfit else ""
    heading = textwrap.wrap(f"{scorer.name}: {about(scorer)}{unfit}", min(width, 100))
    rows = [(spec.name, holds(spec), spec.shown) for spec in scorer.inputs]
    columns = text_table(("column", "holds", "meaning"), rows, width - 2)
    return "\n".join([*heading, *(f"  {line}" for line in columns)]) + "\n"


def feature_names(encode: Encode, specs: Sequence[InputSpec]) -> list[str]:
    return [" * ".join(_factor(f, specs) for f in feature.factors) for feature in encode.features]


def term_names(scorer: Scorer) -> list[str]:
    """What each weight of a linear scorer multiplies. Empty for any other kind."""
    names: list[str] = []
    for step in scorer.steps:
        if isinstance(step, Linear):
            return names or [spec.shown for spec in scorer.inputs]
        if isinstance(step, Encode) and names:
            names = [" * ".join(names[f.column] for f in term.factors) for term in step.features]
        elif isinstance(step, Encode):
            names = feature_names(step, scorer.inputs)
    return []


def equation(scorer: Scorer) -> list[str]:
    """Empty where there is none to print."""
    lines = []
    for step in scorer.steps:
        if isinstance(step, Linear):
            total = "log-odds" if step.gives == "risk" else step.gives
            lines.append(f"{total} = {step.intercept:.6g}")
            terms = zip(term_names(scorer), step.weights, strict=True)
            lines += [f"  {'-' if w < 0 else '+'} {abs(w):.6g} * {name}" for name, w in terms if w]
        elif isinstance(step, Calibrate) and (lines or len(scorer.steps) == 1):
            lines += _calibration(step.map)
    return lines


def _factor(feature: Feature, specs: Sequence[InputSpec]) -> str:
    spec = specs[feature.column]
    if feature.codes is not None:
        chosen = " or ".join(list(spec.choices)[code] for code in feature.codes)
        return f"[{spec.shown}]" if chosen == YES else f"[{spec.shown}: {chosen}]"
    name = f"{spec.shown} ({spec.unit})" if spec.unit else spec.shown
    if feature.has_limits:
        limits = {key: getattr(feature, key) for key in ("above", "at_least", "below", "up_to")}
        said = (f"{key.replace('_', ' ')} {x:g}" for key, x in limits.items() if x is not None)
        return f"[{name} {' and '.join(said)}]"
    name = f"ln({name})" if feature.log else name
    name = f"({name} - {feature.centre:g})" if feature.centre else name
    return name if feature.power == 1 else f"{name}^{feature.power:g}"


def _calibration(risk_map: RiskMap) -> Iterator[str]:
    if isinstance(risk_map, LogisticMap):
        taken = "points" if risk_map.takes == "points" else "log-odds"
        yield f"corrected log-odds = {risk_map.intercept:.6g} + {risk_map.slope:.6g} * {taken}"
    elif isinstance(risk_map, CurveMap):
        points = (
            f"{x:.3g} to {risk:.3g}" for x, risk in zip(risk_map.at, risk_map.risks, strict=True)
        )
        yield f"corrected risk, with straight lines between: {', '.join(points)}"
    else:
        bands = (
            f"{'from' if start == math.floor(start) else 'over'} {start:g} points, {risk:.0%}"
            for start, risk in zip(risk_map.starts, risk_map.risks[1:], strict=True)
        )
        yield f"risk = {risk_map.risks[0]:.0%}; {'; '.join(bands)}"
