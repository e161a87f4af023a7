"""Separated text, in any of the usual encodings and with any of the usual separators."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gravida.errors import InputError
from gravida.intake import limits
from gravida.intake.columns import Column
from gravida.intake.grids import Grid
from gravida.intake.headers import ROWS_SEARCHED, Recogniser, find_header

# Left to guess freely, the detector garbles short Windows-1252 files.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
_SEPARATORS = "\t;,|"
_ROWS_AT_A_TIME = 5_000


def read_delimited(path: Path, encoding: str | None, recognises: Recogniser) -> Grid:
    encoding = encoding or _detect_encoding(path)
    try:
        with path.open(encoding=encoding, newline="") as file:
            separator = _separator(list(islice(_lines(file, path), ROWS_SEARCHED)), recognises)
            file.seek(0)
            if file.read(1) != "\N{BYTE ORDER MARK}":
                file.seek(0)
            return _grid(_rows(_lines(file, path), separator), separator, path.name)
    except UnicodeError:
        raise InputError(f"{path.name} is not {encoding} text. Set --encoding.") from None
    except csv.Error:
        raise InputError(
            f'{path.name} has a cell that is far too long. Look for a quote (") that is not closed.'
        ) from None


def _detect_encoding(path: Path) -> str:
    match = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise InputError(
            f"{path.name} is not a table in a known format or encoding. "
            "Save it as CSV, xlsx or Parquet, or name its encoding with --encoding."
        )
    return match.encoding


def _lines(file: io.TextIOBase, path: Path) -> Iterator[str]:
    while line := file.readline(limits.LINE_CHARACTERS + 1):
        if len(line) > limits.LINE_CHARACTERS:
            limits.refuse_over(limits.LINE_CHARACTERS, len(line), "characters a line", path.name)
        yield line


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str], recognises: Recogniser) -> str:
    """The one that yields the best header. Counting would be misled by decimal commas."""

    def merit(separator: str) -> tuple[int, int]:
        rows = [[cell.strip() for cell in row[: limits.COLUMNS]] for row in _rows(lines, separator)]
        header = find_header(rows, recognises)
        return (header.score if header else 0), sum(len(row) > 1 for row in rows)

    present = [separator for separator in _SEPARATORS if any(separator in s for s in lines)]
    if not present:
        return " " if merit(" ")[0] > 1 else ","
    return max(present, key=merit)


def _grid(rows: Iterator[list[str]], separator: str, name: str) -> Grid:
    chunks: list[list[pa.Array]] = []
    lengths = [np.zeros(0, np.int32)]
    height = 0
    while batch := list(islice(_narrow(rows, name), _ROWS_AT_A_TIME)):
        lengths.append(np.fromiter(map(len, batch), np.int32, len(batch)))
        width = max(len(chunks), int(lengths[-1].max()))
        limits.check_shape(height + len(batch), width, name)
        chunks += [[pa.nulls(height, pa.string())] for _ in range(width - len(chunks))]
        for parts, cells in zip_longest(chunks, zip_longest(*batch)):
            parts.append(pa.array(cells or [None] * len(batch), pa.string()))
        height += len(batch)
    columns = []
    while chunks:
        column = Column.of(pa.chunked_array(chunks.pop(0)))
        _refuse_swallowed_rows(column, separator, name)
        columns.append(column.cleaned())
    return Grid(tuple(columns), row_lengths=np.concatenate(lengths))


def _narrow(rows: Iterator[list[str]], name: str) -> Iterator[list[str]]:
    for row in rows:
        if len(row) > limits.COLUMNS:
            limits.check_shape(1, len(row), name)
        yield row


def _refuse_swallowed_rows(column: Column, separator: str, name: str) -> None:
    """A stray quote turns the rows after it into one cell, where they would go unseen."""
    if not pc.any(pc.match_substring_regex(column.distinct, r"[\r\n]")).as_py():
        return
    between = re.escape(separator).replace("\\\t", r"\t")
    row_like = rf"[\r\n][^\r\n]*(?:\d{between}[^ ]|[^ ]{between}\d|\d[/.-]\d+[/.-]\d+\S*{between})"
    if (swallowing := column.matches(row_like)).any():
        raise InputError(
            f'{name}, row {swallowing.argmax() + 1}: a quote (") is not closed, so later rows '
            "have run into one cell. Remove or close the quote."
        )
