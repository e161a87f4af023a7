"""`gravida targets`."""

from typing import Annotated

from typer import Argument


def targets(name: Annotated[str, Argument(help="nice, ada or paper.")] = "nice") -> None:
    """Print a target set, to copy and change."""
    from gravida.clinical.targets import TARGET_SETS

    print(TARGET_SETS.text(name), end="")
