"""Readings into the clinic: first what would happen, and then all of it or none."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
from django.db import transaction

from gravida.clinic import frames, register
from gravida.clinic.models import Clinic, Ending, Import, LogEntry, Pregnancy, Reading, UnreadRow
from gravida.clinical.gestation import TERM_DAYS
from gravida.clinical.problems import Problem
from gravida.clinical.readings import comparable_values
from gravida.clinical.slots import Slot
from gravida.intake.records import Records
from gravida.monitoring.wording import counted

_IDENTITY = ["id", "time", "slot_if_untimed", "level", "unit", "kind"]
_AT_A_TIME = 5_000


@dataclass(frozen=True)
class Share:
    """What a file holds for one id. `pregnancy` is None where the id is unknown."""

    id: str
    pregnancy: Pregnancy | None
    new: int
    held: int
    too_early: int
    first: date | None
    last: date | None


@dataclass(frozen=True)
class Plan:
    """`held` has the `pk` of each reading's stored copy."""

    shares: Sequence[Share]
    new: pd.DataFrame
    held: pd.DataFrame
    problems: Sequence[Problem]
    fresh_problems: Sequence[Problem]
    notes: Sequence[str]

    @property
    def unknown(self) -> list[str]:
        return [share.id for share in self.shares if share.pregnancy is None]

    @property
    def too_early(self) -> int:
        return sum(share.too_early for share in self.shares)

    @property
    def adds_anything(self) -> bool:
        return bool(len(self.new) or self.fresh_problems or self.held["is_better"].any())

    @property
    def summary(self) -> str:
        early = f", {self.too_early:,} from before this pregnancy" * bool(self.too_early)
        return (
            f"{counted(len(self.new), 'new reading')}, {len(self.held):,} already held{early}, "
            f"{counted(len(self.problems), 'problem')}"
        )


def plan(records: Records) -> Plan:
    table = records.readings.astype({"id": str})
    ids = sorted({*table["id"].unique(), *(p.id for p in records.problems if p.id)})
    known = register.pregnancies_of(ids)
    owners = {id_: _present(own) for id_, own in known.items() if _present(own)}
    starts = pd.Series({id_: _start(own) for id_, own in known.items()}, dtype="datetime64[s]")
    is_early = table["time"].to_numpy() < starts.reindex(table["id"]).to_numpy()
    early, table = table.loc[is_early, "id"].value_counts(), table[~is_early]

    keys = {pregnancy.pk: id_ for id_, pregnancy in owners.items() if pregnancy}
    span = (table["time"].min(), table["time"].max()) if len(table) else (date.max, date.max)
    stored = frames.stored(
        Reading.objects.filter(pregnancy__in=list(keys), time__range=span), ["pk", "slot_as_read"]
    )
    stored = _identified(frames.with_ids(stored, keys).astype({"id": str}), stored["slot_as_read"])
    both = _identified(table, table["slot"]).merge(
        stored[[*_IDENTITY, "pk", "slot", "slot_inferred"]].drop_duplicates(_IDENTITY),
        "left",
        _IDENTITY,
        suffixes=("", "_held"),
    )
    new, held = both[both["pk"].isna()], both[both["pk"].notna()]
    # A later export may carry a tag, or a logged meal, that the first did not.
    says_more = ~held["slot_inferred"] | (
        (held["slot_held"] == Slot.OTHER) & (held["slot"] != Slot.OTHER)
    )
    held = held.assign(is_better=held["slot_inferred_held"].astype(bool) & says_more)

    times, counts = (
        both.groupby("id")["time"].agg(["min", "max"]),
        [part["id"].value_counts() for part in (new, held)],
    )
    shares = [
        Share(
            id_,
            owners.get(id_),
            int(counts[0].get(id_, 0)),
            int(counts[1].get(id_, 0)),
            int(early.get(id_, 0)),
            times["min"].get(id_),
            times["max"].get(id_),
        )
        for id_ in ids
    ]
    met = UnreadRow.objects.filter(pregnancy__in=list(keys)).values_list(
        "pregnancy", "cause", "time"
    )
    seen = {(keys[key], cause, time) for key, cause, time in met}
    fresh = [p for p in records.problems if p.id and (p.id, p.cause, p.time) not in seen]
    return Plan(shares, new, held, records.problems, fresh, records.notes)


def _present(pregnancies: Sequence[Pregnancy]) -> Pregnancy | None:
    real = [pregnancy for pregnancy in pregnancies if pregnancy.ending != Ending.ERROR]
    return max(real, key=lambda pregnancy: pregnancy.ended_on or date.max, default=None)


def _start(pregnancies: Sequence[Pregnancy]) -> date | None:
    """Her meter may still hold her last pregnancy's readings."""
    if (present := _present(pregnancies)) is None:
        return None
    others = [p for p in pregnancies if p is not present and p.ending != Ending.ERROR]
    ends = [p.ended_on + timedelta(1) for p in others if p.ended_on]
    conceived = [present.due_date - timedelta(TERM_DAYS)] if present.due_date and ends else []
    return max([*ends, *conceived], default=None)


def _identified(table: pd.DataFrame, slot: "pd.Series[str]") -> pd.DataFrame:
    return table.assign(
        level=comparable_values(table), slot_if_untimed=slot.astype(str).mask(table["timed"], "")
    )


@transaction.atomic
def commit(
    records: Records, name: str, who: object, add_unknown: bool = True
) -> tuple[Plan, Import | None]:
    """There is no import if it would add nothing."""
    clinic = Clinic.objects.select_for_update().get()
    planned = plan(records)
    if not add_unknown:
        planned = _without_unknown(planned)
    if not planned.adds_anything:
        return planned, None
    now = clinic.now()
    done = Import.objects.create(
        name=name[:255],
        by=str(who),
        at=now,
        summary=planned.summary,
        added=len(planned.new),
        held=_packed(planned.held["pk"]),
    )
    better = planned.held[planned.held["is_better"]]
    touched = {
        *planned.new["id"].unique(),
        *better["id"].unique(),
        *(p.id for p in planned.fresh_problems),
    }
    keys = {
        (s.pregnancy or register.add_by_number(s.id, done)).pk: s.id
        for s in planned.shares
        if s.id in touched
    }
    pregnancies = {keys[pregnancy.pk]: pregnancy for pregnancy in Pregnancy.locked(*keys)}
    for pregnancy in pregnancies.values():
        pregnancy.next_stamp(now)
        pregnancy.changed()
    _store(planned.new, pregnancies, done)
    for row in better.to_dict("records"):
        said = {name: row[name] for name in ("slot", "slot_inferred", "hours_after_meal", "tag")}
        Reading.objects.filter(pk=int(row["pk"])).update(
            **said, arrived=pregnancies[row["id"]].stamp
        )
    ownerless = [problem for problem in planned.problems if not problem.id]
    register.keep_problems([*planned.fresh_problems, *ownerless], pregnancies, done)
    done.save()
    LogEntry.write(who, "imported readings", detail=f"Import {done.pk}: {done.summary}")
    for id_, count in planned.new["id"].value_counts().items():
        LogEntry.write(
            who, "added readings", pregnancies[str(id_)].number, f"Import {done.pk}: {count} new"
        )
    return planned, done


def _without_unknown(planned: Plan) -> Plan:
    unknown = set(planned.unknown)
    return replace(
        planned,
        new=planned.new[~planned.new["id"].isin(unknown)],
        fresh_problems=[p for p in planned.fresh_problems if p.id not in unknown],
    )


def _store(table: pd.DataFrame, pregnancies: dict[str, Pregnancy], source: Import) -> None:
    table = table.assign(
        value=table["value"].astype(object).where(table["value"].notna(), None),
        censored=table["censored"].astype(object).fillna(""),
        slot_as_read=table["slot"],
    )
    names = [*frames.COLUMNS, "tag", "slot_as_read"]
    for start in range(0, len(table), _AT_A_TIME):
        part = table[start : start + _AT_A_TIME]
        columns = [part[n].to_numpy().tolist() for n in names]
        Reading.objects.bulk_create(
            Reading(
                pregnancy_id=pregnancies[id_].pk,
                source_id=source.pk,
                arrived=pregnancies[id_].stamp,
                **dict(zip(names, row, strict=True)),
            )
            for id_, *row in zip(part["id"], *columns, strict=True)
        )


@transaction.atomic
def undo(key: int, who: object) -> None:
    """A reading that a later import also had stays, and becomes that one's."""
    now = Clinic.objects.select_for_update().get().now()
    done = Import.objects.filter(pk=key, undone_at=None).first()
    if done is None:
        return
    rows = done.readings, done.unread.exclude(pregnancy=None), done.contacts
    keys = {
        key for own in rows for key in own.order_by().values_list("pregnancy", flat=True).distinct()
    }
    pregnancies = Pregnancy.locked(*keys)
    own = np.array(done.readings.values_list("pk", flat=True), np.int64)
    for later in (
        Import.objects.filter(pk__gt=key, undone_at=None).order_by("pk").only("held").iterator()
    ):
        shared = np.intersect1d(own, _unpacked(bytes(later.held)))
        for part in np.array_split(shared, 1 + len(shared) // _AT_A_TIME) if len(shared) else ():
            done.readings.filter(pk__in=part.tolist()).update(source=later)
    done.readings.all().delete()
    done.unread.all().delete()
    done.contacts.update(undone_at=now)
    for pregnancy in pregnancies:
        pregnancy.changed()
    register.undo_changes(done, now.date())
    done.undone_at = now
    done.save()
    LogEntry.write(who, "undid an import", detail=f"Import {done.pk}: {done.summary}")


def _packed(keys: "pd.Series[float]") -> bytes:
    return zlib.compress(
        np.diff(np.sort(keys.to_numpy(np.int64)), prepend=0).astype("<i8").tobytes()
    )


def _unpacked(packed: bytes) -> np.typing.NDArray[np.int64]:
    return np.frombuffer(zlib.decompress(packed) if packed else b"", "<i8").cumsum()
