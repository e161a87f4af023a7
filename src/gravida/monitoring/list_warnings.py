"""Warnings that concern the whole worklist, and the one wording of each."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gravida.monitoring import wording

_IDS_NAMED = 10


@dataclass(frozen=True, slots=True, repr=False)
class ListWarning:
    """A warning for the top of the list, as a code and its details. It prints as a sentence.

    | Code                    | Details                                                   |
    |-------------------------|-----------------------------------------------------------|
    | `simulated`             | None                                                      |
    | `outage`                | When the last reading arrived from anyone                 |
    | `rows_without_id`       | How many unread rows belong to no woman                   |
    | `readings_after_ending` | The id of each ended pregnancy that still sends readings  |
    | `inbox`                 | How many rows wait, and how many hold an urgent reading   |
    """

    code: Literal["simulated", "outage", "rows_without_id", "readings_after_ending", "inbox"]
    details: tuple[int | str | datetime, ...] = ()

    @property
    def text(self) -> str:
        match self.code, self.details:
            case "simulated", ():
                return "Simulated data: ids that start with SIM- are not real women."
            case "outage", (datetime() as since,):
                return (
                    f"Nothing has arrived from anyone since {wording.moment(since)}. "
                    "Silence is counted up to then."
                )
            case "rows_without_id", (int(rows),):
                return f"{wording.counted(rows, 'row')} with no id could not be given to any woman."
            case "readings_after_ending", ids:
                more = " and others" if len(ids) > _IDS_NAMED else ""
                return (
                    "Not listed, because the pregnancy has ended, but readings have come since: "
                    f"{', '.join(map(str, ids[:_IDS_NAMED]))}{more}."
                )
            case "inbox", (int(rows), int(urgent)):
                waiting = f"{wording.counted(rows, 'row')} {'waits' if rows == 1 else 'wait'}"
                among_them = f", {urgent:,} with an urgent reading" if urgent else ""
                return f"{waiting} in the inbox{among_them}."
        raise ValueError(f"The warning '{self.code}' cannot have the details {self.details}.")

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        """Show the sentence here too, so that `print(worklist.warnings)` can be read."""
        return repr(self.text)
