"""A woman's visits while her facts are being folded: which are the same, and what each now says."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date

from msgspec import Struct

from gravida.clinical.quantities import Quantity, Value
from gravida.questions.visits import RESULTS, TESTS, Stage
from gravida.records.drafts import Draft
from gravida.records.entries import Entry
from gravida.records.facts import Carried, VisitRecorded, VisitShown
from gravida.records.precedence import Fields, HeldBack, Why

_DAY, _IS_PARTIAL = "day", "is_partial"


class Version(Struct, frozen=True):
    """What a visit said from one entry on. With no readable date, `day` is the day it came."""

    entry: Entry
    day: date
    values: dict[str, Value]
    criteria: str
    is_undated: bool
    is_partial: bool
    carried: Carried | None


@dataclass(eq=False, slots=True)
class Visit:
    """One visit, with every version of it, oldest first.

    `pregnancy` is None for a file's test or action, which is filed once all dates are known.
    `last_in` is the last submission that held it, and `withdrawal` the entry that withdrew it.
    """

    stage: Stage
    pregnancy: Draft | None
    cells: Fields = field(default_factory=Fields)
    versions: list[Version] = field(default_factory=list)
    last_in: int | None = None
    withdrawal: Entry | None = None

    @property
    def latest(self) -> Version:
        return self.versions[-1]

    def offer(self, fact: VisitRecorded, entry: Entry) -> Iterator[HeldBack]:
        """Take a file's cells, and yield those that a person has overruled."""
        offered = {_DAY: fact.day, **fact.values} if fact.day else fact.values
        for name, value in offered.items():
            if name not in fact.taken and self._was_raised_from(name, value):
                yield HeldBack(entry, name, value, self.cells.values[name], Why.SUPERSEDED)
            elif not self.cells.offer(name, value, entry, name in fact.taken):
                yield HeldBack(entry, name, value, self.cells.values.get(name), Why.CORRECTED)
        # An export may keep a half-read row beside the one that has since put it right.
        is_old = any(old.is_partial and old.values == fact.values for old in self.versions)
        if not (fact.is_partial and is_old):
            self.cells.offer(_IS_PARTIAL, fact.is_partial, entry)
        self.last_in = entry.origin.sequence
        self._add_version(entry, fact.criteria, fact.carried)

    def _was_raised_from(self, name: str, value: object) -> bool:
        """Return whether a result had this value until it was raised."""
        present = self.cells.values.get(name)
        if name not in RESULTS or not (
            isinstance(value, Quantity) and isinstance(present, Quantity)
        ):
            return False
        is_lower = value.unit == present.unit and value.value < present.value
        return (
            is_lower
            and self.cells.has_had(name, value)
            and not self.cells.is_overruled(name, value)
        )

    def correct(self, fact: VisitRecorded, entry: Entry) -> None:
        """Take the cells that a person changed. Those that she left stay whoever's they were."""
        seen = {_DAY: fact.corrects.day, **fact.corrects.values} if fact.corrects else {}
        given = {_DAY: fact.day, **fact.values}
        # Where the visit that she corrected has gone, hers must still be a whole test.
        is_whole = not self.versions and not self.stage.happens_once
        for name in given | seen:
            is_missing = name not in self.cells.values and (is_whole or name == _DAY)
            if is_missing or given.get(name) != seen.get(name):
                self.cells.decide(name, given.get(name), entry, seen.get(name))
        self.cells.decide(_IS_PARTIAL, False, entry)
        self._add_version(entry, fact.criteria)

    def _add_version(self, entry: Entry, criteria: str, carried: Carried | None = None) -> None:
        values = {name: value for name, value in self.cells.values.items() if value is not None}
        day, is_partial = values.pop(_DAY, None), values.pop(_IS_PARTIAL)
        if self.versions:
            old = self.latest
            was = None if old.is_undated else old.day, old.values, old.is_partial
            if was == (day, values, is_partial):
                return
        self.versions.append(
            Version(entry, day or entry.day, values, criteria, not day, is_partial, carried)
        )

    def differs_from(self, fact: VisitRecorded) -> bool:
        """Return whether a row gives another day, or another value for any of its cells."""
        return not _agree(self.latest.values, fact.values) or fact.day not in (
            None,
            self.latest.day,
        )


def _agree(first: Mapping[str, Value], second: Mapping[str, Value]) -> bool:
    return all(first[name] == second[name] for name in first.keys() & second.keys())


class Visits:
    """All of one woman's visits, withdrawn ones too."""

    def __init__(self) -> None:
        self.all: list[Visit] = []

    def standing(self, stage: Stage) -> list[Visit]:
        return [visit for visit in self.all if visit.stage is stage and not visit.withdrawal]

    def only(self, stage: Stage, pregnancy: Draft) -> Visit | None:
        """Return a pregnancy's booking or birth."""
        return next((v for v in self.standing(stage) if v.pregnancy is pregnancy), None)

    def from_file(
        self, fact: VisitRecorded, entry: Entry, pregnancy: Draft | None
    ) -> list[HeldBack]:
        """Add a file's row, or fold it into the visit that it repeats or corrects."""
        visit = self._same(fact, pregnancy, entry.origin.sequence)
        is_repeat = visit is not None and not visit.differs_from(fact)
        withdrawn = None if is_repeat or "visit" in fact.taken else self._withdrawn(fact)
        if withdrawn is None:
            return list((visit or self._add(fact.stage, pregnancy)).offer(fact, entry))
        added = {n: v for n, v in fact.values.items() if n not in withdrawn.latest.values}
        if added and fact.stage in TESTS:
            rest = VisitRecorded(fact.stage, fact.day, added, fact.criteria, taken=("visit",))
            self.from_file(rest, entry, pregnancy)
        shown = VisitShown(fact.stage, fact.day or entry.day, fact.values)
        return [HeldBack(entry, "visit", shown, None, Why.WITHDRAWN)]

    def from_person(self, fact: VisitRecorded, entry: Entry, pregnancy: Draft) -> None:
        """Add a person's visit, or her correction of one."""
        if fact.stage.happens_once:
            visit = self.only(fact.stage, pregnancy)
        elif old := fact.corrects:
            as_sent = VisitRecorded(old.stage, old.day, old.values)
            visit = self._shown(old) or self._same(as_sent, None, None)
        else:
            visit = self._shown(VisitShown(fact.stage, fact.day or entry.day, fact.values))
        visit = visit or self._add(fact.stage, pregnancy)
        visit.pregnancy = pregnancy
        visit.correct(fact, entry)

    def carry(self, fact: VisitRecorded, entry: Entry, pregnancy: Draft) -> None:
        """Add a format 1 database's visit just as it stood, beside any other."""
        assert fact.carried is not None
        visit = self._add(fact.stage, pregnancy)
        list(visit.offer(fact, entry))
        for name, value in fact.carried.overruled:
            visit.cells.overrule(name, [value])
        visit.cells.overrule(_DAY, fact.carried.overruled_days)
        visit.withdrawal = entry if fact.carried.is_withdrawn else None

    def withdraw(self, shown: VisitShown, entry: Entry, pregnancy: Draft) -> None:
        """Withdraw a visit. If it has gone already, keep a later file from bringing it back."""
        visit = (
            self.only(shown.stage, pregnancy) if shown.stage.happens_once else self._shown(shown)
        )
        if visit is None:
            visit = self._add(shown.stage, pregnancy)
            visit.correct(VisitRecorded(shown.stage, shown.day, shown.values), entry)
        visit.withdrawal = entry

    def _add(self, stage: Stage, pregnancy: Draft | None) -> Visit:
        self.all.append(Visit(stage, pregnancy))
        return self.all[-1]

    def _shown(self, shown: VisitShown) -> Visit | None:
        for visit in self.standing(shown.stage):
            if visit.latest.values == shown.values and (
                visit.latest.day == shown.day or visit.latest.is_undated
            ):
                return visit
        return None

    def _withdrawn(self, fact: VisitRecorded) -> Visit | None:
        """Return a withdrawn visit that this row repeats."""
        for visit in (v for v in self.all if v.withdrawal and v.stage is fact.stage):
            if _may_be(visit, fact) and any(_agree(v.values, fact.values) for v in visit.versions):
                return visit
        return None

    def _same(
        self, fact: VisitRecorded, pregnancy: Draft | None, sequence: int | None
    ) -> Visit | None:
        """Return the visit that a row repeats or corrects.

        A file corrects neither its own other rows, nor a test that only a person has given.
        """
        if pregnancy and fact.stage.happens_once:
            return self.only(fact.stage, pregnancy)
        possible = [visit for visit in self.standing(fact.stage) if _may_be(visit, fact)]
        repeated = (visit for visit in possible if not visit.differs_from(fact))
        corrected = (v for v in possible if sequence is None or v.last_in not in (None, sequence))
        return next(repeated, None) or next(corrected, None)


def _may_be(visit: Visit, fact: VisitRecorded) -> bool:
    """Return whether a row is of the same test and day; or, if undated, has the same results."""
    values = visit.latest.values
    if fact.day is None or visit.latest.is_undated:
        return any(version.values == fact.values for version in visit.versions)
    if not visit.cells.has_had(_DAY, fact.day):
        return False
    if fact.stage is Stage.ACTION:
        return visit.cells.has_had("action", fact.values.get("action"))
    is_same_test = values.keys() & fact.values.keys() or not (values and fact.values)
    return fact.stage.happens_once or bool(is_same_test)
