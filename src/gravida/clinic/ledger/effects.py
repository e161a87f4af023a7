"""What a submission, or the voiding of one, does: the difference between two folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from gravida.clinic.ledger import readings
from gravida.clinical.readings import are_bounds, comparable_values
from gravida.clinical.units import PER_MMOL_L, UNITS
from gravida.records.changes import Change, WomanChanges, differences
from gravida.records.entries import Entry
from gravida.records.facts import ReadingsSent
from gravida.records.fold import Folded, fold
from gravida.records.inbox import Waiting
from gravida.records.precedence import HeldBack
from gravida.records.record import Logbook, WomanRecord


@dataclass(frozen=True)
class Readings:
    """Some readings of one pregnancy, in brief. `lowest` and `highest` are in mmol/L.

    Either may be only a bound, as <4 is.
    """

    count: int
    first: datetime
    last: datetime
    lowest: float
    highest: float
    lowest_is_bound: bool
    highest_is_bound: bool


@dataclass(frozen=True)
class Effect:
    """The records with and without some `entries`, and what differs for each woman.

    Among the changes are `readings`, which come or go, and `meal_tags`, a count of those retagged.
    `unsaved` has the readings that are not yet stored.
    """

    entries: Sequence[Entry]
    before: Folded
    after: Folded
    women: Sequence[WomanChanges]
    unsaved: pd.DataFrame | None

    @property
    def changed(self) -> list[WomanChanges]:
        return [woman for woman in self.women if woman.changes]

    @property
    def changed_gravest_first(self) -> list[WomanChanges]:
        """Those with a grave change, then the others on record, then new women."""
        return sorted(
            self.changed, key=lambda w: (not w.before, not any(c.is_grave for c in w.changes))
        )

    @property
    def by_number(self) -> dict[str, WomanRecord]:
        """Each woman as she was before, by her case-folded hospital number."""
        return {woman.number.casefold(): woman for woman in self.before.women}

    @property
    def held_back(self) -> list[HeldBack]:
        """The values in these entries that do not count."""
        own = {entry.id for entry in self.entries}
        return [held for held in self.after.held_back if held.entry.id in own]

    @property
    def waiting(self) -> list[Waiting]:
        """The entries that wait in the inbox and did not before, under their queries."""
        earlier = {entry.id for item in self.before.waiting for entry in item.entries}
        return [
            Waiting(item.query, new, item.candidates)
            for item in self.after.waiting
            if (new := [entry for entry in item.entries if entry.id not in earlier])
        ]

    def all_of(self, what: str) -> list[Change]:
        """Return everyone's changes of one kind."""
        return [change for woman in self.women for change in woman.changes if change.what == what]


def between(
    before: Sequence[Entry],
    after: Sequence[Entry],
    entries: Sequence[Entry],
    unsaved: pd.DataFrame | None = None,
) -> Effect:
    """Fold two lists of entries, which differ by `entries`."""
    old, new = fold(before), fold(after)
    effect = Effect(entries, old, new, differences(old, new), unsaved)
    _add_readings(effect)
    return effect


def _add_readings(effect: Effect) -> None:
    old, new = (
        {
            p.key: p.logbook
            for woman in folded.women
            for p in woman.pregnancies
            if p.logbook.deliveries
        }
        for folded in (effect.before, effect.after)
    )
    keys = [key for key in old | new if old.get(key) != new.get(key)]
    if not keys:
        return
    span = _span(effect.entries, [(old.get(key), new.get(key)) for key in keys])
    was = _identified(readings.of_logbooks({k: old[k] for k in keys if k in old}, span))
    now = _identified(
        readings.of_logbooks({k: new[k] for k in keys if k in new}, span, effect.unsaved)
    )
    is_kept, is_old = was.index.isin(now.index), now.index.isin(was.index)
    tags = ["slot", "hours_after_meal"]
    is_retagged = (now.loc[is_old, tags] != was[tags].reindex(now.index[is_old])).any(axis=1)
    gone, added = _in_brief(was[~is_kept]), _in_brief(now[~is_old])
    retagged = now.loc[is_old, "pregnancy"][is_retagged].value_counts().to_dict()
    for pair in effect.women:
        records = (woman for woman in (pair.before, pair.after) if woman)
        old_keys = {p.key for p in pair.before.pregnancies} if pair.before else set()
        new_keys = {p.key for p in pair.after.pregnancies} if pair.after else set()
        for key in dict.fromkeys(p.key for woman in records for p in woman.pregnancies):
            if key in gone and key in old_keys:
                pair.changes.append(Change("readings", gone[key], None, key))
            if key in added and key in new_keys:
                pair.changes.append(Change("readings", None, added[key], key))
            if key in retagged:
                pair.changes.append(Change("meal_tags", None, retagged[key], key))


def _span(
    entries: Sequence[Entry], logbooks: Sequence[tuple[Logbook | None, Logbook | None]]
) -> readings.Span | None:
    """Return the only times at which readings can differ, if the entries are just readings."""
    sent = [entry.fact for entry in entries if isinstance(entry.fact, ReadingsSent)]
    times = [moment for fact in sent for moment in (fact.first, fact.last) if moment]
    have_moved = any(a and b and (a.start, a.end) != (b.start, b.end) for a, b in logbooks)
    return (min(times), max(times)) if times and not have_moved else None


def _identified(table: pd.DataFrame) -> pd.DataFrame:
    """Return the readings that count, indexed by a hash of what tells one from another."""
    table = table[table["excluded"] == ""]
    level = comparable_values(table)
    identity = table[["pregnancy", "time", "unit", "kind"]].assign(
        level=level, slot=np.where(table["timed"], -1, table["slot"].cat.codes)
    )
    per_mmol_l = np.array([PER_MMOL_L[unit] for unit in UNITS])[table["unit"].cat.codes]
    table = table[["pregnancy", "time", "slot", "hours_after_meal"]].assign(
        level=level / per_mmol_l, bound=np.where(are_bounds(table), level / per_mmol_l, np.nan)
    )
    return table.set_index(pd.util.hash_pandas_object(identity, index=False).to_numpy())


def _in_brief(table: pd.DataFrame) -> dict[int, Readings]:
    if table.empty:
        return {}
    groups = table.groupby("pregnancy")
    counts, times, levels = groups.size(), groups["time"], groups["level"]
    lowest, highest = levels.min(), levels.max()
    are_inexact = groups["bound"].min() == lowest, groups["bound"].max() == highest
    columns = counts, times.min(), times.max(), lowest, highest, *are_inexact
    return dict(zip(counts.index, map(Readings, *(c.tolist() for c in columns)), strict=True))
