"""Read data frames and Parquet files, whose columns come with names and types."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from gravida.errors import InputError
from gravida.intake import limits
from gravida.intake.tables.columns import Column, cell_text

PARQUET_SIGNATURE = b"PAR1"


def frame_columns(frame: pd.DataFrame) -> tuple[Column, ...]:
    """Convert a data frame's columns, and any named index, to columns of text."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return tuple(_from_series(series, str(header)) for header, series in frame.items())


def read_parquet(path: Path) -> tuple[Column, ...]:
    """Read a Parquet file as columns of text, leaving out nested ones."""
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            size = file.metadata
            limits.check_shape(size.num_rows, size.num_columns, path.name)
            unpacked = sum(size.row_group(i).total_byte_size for i in range(size.num_row_groups))
            limits.refuse_over(limits.UNPACKED_PARQUET_BYTES, unpacked, "bytes unpacked", path.name)
            names = [
                field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)
            ]
        # As dictionaries, a long text that is repeated a million times is held once.
        table = pq.read_table(path, columns=names, read_dictionary=names)
        return tuple(map(_from_arrow, table.columns, table.column_names))
    except (pa.ArrowException, OSError):
        raise InputError(f"{path.name} is a damaged Parquet file. Export it again.") from None


def _from_series(series: "pd.Series[Any]", header: str) -> Column:
    codes, values = series.factorize(use_na_sentinel=False)
    if values.dtype == object or isinstance(values.dtype, pd.CategoricalDtype):
        texts = pa.array(["" if pd.isna(v) else cell_text(v) for v in values], pa.string())
    else:
        texts = _as_text(pa.array(values, from_pandas=True))
    return _named(Column(codes, texts).retexted(texts), header)


def _from_arrow(cells: pa.ChunkedArray, header: str) -> Column:
    if pa.types.is_null(cells.type):
        cells = cells.cast(pa.string())
    encoded = cells.dictionary_encode().combine_chunks()
    texts = pa.concat_arrays([_as_text(encoded.dictionary), pa.array([""])])
    codes = encoded.indices.cast(pa.int32()).fill_null(len(texts) - 1).to_numpy()
    return _named(Column(codes, texts).retexted(texts).take(slice(None)), header)


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_duration(values.type) or pa.types.is_float64(values.type):
        cells = values.to_pylist()
        return pa.array(["" if pd.isna(cell) else cell_text(cell) for cell in cells], pa.string())
    return values.cast(pa.string())


def _named(column: Column, header: str) -> Column:
    return replace(column.cleaned(), header=Column.from_texts([header]).cleaned()[0])
