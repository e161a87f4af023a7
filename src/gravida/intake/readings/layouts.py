"""Find the columns that hold readings, in a long table or in a diary with a column a meal."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from gravida.clinical.inputs import GLUCOSE, ID, InputSpec
from gravida.clinical.readings import Kind
from gravida.clinical.slots import SLOTS, Marker, Slot, Tag, parse_tag
from gravida.clinical.units import find_unit
from gravida.errors import InputError
from gravida.intake.parsers.glucose import Holds, read_glucose
from gravida.intake.parsers.meal_tags import understood
from gravida.intake.readings.one_woman import refuse_several_women
from gravida.intake.tables.columns import Column, quoted
from gravida.intake.tables.headers import names_input, says, without_unit
from gravida.intake.tables.table import NOTES, Layout, Table, listed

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
UNIT = InputSpec("unit", ("glucose unit", "glucose units", "uom"), vague_synonyms=("units",))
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
KIND, CENSORED, TIMED = InputSpec("kind"), InputSpec("censored"), InputSpec("timed")
SLOT_INFERRED, PROBLEM = InputSpec("slot_inferred"), InputSpec("problem")
OWN_SLOT, OWN_TAG = InputSpec("slot"), InputSpec("tag")
NAMES = (*(spec.name for spec in (ID, DATE, TIME, GLUCOSE, UNIT, SLOT, HOURS)), *SLOTS)

YES = r"^(?:y|yes|true|1|x)$"
_YES_OR_NO = r"^(?:y|yes|true|1|x|n|no|false|0|)$"
_NOT_GLUCOSE = re.compile(
    r"insulin|dose|units?\b|metformin|carb|weight|\bkg|ketone|\bweeks?|gestation|"
    r"(?<!mid.)(?<!of )\bdays?\b(?!.time)|\bage\b|steps|\bbp\b|pressure|pulse|\brow\b",
    re.IGNORECASE,
)
_SAYS_GLUCOSE = re.compile(r"gluc(?!oph)|sugar|\bb[gms]l?\b|hypo|\blows?\b", re.IGNORECASE)
_NO_READING = re.compile(r"urin|average|mean|total|target|\bno\b|number|#", re.IGNORECASE)
_TARGET_ASIDE = re.compile(
    r"(?:\b(?:target|aim|goal)\b[^\d)\]]{0,12}|[<≤]=? ?|\b(?:below|under) )[\d.,-]+", re.IGNORECASE
)
_CLOCK = r"^(?:\d\d?[.:]\d\d|0[.,]\d+|\d{4}|)$"
_CLOCK_OR_READING = r"^[1-9]\d?\.\d\d$"
_OTHER_UNIT = re.compile(r"(?<![a-z])(?:m?g|[uμ]mol) ?/ ?l\b|mmol ?/ ?mol", re.IGNORECASE)


@dataclass(frozen=True)
class ReadingColumns:
    """The columns of a table of readings, by what each holds.

    `values` has one column in a long table, and one for each of `diary_tags` in a diary.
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
    unread: Sequence[Column] = ()
    device: Column | None = None


def _as_tag(header: str) -> str:
    """ "Fasting (target <5.3 mmol/L)" as "Fasting"."""
    return re.sub(r"[(\[]\s*[)\]]", "", _TARGET_ASIDE.sub("", without_unit(header))).strip()


def _diary_tag(header: str) -> Tag | None:
    tag = parse_tag(_as_tag(header))
    return (
        tag if tag and tag.slot and not re.search(r"(?i)(?<!bed)(?<!bed )time$", header) else None
    )


def _is_only_a_unit(header: str) -> bool:
    return find_unit(header) is not None and says(header, ("",))


def _holds_values(header: str) -> bool:
    return names_input(header, GLUCOSE) or _is_only_a_unit(header) or bool(_diary_tag(header))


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
)


def reading_columns(table: Table) -> ReadingColumns:
    """Work out what each column holds. Raise `InputError` if readings could be missed."""
    own = {}
    if any(names_input(column.header, SLOT_INFERRED) for column in table.columns):
        specs = (SLOT_INFERRED, CENSORED, TIMED, PROBLEM, OWN_SLOT, OWN_TAG)
        own = {spec: column for spec in specs if (column := table.column(spec)) is not None}
    ids, date, time, unit, hours = map(table.column, (ID, DATE, TIME, UNIT, HOURS))
    kind = table.column(KIND)
    if kind is not None and not (kind.blank | kind.matches(f"^(?:{'|'.join(Kind)})$")).all():
        kind = None
    tags = table.all_named(SLOT)
    if time is not None and date is not None and _mostly_tags(time):
        tags.append(time)
        time = None
    if hours is not None and hours.map(lambda t: bool((understood(t) or Tag()).slot), bool).any():
        tags.append(hours)
    if unit is not None and says(unit.header, UNIT.vague_synonyms) and not _names_units(unit):
        unit = None  # "Units" of insulin

    glucose, diary, ticks = _value_columns(table)
    values = [glucose] if glucose is not None else [column for _, column in diary]
    if not values or (date is None and time is None):
        name = "time" if values else "glucose"
        raise InputError(
            f"{table.name} has no {name} column among {listed(table.columns)}.",
            option_hint=f"Name it with --column {name}=HEADER.",
            options=("column",),
        )
    unread = table.unread(
        [ids, date, time, unit, hours, kind, *tags, *values, *ticks, *own.values()]
    )
    if not diary:
        tags += [c for c in unread if not (tags and says(c.header, NOTES)) and _mostly_tags(c)]
        unread = [column for column in unread if column not in tags]
    _refuse_doubts(table, values, unread, bool(diary))
    if ids is None:
        refuse_several_women(table, unread)
    tags = [*tags, *(_ticked(column, ticks) for column in ticks)]
    if glucose is not None and (parse_tag(_as_tag(glucose.header)) or Tag()).marker:
        tags.append(Column.repeating(_as_tag(glucose.header), len(table)))
    tag = reduce(Column.joined, tags) if tags else None
    diary_tags = [text for text, _ in diary]
    return ReadingColumns(ids, date, time, values, diary_tags, unit, tag, hours, kind, own, unread)


def _value_columns(table: Table) -> tuple[Column | None, list[tuple[str, Column]], list[Column]]:
    """The glucose column, or else a diary's columns with their tags; and columns of ticks."""
    diary = [(name, column) for name, column in table.assigned if name in SLOTS]
    by_meal = [column for column in table.columns if _diary_tag(column.header)]
    glucose = table.column(GLUCOSE)
    if glucose is None and not diary and not by_meal:
        glucose = next((c for c in table.columns if _is_only_a_unit(c.header)), None)
    if glucose is not None and glucose not in by_meal:
        if both := [c for c in by_meal if _has_numbers(c) and not c.matches(_YES_OR_NO).all()]:
            raise InputError(
                f"{table.name} has values under both {quoted(glucose.header)} and {listed(both)}.",
                option_hint="Leave out those that are not readings with --column ignore=HEADER.",
                page_hint="Leave out those that are not readings.",
                options=("column",),
            )
        if not diary:
            tagged = [c for c in table.columns if parse_tag(c.header) not in (None, Tag())]
            return glucose, [], [c for c in tagged if c.matches(_YES_OR_NO).all()]
    tags = [(_diary_tag(column.header) or Tag(), column) for column in by_meal]
    explicit = {tag.slot for tag, _ in tags if not tag.names_only_the_meal}
    for tag, column in tags:
        if not (tag.names_only_the_meal and tag.slot in explicit):
            diary.append((_as_tag(column.header), column))
        elif _has_numbers(column):
            raise InputError(
                f"{table.name}: {quoted(column.header)} may be before or after the meal.",
                option_hint=f'Name its slot, as in --column "fasting={column.header}".',
                page_hint="Head it with its slot, such as 'Fasting'.",
                options=("column",),
            )
    return None, diary, []


def _refuse_doubts(
    table: Table, values: list[Column], unread: list[Column], is_diary: bool
) -> None:
    for column in values:
        if _OTHER_UNIT.search(column.header):
            raise InputError(f"{table.name}: convert {quoted(column.header)} to mmol/L or mg/dL.")
    slots = {(_diary_tag(column.header) or Tag()).slot for column in values}
    for column in unread if is_diary else ():
        if not _may_hold_readings(column, slots):
            continue
        if column.header:
            raise InputError(
                f"{table.name}: {quoted(column.header)} may hold readings, but names no slot.",
                option_hint=f'Use --column "other={column.header}" (or another slot), '
                f'or --column "ignore={column.header}".',
                page_hint="Head it with a slot, such as 'Other', or have it passed over.",
                options=("column",),
            )
        if column is not table.columns[0]:  # which would be row numbers
            raise InputError(
                f"{table.name}, row {table.rows[column.blank.argmin()]}: a column with no header "
                "may hold readings. Give it a header, such as 'Other'."
            )


def _may_hold_readings(column: Column, slots: set[Slot | None]) -> bool:
    header = column.header
    if _NO_READING.search(header) or says(header, NOTES) or column.matches(_YES_OR_NO).all():
        return False
    if "time" in header.lower() and column.matches(_CLOCK).all():
        # Under "Night time", 2.40 is a clock only if the night's reading is in another column.
        tag = header.lower().endswith("time") and parse_tag(header[: -len("time")])
        is_alone = tag and tag.slot and tag.slot not in slots
        return bool(is_alone and column.matches(_CLOCK_OR_READING).any())
    if _SAYS_GLUCOSE.search(header):
        return _has_numbers(column) or bool(column.matches(r"^\W*\d").any())
    return not _NOT_GLUCOSE.search(header) and _has_numbers(column)


def _has_numbers(column: Column) -> bool:
    cells = read_glucose(column)
    return bool((cells.holds <= Holds.LOW).sum() * 2 > (cells.holds != Holds.BLANK).sum())


def _names_units(column: Column) -> bool:
    return bool(column.matches(r"\pL.*/|mmol|mg").any())


def _mostly_tags(column: Column) -> bool:
    if len(column.distinct) > 200:
        return False
    is_tag = column.map(lambda t: (tag := understood(t)) is not None and tag != Tag(), bool)
    return bool(is_tag.sum() * 2 > np.count_nonzero(~column.blank))


def _ticked(column: Column, ticks: Sequence[Column]) -> Column:
    """A yes-or-no column such as "Fasting?", as a tag. Not after the meal is before it."""
    tags = [parse_tag(tick.header) or Tag() for tick in ticks]
    is_either = parse_tag(column.header) == Tag(marker=Marker.AFTER) and not any(
        tag.marker is Marker.BEFORE for tag in tags
    )
    no = "before meal" if is_either else ""
    return column.rewritten(
        lambda text: column.header if re.match(YES, text, re.IGNORECASE) else text and no
    )
