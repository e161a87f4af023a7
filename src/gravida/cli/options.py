"""Options that several commands share."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gravida.errors import InputError

if TYPE_CHECKING:
    from gravida.api.reading import ReaderArguments

_DOUBT = "Where a file leaves a doubt"

ReadingsFiles = Annotated[
    list[Path], Argument(metavar="FILE...", help="Readings as CSV, TSV, xlsx, xls or Parquet.")
]
Out = Annotated[Path | None, Option(help="Write to this file. Its ending sets the format.")]
Unit = Annotated[
    str | None, Option(help="mmol/L or mg/dL, for values that state none.", rich_help_panel=_DOUBT)
]
Dates = Annotated[str | None, Option(help="dmy, mdy or ymd.", rich_help_panel=_DOUBT)]
Timezone = Annotated[
    str | None,
    Option(
        help="The clinic's, such as Europe/London, if not this computer's.", rich_help_panel=_DOUBT
    ),
]
Encoding = Annotated[str | None, Option(help="Such as shift_jis.", rich_help_panel=_DOUBT)]
Sheet = Annotated[str | None, Option(help="The workbook's sheet to read.", rich_help_panel=_DOUBT)]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="NAME=HEADER",
        help="What a header holds, such as glucose=Result or ignore=Ward. May be repeated.",
        rich_help_panel=_DOUBT,
    ),
]


def reader_arguments(
    unit: str | None,
    dates: str | None,
    timezone: str | None,
    encoding: str | None,
    sheet: str | None,
    column: list[str] | None,
) -> "ReaderArguments":
    columns = defaultdict(list)
    for pair in column or []:
        name, _, header = pair.partition("=")
        if not header:
            raise InputError(f"--column takes NAME=HEADER, such as glucose=Result, not '{pair}'.")
        columns[name].append(header)
    return {
        "unit": unit,
        "dates": dates,
        "timezone": timezone,
        "encoding": encoding,
        "sheet": sheet,
        "columns": columns,
    }
