"""The sections that every report on predictions shares."""

from collections.abc import Iterator, Sequence

from gravida.clinical.problems import Finding
from gravida.reports.evidence import figures, tables
from gravida.reports.evidence.baseline import baseline
from gravida.reports.evidence.document import Section
from gravida.reports.evidence.numbers import percent
from gravida.results.blocks import Block
from gravida.stats.assessment import Assessment
from gravida.stats.bootstrap import SAMPLES
from gravida.stats.sample_size import cohens_d, group_sizes, t_power
from gravida.stats.smoothing import EXACT_UP_TO


def audit(findings: Sequence[Finding]) -> Section:
    found = tables.audit(findings) if findings else "Nothing was found amiss."
    return Section("Audit of the data", [found])


def performance(found: Assessment, drawn: Sequence[str]) -> Section:
    blocks: list[Block] = [tables.performance(found)]
    blocks += figures.overview(
        found.outcome, found.weights, {name: found.models[name] for name in drawn}
    )
    if found.comparisons:
        blocks.append(tables.comparisons(found))
    return Section("Performance", blocks)


def cutoffs(found: Assessment, names: Sequence[str]) -> Section:
    blocks: list[Block] = []
    for number, name in enumerate(names, 1):
        model = found.models[name]
        blocks += [
            figures.distribution(str(number), name, found.outcome, model),
            tables.cutoffs(name, model),
        ]
        if model.informative:
            blocks.append(figures.information(str(number), name, model))
    return Section("Cut-offs", blocks)


def subgroups(found: Assessment) -> Section:
    asked = [tables.subgroups(breakdown) for breakdown in found.breakdowns]
    hint = "None was asked for. Use --subgroup to see whether it holds for each ethnicity, say."
    return Section("Subgroups", asked or [hint])


def women(found: Assessment) -> Section:
    return Section(
        "The women", [tables.flow(found), *([baseline(found)] if found.baseline else [])]
    )


def power(found: Assessment, name: str) -> Iterator[Block]:
    rank, controls = found.models[name].predicted.rank, found.n - found.events
    effect = cohens_d(rank[found.outcome], rank[~found.outcome])
    if effect is None or abs(effect) < 0.01:
        return
    needed = group_sizes(abs(effect), found.events / controls)
    yield (
        f"The mean of {name} differs between the outcomes by {effect:.2f} standard deviations. "
        f"A t test at 5% needs about {needed.first + needed.second:,} women for 90% power to find "
        "that; this cohort has "
        f"{percent(min(t_power(effect, controls, found.events), 0.9999))} power. "
        "Judging calibration takes more women than finding a difference."
    )
    yield figures.power_curves(effect, found.events, controls)


def methods(found: Assessment) -> str:
    by_woman = (
        "Intervals for the AUC, ICI, Brier score and calibration curve are from {:,} bootstrap "
        "samples of women; those for the intercept and slope use robust errors."
    )
    by_row = (
        "AUC intervals are DeLong's, and those for the intercept and slope are Wald's. Those for "
        "the ICI, Brier score and calibration curve are from {:,} bootstrap samples."
    )
    return (
        "A higher score always stands for the outcome, and a woman is flagged at or "
        "above a cut-off. "
        "The calibration intercept is fitted with the slope held at 1. The curve is "
        "lowess over two "
        f"thirds of the rows, interpolated above {EXACT_UP_TO:,} distinct risks. "
        + (by_woman if found.women or found.weights is not None else by_row).format(SAMPLES)
    )
