"""Readings into the clinic: first what would happen, and then all of it or none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd
from django.db import transaction

from gravida.clinic import register
from gravida.clinic.models import Clinic, Import, LogEntry, Pregnancy, Reading, UnreadRow
from gravida.clinic.models.readings import packed
from gravida.clinic.worklist import frames
from gravida.clinical.problems import Problem
from gravida.clinical.readings import comparable_values
from gravida.clinical.slots import Slot
from gravida.intake.readings.records import Records
from gravida.monitoring.wording import counted

_IDENTITY = ["id", "time", "slot_if_untimed", "level", "unit", "kind"]
_TAGGING = ("slot", "slot_as_read", "slot_inferred", "hours_after_meal", "tag")
_STRICTNESS = {slot: slot.strictness for slot in Slot}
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
    """`held` has the `pk` of each reading's stored copy, and `held_problems` of each row's."""

    shares: Sequence[Share]
    new: pd.DataFrame
    held: pd.DataFrame
    problems: Sequence[Problem]
    fresh_problems: Sequence[Problem]
    held_problems: Sequence[int]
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
        retagged = int(self.held["is_better"].sum())
        moved = f" ({retagged:,} now with a meal tag)" * bool(retagged)
        early = f", {self.too_early:,} from before this pregnancy" * bool(self.too_early)
        return (
            f"{counted(len(self.new), 'new reading')}, {len(self.held):,} already "
            f"held{moved}{early}, "
            f"{counted(len(self.problems), 'problem')}"
        )


def plan(records: Records) -> Plan:
    table = records.readings.astype({"id": str})
    ids = sorted({*table["id"].unique(), *(p.id for p in records.problems if p.id)})
    known = register.pregnancies_of(ids)
    owners = register.latest_of_each(known)
    today = Clinic.objects.get().now().date()
    starts = pd.Series(
        {id_: register.first_day(p, known[id_], today) for id_, p in owners.items()},
        dtype="datetime64[s]",
    )
    is_early = table["time"].to_numpy() < starts.reindex(table["id"]).to_numpy()
    early, table = table.loc[is_early, "id"].value_counts(), table[~is_early]

    keys = {pregnancy.pk: id_ for id_, pregnancy in owners.items()}
    span = (table["time"].min(), table["time"].max()) if len(table) else (date.max, date.max)
    stored = frames.stored(
        Reading.objects.filter(pregnancy__in=list(keys), time__range=span), ["pk", "slot_as_read"]
    )
    stored = _identified(frames.with_ids(stored, keys).astype({"id": str}), stored["slot_as_read"])
    both = _identified(table, table["slot"]).merge(
        stored[
            [*_IDENTITY, "pk", "slot", "slot_as_read", "slot_inferred", "hours_after_meal"]
        ].drop_duplicates(_IDENTITY),
        "left",
        _IDENTITY,
        suffixes=("", "_held"),
    )
    new, held = both[both["pk"].isna()], both[both["pk"].notna()]
    held = held.assign(is_better=_says_more(held) | _is_stricter(held))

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
    unread = UnreadRow.objects.filter(pregnancy__in=list(keys))
    met = {
        pk: (keys[key], cause, time)
        for pk, key, cause, time in unread.values_list("pk", "pregnancy", "cause", "time")
    }
    seen, own = set(met.values()), {(p.id, p.cause, p.time) for p in records.problems}
    fresh = [p for p in records.problems if p.id and (p.id, p.cause, p.time) not in seen]
    repeated = [pk for pk, problem in met.items() if problem in own]
    return Plan(shares, new, held, records.problems, fresh, repeated, records.notes)


def _says_more(held: pd.DataFrame) -> "pd.Series[bool]":
    """A later export may carry a tag, or a logged meal, that the first did not."""
    is_placed = (held["slot_held"] == Slot.OTHER) & (held["slot"] != Slot.OTHER)
    return held["slot_inferred_held"].astype(bool) & (~held["slot_inferred"] | is_placed)


def _is_stricter(held: pd.DataFrame) -> "pd.Series[bool]":
    """Of two files' tags, the one with the lower target counts. A person's correction stands."""
    new, old, first = (held[name].astype(str) for name in ("slot", "slot_held", "slot_as_read"))
    is_lower = (new.map(_STRICTNESS) > old.map(_STRICTNESS)) & (new != first)
    is_later = (new == old) & (held["hours_after_meal"] == 2) & (held["hours_after_meal_held"] < 2)
    return (is_lower & ~held["slot_inferred"]) | is_later


def _identified(table: pd.DataFrame, slot: "pd.Series[str]") -> pd.DataFrame:
    return table.assign(
        level=comparable_values(table), slot_if_untimed=slot.astype(str).mask(table["timed"], "")
    )


@transaction.atomic
def commit(
    records: Records, name: str, who: object, add_unknown: bool = True
) -> tuple[Plan, Import | None]:
    clinic = Clinic.objects.select_for_update().get()
    planned = plan(records)
    if not add_unknown:
        planned = _without_unknown(planned)
    now = clinic.now()
    done = Import(
        name=name[:255],
        by=str(who),
        at=now,
        summary=planned.summary,
        added=len(planned.new),
        held=packed(planned.held["pk"]),
        held_problems=packed(planned.held_problems),
    )
    if not planned.adds_anything and (planned.held.empty or done.is_repeat()):
        return planned, None
    done.save()
    better = planned.held[planned.held["is_better"]].assign(slot_as_read=lambda rows: rows["slot"])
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
        pregnancy.next_arrival(now)
        pregnancy.changed()
    _store(planned.new, pregnancies, done)
    for row in better.to_dict("records"):
        stored = Reading.objects.filter(pk=int(row["pk"]))
        done.retagged.append([int(row["pk"]), row["slot"], stored.values(*_TAGGING).get()])
        stored.update(**{n: row[n] for n in _TAGGING}, arrived=pregnancies[row["id"]].stamp)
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
