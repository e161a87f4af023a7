"""Stored readings as the readings table."""

from collections.abc import Sequence
from itertools import islice

import pandas as pd
from django.db.models import QuerySet

from gravida.clinic.models import Reading
from gravida.clinical.readings import DTYPES, readings_table

COLUMNS = [name for name in DTYPES if name not in ("id", "mmol_l", "tag")]
_AT_A_TIME = 50_000


def stored(readings: QuerySet[Reading], more: Sequence[str] = ()) -> pd.DataFrame:
    """With `pregnancy` for her key and no id, and any `more` fields as they are stored."""
    extra = ["pregnancy", *more]
    names = [*COLUMNS, "arrived", *extra]
    rows = readings.values_list(*names).iterator(_AT_A_TIME)
    parts: list[pd.DataFrame] = []
    while (batch := list(islice(rows, _AT_A_TIME))) or not parts:
        raw = pd.DataFrame(batch, columns=names).astype({"value": float, "pregnancy": int})
        table = readings_table(raw.assign(id="", censored=raw["censored"].replace("", None)))
        parts.append(
            table.drop(columns=["id", "tag"]).assign(**{name: raw[name] for name in extra})
        )
    return pd.concat(parts, ignore_index=True)


def with_ids(table: pd.DataFrame, ids: dict[int, str]) -> pd.DataFrame:
    position = pd.Index(list(ids)).get_indexer(pd.Index(table["pregnancy"]))
    return table.assign(
        id=pd.Categorical.from_codes(position, pd.Index(list(ids.values()), dtype=str))
    )
