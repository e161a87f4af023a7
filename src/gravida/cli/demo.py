"""`gravida demo`."""

from collections.abc import Mapping
from typing import Annotated

from typer import Option

from gravida.cli.clinic import stopping_cleanly


def demo(
    size: Annotated[int, Option(help="How many women.")] = 120,
    seed: Annotated[int, Option(help="Another seed gives another clinic.")] = 0,
    port: Annotated[int, Option(min=0, max=65_535, help="0 takes any that is free.")] = 0,
) -> None:
    """Serve a simulated clinic on this computer. Nothing in it is kept."""
    from gravida.api import demo

    def say(address: str, links: Mapping[str, str]) -> None:
        print(f"A simulated clinic is at {address}")
        print(f"Sign in as {' or '.join(demo.ACCOUNTS)}, with the password {demo.PASSWORD}")
        for title, link in links.items():
            print(f"{title}: {link}")
        print("Press Ctrl-C to stop.", flush=True)

    with stopping_cleanly():
        demo.demo(size, seed, port, say)
