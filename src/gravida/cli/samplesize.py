"""`gravida samplesize`."""

from typing import Annotated

from typer import Option

import gravida
from gravida.cli import options, output
from gravida.cli.output import Format

_MODEL, _GROUPS = "To build a model", "To find a difference between two groups"


def samplesize(
    parameters: Annotated[
        int | None,
        Option(help="Candidate parameters, counting each category.", rich_help_panel=_MODEL),
    ] = None,
    prevalence: Annotated[
        float | None, Option(help="The share with the outcome.", rich_help_panel=_MODEL)
    ] = None,
    r_squared: Annotated[
        float | None, Option(help="The Cox-Snell R² expected.", rich_help_panel=_MODEL)
    ] = None,
    auc: Annotated[
        float | None, Option(help="Or the AUC expected.", rich_help_panel=_MODEL)
    ] = None,
    shrinkage: Annotated[float, Option(help="The least acceptable.", rich_help_panel=_MODEL)] = 0.9,
    effect_size: Annotated[float | None, Option(help="Cohen's d.", rich_help_panel=_GROUPS)] = None,
    ratio: Annotated[
        float, Option(help="The second group's size over the first's.", rich_help_panel=_GROUPS)
    ] = 1,
    power: Annotated[
        float, Option(help="The chance of finding it.", rich_help_panel=_GROUPS)
    ] = 0.9,
    alpha: Annotated[float, Option(help="Two-sided.", rich_help_panel=_GROUPS)] = 0.05,
    output_format: output.FormatOption = None,
    out: options.Out = None,
) -> None:
    """Work out how many women a study needs."""
    size = gravida.samplesize(
        parameters=parameters,
        prevalence=prevalence,
        r_squared=r_squared,
        auc=auc,
        shrinkage=shrinkage,
        effect_size=effect_size,
        ratio=ratio,
        power=power,
        alpha=alpha,
    )
    writers = {Format.TABLE: lambda: str(size), Format.JSON: lambda: output.as_json(size.to_dict())}
    output.deliver(writers, output_format, out)
