"""The columns of a table of readings: a long table, or a diary with a column for each meal."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

from gravida.clinical.inputs import GLUCOSE, ID, InputSpec
from gravida.clinical.readings import Kind
from gravida.clinical.remarks import RemarkKind
from gravida.clinical.slots import SLOTS, Marker, Slot, Tag, parse_tag
from gravida.clinical.units import find_unit
from gravida.errors import InputError
from gravida.intake.parsers.analytes import sample_named
from gravida.intake.parsers.meal_tags import understood, without_comments
from gravida.intake.placing import measurements
from gravida.intake.placing.cells import YES_OR_NO
from gravida.intake.tables.columns import Column, quoted
from gravida.intake.tables.headers import names_input, says, without_unit
from gravida.intake.tables.table import NOTES, Layout, Table

DATE = InputSpec(
    "date",
    ("reading date", "test date", "date of reading", "date of test", "measurement date", "datum"),
    vague_synonyms=("day",),
)
TIME = InputSpec(
    "time",
    (
        *("date time", "date and time", "timestamp", "reading time", "test time", "time of test"),
        *("time of reading", "measurement time", "measured at", "taken at", "recorded at"),
        *("local time", "device timestamp", "reading date time", "time taken"),
    ),
    vague_synonyms=("when",),
)
UNIT, TEST = measurements.UNIT.spec, measurements.TEST.spec
SLOT = InputSpec(
    "slot",
    (
        *("tag", "tags", "meal", "meal tag", "meal marker", "marker", "meal time", "time slot"),
        *("timing", "meal timing", "period", "context", "meal context", "before after"),
    ),
)
HOURS = InputSpec(
    "hours_after_meal",
    (
        *("post meal hours", "postprandial hours"),
        *(
            f"{span} {word} meal"
            for span in ("hours", "hrs", "minutes", "mins", "time")
            for word in ("after", "post", "since")
        ),
    ),
)
SENSOR = InputSpec("sensor")
KETONES = InputSpec(RemarkKind.KETONES, ("ketone", "blood ketones", "urine ketones"))
INSULIN, NOTE = InputSpec(RemarkKind.INSULIN), InputSpec(RemarkKind.NOTE, NOTES)
KIND, CENSORED, TIMED = InputSpec("kind"), InputSpec("censored"), InputSpec("timed")
SLOT_INFERRED, PROBLEM = InputSpec("slot_inferred"), InputSpec("problem")
OWN_SLOT, OWN_TAG = InputSpec("own_slot", header="slot"), InputSpec("own_tag", header="tag")
# The columns that only `gravida read` writes.
OWN = (SLOT_INFERRED, CENSORED, TIMED, PROBLEM, OWN_SLOT, OWN_TAG)
VALUES = (GLUCOSE.name, SENSOR.name, *SLOTS)
NAMES = (
    *(
        spec.name
        for spec in (ID, DATE, TIME, UNIT, SLOT, HOURS, TEST, KIND, KETONES, INSULIN, NOTE)
    ),
    *VALUES,
)

YES = r"^(?:y|yes|true|1|x)$"
_TARGET_ASIDE = re.compile(
    r"(?:\b(?:target|aim|goal)\b[^\d)\]]{0,12}|[<≤]=? ?|\b(?:below|under) )[\d.,-]+", re.IGNORECASE
)
_LONGEST_TAG = 40
_OTHER_UNIT = re.compile(r"(?<![a-z])(?:m?g|[uμ]mol) ?/ ?l\b|mmol ?/ ?mol", re.IGNORECASE)


@dataclass(frozen=True)
class ReadingColumns:
    """The columns of a table of readings, by what each holds.

    `values` has one column in a long table. Otherwise each has one of `diary_tags`, which may be
    empty; one of `clocks`, if each has a time of its own; and one of `kinds`, if any is a sensor's.
    `unknown_test` has the name of what a row measured, where that may not be glucose.
    """

    id: Column | None
    date: Column | None
    time: Column | None
    values: list[Column]
    diary_tags: Sequence[str] = ()
    unit: Column | None = None
    tag: Column | None = None
    hours: Column | None = None
    kind: Column | None = None
    own: Mapping[InputSpec, Column] = field(default_factory=dict)
    device: Column | None = None
    clocks: Sequence[Column] = ()
    kinds: Sequence[str] = ()
    unknown_test: Column | None = None


def as_tag(header: str) -> str:
    """Remove a header's unit and target: "Fasting (target <5.3 mmol/L)" gives "Fasting"."""
    return re.sub(r"[(\[]\s*[)\]]", "", _TARGET_ASIDE.sub("", without_unit(header))).strip()


def diary_tag(header: str) -> Tag | None:
    """Return the tag of a diary's column, if its header names a slot."""
    tag = parse_tag(as_tag(header))
    return (
        tag if tag and tag.slot and not re.search(r"(?i)(?<!bed)(?<!bed )time$", header) else None
    )


def is_only_a_unit(header: str) -> bool:
    """Return whether a header is nothing but a glucose unit."""
    return find_unit(header) is not None and says(header, ("",))


def _holds_values(header: str) -> bool:
    return names_input(header, GLUCOSE) or is_only_a_unit(header) or bool(diary_tag(header))


def _recognises(header: str) -> bool:
    return _holds_values(header) or any(
        names_input(header, spec) for spec in (ID, DATE, TIME, UNIT, SLOT)
    )


def looks_like_readings(headers: Sequence[str]) -> bool:
    """Return whether these headers name both a date or time and glucose values."""
    dated = any(names_input(header, spec) for header in headers for spec in (DATE, TIME))
    return dated and any(map(_holds_values, headers))


LAYOUT = Layout(
    "a date or time, and a glucose column or a column for each meal",
    _recognises,
    looks_like_readings,
    is_asked_about=True,
)


def reading_columns(table: Table) -> ReadingColumns:
    """Gather the columns of a table whose columns have been placed."""

    def one(spec: InputSpec) -> Column | None:
        return next(iter(table.assigned_to(spec.name)), None)

    roles = {column: name for name, column in table.assigned if name in VALUES}
    values, times = list(roles), table.assigned_to(TIME.name)
    for column in (column for column in values if _OTHER_UNIT.search(column.header)):
        raise InputError(f"{table.name}: convert {quoted(column.header)} to mmol/L or mg/dL.")
    is_long = list(roles.values()) == [GLUCOSE.name]
    tags = _tags(table)
    if is_long and (parse_tag(as_tag(values[0].header)) or Tag()).marker:
        tags.append(Column.repeating(as_tag(values[0].header), len(table)))
    clocks = clocks_beside(values, times, len(table)) if len(times) > 1 else []
    if len(times) == 1 and not is_long and not set(roles.values()) & set(SLOTS):
        # A meter's value and a sensor's can be of one moment, as a day's tests cannot.
        clocks = times * len(values)
    has_sensor = SENSOR.name in roles.values()
    return ReadingColumns(
        one(ID),
        one(DATE),
        one(TIME),
        values,
        () if is_long else [_column_tag(column.header, name) for column, name in roles.items()],
        one(UNIT),
        reduce(Column.joined, tags) if tags else None,
        one(HOURS),
        one(KIND),
        {spec: own for spec in OWN if (own := one(spec)) is not None},
        clocks=clocks,
        kinds=[Kind.SENSOR * (name == SENSOR.name) for name in roles.values() if has_sensor],
    )


def clocks_beside(values: Sequence[Column], times: Sequence[Column], height: int) -> list[Column]:
    """Return the time of each column of values. It is on the same side of each, or is blank."""
    step = -1 if times[0].position < values[0].position else 1
    if step == 1 and times[0].position > values[-1].position:
        # All the values, and then all the times in the same order.
        step = times[0].position - values[0].position
    by_position = {column.position: column for column in times}
    blank = Column.repeating("", height)
    return [by_position.get(column.position + step, blank) for column in values]


def _column_tag(header: str, role: str) -> str:
    """Return the tag of a column of values: its slot, with any hours that its header states."""
    stated = parse_tag(as_tag(header))
    if role not in SLOTS:
        return as_tag(header) if stated not in (None, Tag()) else ""
    if stated and stated.slot == role:
        return as_tag(header)
    hours = {"one_hour": "1h ", "two_hour": "2h "}.get(sample_named(header) or "", "")
    return f"{hours}{Slot(role).label}" if hours and role.startswith("after") else role


def _tags(table: Table) -> list[Column]:
    """Return every column that says anything of a row's slot, as tags."""
    given = table.assigned_to(SLOT.name)
    ticks = [column for column in given if is_a_tick(column)]
    tags = [_ticked(column, ticks) if column in ticks else column for column in given]
    for hours in table.assigned_to(HOURS.name):
        if hours.map(lambda text: bool((understood(text) or Tag()).slot), bool).any():
            tags.append(hours)
    for notes in table.assigned_to(NOTE.name) if not tags else ():
        tags.append(notes.rewritten(lambda text: without_comments(text[:200])))
    return tags + [column.rewritten(_tag_of_test) for column in table.assigned_to(TEST.name)]


def _tag_of_test(name: str) -> str:
    """Return what a test's name, such as "Fasting plasma glucose", says of its slot."""
    if (tag := understood(name)) is not None:
        return "" if tag == Tag() else name
    return {"fasting": "fasting", "one_hour": "1h", "two_hour": "2h"}.get(
        sample_named(name) or "", ""
    )


def is_only_a_tag(text: str) -> bool:
    """Return whether a note says only when she tested, as "Pre breakfast" does."""
    return len(text) <= _LONGEST_TAG and parse_tag(text) not in (None, Tag())


def is_a_tick(column: Column) -> bool:
    """Return whether a column says yes or no under a tag, such as "Fasting?"."""
    return parse_tag(column.header) not in (None, Tag()) and bool(column.matches(YES_OR_NO).all())


def _ticked(column: Column, ticks: Sequence[Column]) -> Column:
    """Return a column of ticks as tags. Not after the meal is before it."""
    tags = [parse_tag(tick.header) or Tag() for tick in ticks]
    is_either = parse_tag(column.header) == Tag(marker=Marker.AFTER) and not any(
        tag.marker is Marker.BEFORE for tag in tags
    )
    no = "before meal" if is_either else ""
    return column.rewritten(
        lambda text: column.header if re.match(YES, text, re.IGNORECASE) else text and no
    )
