"""CSV that a spreadsheet will show and never run."""

from typing import Any

import pandas as pd

_FORMULA_START = r"^('*[=+\-@\t\r])"


def as_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """Text that looks like a formula gets a leading apostrophe, which the readers take off."""
    text = frame.select_dtypes(["str", "object", "category"]).columns
    safe = frame.assign(**{name: _inert(frame[name]) for name in text})
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def _inert(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    return cells.astype("str").str.replace(_FORMULA_START, r"'\1", regex=True)
