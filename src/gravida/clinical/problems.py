"""A row that could not be used."""

from dataclasses import dataclass
from datetime import datetime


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
        return f"{self.file}, row {self.row}" + (f", column '{self.column}'" if self.column else "")

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"
