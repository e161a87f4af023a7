"""The flags for what is missing: silence, too few tests, empty slots and a birth."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta

import numpy as np

from gravida.clinical.readings import Kind
from gravida.clinical.slots import SLOTS
from gravida.clinical.targets import TargetSet
from gravida.monitoring import wording
from gravida.monitoring.groups import Group, Reason
from gravida.monitoring.history import WEEK, History
from gravida.monitoring.verdicts import is_kind


def silent_from(history: History, targets: TargetSet) -> datetime:
    """When she becomes silent, if nothing more comes."""
    if history.last_reading:
        return history.last_reading + timedelta(hours=targets.silent.hours)
    return _readings_expected_from(history, targets) or datetime.min


def silence_flag(history: History) -> Reason:
    if history.last_reading:
        quiet = wording.span(history.as_of - history.last_reading)
        text = f"no reading for {quiet}: the last was on {wording.day(history.last_reading)}"
        return Reason("silent", text, Group.SILENT)
    diagnosed = history.pregnancy.diagnosed_on
    since = f" since her diagnosis on {wording.day(diagnosed)}" if diagnosed else ""
    return Reason("no_readings", f"no readings at all{since}", Group.SILENT)


def gap_flags(history: History, targets: TargetSet) -> Iterator[Reason]:
    pregnancy = history.pregnancy
    starts = (history.first_reading, _readings_expected_from(history, targets))
    start = min(filter(None, starts), default=history.as_of)
    is_test = is_kind(history.rows, Kind.METER)
    times, slots = history.rows["time"][is_test], history.rows["slot_code"][is_test]

    days = min(history.as_of - start, WEEK).days
    planned = days * pregnancy.planned_tests(targets)
    done = np.count_nonzero(times > np.datetime64(history.as_of - WEEK, "s"))
    if done < planned * targets.due.share_of_tests:
        text = f"{done} of {planned} planned tests in {wording.counted(days, 'day')}"
        yield Reason("few_tests", text, Group.DUE)

    cut_off = history.as_of - timedelta(days=targets.due.empty_slot_days)
    filled = {SLOTS[code] for code in slots[times > np.datetime64(cut_off, "s")].tolist()}
    empty = [slot.label for slot in pregnancy.planned_slots(targets) if slot not in filled]
    if empty and start <= cut_off:
        text = f"no test for {targets.due.empty_slot_days} days or more: {', '.join(empty)}"
        yield Reason("empty_slot", text, Group.DUE)

    if pregnancy.due_date and pregnancy.due_date < history.as_of.date():
        text = f"past her due date of {wording.day(pregnancy.due_date)}, with no birth recorded"
        yield Reason("past_due_date", text, Group.DUE)


def _readings_expected_from(history: History, targets: TargetSet) -> datetime | None:
    if (diagnosed := history.pregnancy.diagnosed_on) is None:
        return None
    return datetime.combine(diagnosed, time.min) + timedelta(targets.silent.days_after_diagnosis)
