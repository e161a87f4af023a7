"""A row that could not be used, and what an audit finds wrong with a whole table."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, slots=True)
class Problem:
    """Where it is, what is wrong and what to do about it.

    `time` is the row's own, where that could be read. `may_hide_risk` is false for a row that
    plainly holds nothing, such as "forgot"; any other puts its pregnancy up for review.
    """

    file: str
    row: int
    column: str | None
    cause: str
    remedy: str
    id: str | None = None
    time: datetime | None = None
    may_hide_risk: bool = True
    arrived: datetime | None = None

    @property
    def known_at(self) -> datetime | None:
        return max(filter(None, (self.time, self.arrived)), default=None)

    @property
    def message(self) -> str:
        return f"{self.cause}. {self.remedy}."

    @property
    def place(self) -> str:
        row = f", row {self.row}" if self.row else ""
        return f"{self.file}{row}" + (f", column '{self.column}'" if self.column else "")

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


@dataclass(frozen=True)
class Finding:
    kind: Literal[
        "identifier",
        "leaky_column",
        "leaky_missingness",
        "leaky_order",
        "duplicates",
        "implausible_values",
        "small_sample",
        "too_late",
        "unusable_column",
    ]
    column: str | None
    message: str

    @property
    def is_leak(self) -> bool:
        """Row order cannot be told from an honest sort, so it does not count."""
        return self.kind in ("leaky_column", "leaky_missingness")
