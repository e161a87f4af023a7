"""What her reviews have cleared, until when, and what brings her back early."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self

from gravida.clinical.pregnancies import REVIEWED, Outcome, Pregnancy, Review
from gravida.clinical.targets import TargetSet
from gravida.clinical.units import PER_MMOL_L, Unit
from gravida.monitoring import wording
from gravida.monitoring.groups import Group, Reason, first_group
from gravida.monitoring.history import History, mean_mmol_l
from gravida.monitoring.verdicts import as_judged


@dataclass(frozen=True)
class Cover:
    """A review, and the day of the next. `set_for` says why that day was not the default."""

    at: datetime
    until: date
    set_for: str | None


@dataclass(frozen=True)
class Standing:
    """Her reviews up to `as_of`. Where none are `recorded`, nothing can be overdue.

    `latest` is of either kind. Only a `conversation` clears what is urgent or silent.
    """

    as_of: datetime
    recorded: bool
    latest: Cover | None
    conversation: Cover | None
    failed_attempts: int
    days_unreviewed: int | None
    lookback_days: int

    @classmethod
    def of(
        cls, history: History, reviews: Sequence[Review], recorded: bool, targets: TargetSet
    ) -> Self:
        past = sorted((r for r in reviews if r.at <= history.as_of), key=lambda review: review.at)
        done = [review for review in past if review.outcome in REVIEWED]
        talks = [review for review in done if review.outcome is Outcome.CONVERSATION]
        latest = _cover(done[-1], talks, history, targets) if done else None
        began = history.first_reading and history.first_reading.date()
        since = latest.at.date() if latest else history.pregnancy.diagnosed_on or began
        return cls(
            history.as_of,
            recorded,
            latest,
            _cover(talks[-1], talks, history, targets) if talks else None,
            sum(r.outcome not in REVIEWED and (not talks or r.at > talks[-1].at) for r in past),
            (history.as_of.date() - since).days if recorded and since else None,
            targets.urgent.lookback_days,
        )

    def holds(self, cover: Cover | None) -> bool:
        return cover is not None and self.as_of.date() < cover.until

    def unseen_by(self, cover: Cover | None, known_at: datetime) -> bool:
        if self.recorded:
            return cover is None or known_at >= cover.at
        return (self.as_of.date() - known_at.date()).days <= self.lookback_days


def review_in_table(pregnancy: Pregnancy, today: date) -> list[Review]:
    """`last_review` has no time of day, so it clears earlier days only."""
    if (day := pregnancy.last_review) is None or day > today:
        return []
    next_review = pregnancy.next_review if (pregnancy.next_review or day) > day else None
    changed = pregnancy.treatment_since == day and pregnancy.diagnosed_on != day
    at = datetime.combine(day, time.min)
    return [Review(pregnancy.id, at, next_review=next_review, changed_treatment=changed)]


def _cover(review: Review, talks: Sequence[Review], history: History, targets: TargetSet) -> Cover:
    days, day = targets.reviews, review.at.date()
    until, set_for = day + timedelta(days.days), None
    if review.next_review:
        until, set_for = min(review.next_review, day + timedelta(days.longest_days)), "as planned"
    elif review.changed_treatment:
        until = day + timedelta(days.days_after_treatment_change)
        set_for = "after a change of treatment"
    earlier = [talk.at for talk in talks if talk.at < review.at]
    first_heard_from = (
        earlier[-1] if earlier else review.at - timedelta(targets.urgent.lookback_days)
    )
    if any(first_heard_from <= r.known_at < review.at for r in history.flagged("severe_low")):
        until = min(until, day + timedelta(days.days_after_severe_low))
        set_for = "after a severe low"
    return Cover(review.at, until, set_for)


def overdue_flags(
    history: History, standing: Standing, flags: Sequence[Reason], targets: TargetSet
) -> Iterator[Reason]:
    today, days, latest = history.as_of.date(), standing.days_unreviewed, standing.latest
    planned = history.pregnancy.next_review
    if latest and latest.set_for and latest.until <= today:
        text = f"review due on {wording.day(latest.until)}, {latest.set_for}"
        yield Reason("review_date", text, Group.DUE)
    elif planned and planned <= today and (not latest or latest.at.date() < planned):
        yield Reason("review_date", f"review due on {wording.day(planned)}, as planned", Group.DUE)
    if days is None:
        return
    if days >= targets.due.unreviewed_days:
        yield Reason("review_overdue", f"no review for {days} days", Group.DUE)
        if first_group(flags) is Group.AMBER:
            yield Reason("amber_unreviewed", f"amber, and unreviewed for {days} days", Group.RED)
    elif not latest and history.pregnancy.diagnosed_on and days >= targets.due.first_review_days:
        yield Reason("first_review", f"no review in the {days} days since diagnosis", Group.DUE)


def early_returns(
    history: History,
    flags: Sequence[Reason],
    seen: History,
    flags_seen: Sequence[Reason],
    targets: TargetSet,
    shown_in: Unit | None,
) -> Iterator[Reason]:
    """What has changed since the reviewer looked, apart from urgent readings and silence."""
    since = f"since her review on {wording.day(seen.as_of)}"
    if first_group(flags).rank < first_group(flags_seen).rank:
        yield Reason("worse", f"worse {since}", first_group(flags))
    elif new := _red_slots(flags, "red_run") - _red_slots(flags_seen, "red_run", "red_week"):
        yield Reason("new_run", f"a new run {since}: {', '.join(sorted(new))}", Group.RED)

    rows = history.rows
    new_highs = as_judged(
        rows[rows["high"] & rows["in_patterns"] & (rows["known_at"] >= seen.as_of)]
    )
    for slot in dict.fromkeys(reading.slot for reading in new_highs):
        usual = mean_mmol_l(seen.week_by_slot.get(slot, []))
        risen = [
            r
            for r in new_highs
            if r.slot is slot
            and r.margins_over(
                usual * PER_MMOL_L[r.unit] if usual else r.target, targets.reviews.rise
            )
            >= 1
        ]
        if len(risen) >= targets.reviews.rise_readings:
            brief = f"{wording.slot(risen[-1])} has risen {since}"
            yield Reason("risen", brief, Group.DUE, slot, wording.values(risen, shown_in))


def _red_slots(flags: Sequence[Reason], *codes: str) -> set[str]:
    return {flag.slot.label for flag in flags if flag.slot and flag.code in codes}
