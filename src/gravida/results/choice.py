"""How a study's models stood against each other, and which was kept."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Standing:
    """A held-out log loss, and how far `behind` the best it is, with that gap's `error`."""

    description: str
    validation: str
    loss: float | None = None
    behind: float = 0
    error: float = 0
    remark: str = ""

    @property
    def is_within_an_error(self) -> bool:
        return self.behind <= self.error


@dataclass(frozen=True)
class Choice:
    """The model that was kept, the one with the `best` log loss, and how every model stood."""

    name: str
    best: str
    beats_chance: bool
    standings: Mapping[str, Standing]
