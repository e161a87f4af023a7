"""However a good file's headings are renamed, it never gives another value.

It gives the same result, or a question, or less with the unread column named.
"""

import os
from datetime import datetime

import msgspec
import pandas as pd
import pytest
from hypothesis import HealthCheck, event, given, settings
from hypothesis import strategies as st

from gravida import InputError
from gravida.clinic.imports import caseload, staging, visits
from gravida.clinic.imports.columns import ColumnMemory
from gravida.clinic.models import Clinic
from gravida.intake.readings.records import read_records
from gravida.questions.visits import Stage
from gravida.records.facts import RowUnread

GOOD = [
    (
        "readings",
        "MRN,Date,Time,Tag,Glucose,Unit",
        "H1001,13/12/2026,07:10,Fasting,5.4,mmol/L",
        "H1001,14/12/2026,13:40,2h after lunch,7.1,mmol/L",
        "H1002,14/12/2026,03:00,Night,2.9,mmol/L",
    ),
    (
        "readings",
        "MRN,Date,Fasting,After lunch,Insulin dose",
        "H1001,13/12/2026,5.4,7.9,8",
        "H1001,14/12/2026,2.9,6.1,10",
        "H1002,14/12/2026,4.4,6.6,",
    ),
    (
        "readings",
        "MRN,Date,Test,Result,Units",
        "H1001,13/12/2026 08:00,Glucose,84,mg/dL",
        "H1001,13/12/2026 08:00,Urea Nitrogen,13,mg/dL",
        "H1002,13/12/2026 09:00,Glucose,51,mg/dL",
    ),
    (
        "caseload",
        "MRN,Name,DOB,Phone,EDD,Treatment,Delivered,Outcome",
        "H1001,Ann Alder,14/03/1992,07700 900100,21/02/2027,Diet,,",
        "H1002,Bea Birch,22/07/1989,07700 900101,25/02/2027,Insulin,20/12/2026,Stillbirth",
        "H1003,Cy Cedar,30/11/1995,07700 900102,19/03/2027,Metformin,,",
    ),
    (
        "booking",
        "MRN,Name,Booking date,Due date,Age,BMI,Family history,Previous GDM",
        "H1001,Ann Alder,15/07/2026,20/02/2027,31,24.0,N,Y",
        "H1002,Bea Birch,16/07/2026,22/02/2027,27,33.1,Y,N",
    ),
    (
        "tolerance-test",
        "MRN,Date,Fasting,2h,HbA1c",
        "H1001,18/11/2026,4.8,9.2,38",
        "H1002,19/11/2026,5.9,6.1,51",
    ),
    (
        "tolerance-test",
        "MRN,Collected,Test,Result,Units",
        "H1001,18/11/2026,Glucose fasting,4.8,mmol/L",
        "H1001,18/11/2026,Glucose 2h,9.2,mmol/L",
        "H1002,18/11/2026,Glucose fasting,4.4,mmol/L",
    ),
    (
        "birth",
        "MRN,Delivery date,Outcome,Mode",
        "H1001,20/12/2026,Stillbirth,SVD",
        "H1002,21/12/2026,Live birth,Caesarean",
    ),
]
# These say little or mislead. To swap "Fasting" and "2h" is a slip that no reader could see.
VAGUE = (
    *("", "ID", "No", "Number", "Ref", "Patient", "Name", "Value", "Result", "Reading", "Level"),
    *("Type", "Code", "Status", "Info", "Details", "Notes", "Units", "When", "Day", "Contact"),
)
HEADINGS = st.sampled_from(VAGUE) | st.from_regex(r"[A-Z][aeiouqxz]{2,6}", fullmatch=True)


def flattened(tree, path=()):
    if not isinstance(tree, dict):
        return {path: tree}
    return {at: v for name, own in tree.items() for at, v in flattened(own, (*path, name)).items()}


def read(kind, headings, rows):
    """Return every value that the file gives, under its woman and its name, and the placement."""
    frame = pd.DataFrame([row.split(",") for row in rows], columns=headings)
    clinic, memory = Clinic.objects.get(), ColumnMemory()
    options = staging.options_for(clinic, memory)
    if kind == "readings":
        table = read_records([frame], None, options, clinic.now()).readings
        said = {
            (row.id, row.value): {"day": row.time.date(), "unit": row.unit}
            | ({"time": row.time} if row.timed else {})
            | ({} if row.slot_inferred else {"slot": row.slot})
            for row in table.itertuples()
        }
    else:
        more = () if kind == "caseload" else (Stage(kind),)
        parsed = (visits if more else caseload).read(frame, "a", options, clinic, *more)
        rows = [pair for pair in parsed.proposal().facts if not isinstance(pair[1], RowUnread)]
        said = {number: msgspec.to_builtins(fact) for number, fact in rows}
    return flattened(said), memory.placements[0]


@pytest.mark.parametrize("good", GOOD, ids=[f"{kind}: {header}" for kind, header, *_ in GOOD])
@settings(
    max_examples=int(os.environ.get("GRAVIDA_RENAMINGS", 25)),
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(data=st.data())
def test_renamed_headings_never_give_another_value(ward, good, data):
    ward.now = datetime(2027, 1, 2, 9)
    kind, header, *rows = good
    names = header.split(",")
    renamed = data.draw(st.dictionaries(st.sampled_from(names), HEADINGS, min_size=1))
    right, _ = read(kind, names, rows)
    try:
        result, placement = read(kind, [renamed.get(name, name) for name in names], rows)
    except InputError:
        event("a question")
        return
    event("the same" if result == right else "less")
    assert result.items() <= right.items()
    unread = {names[c.position - 1] for c in placement.columns if not c.role}
    assert result == right or unread & renamed.keys()
