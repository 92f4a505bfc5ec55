"""Parquet files as grids."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from ..inputs import InputError
from .cells import Cells
from .grid import Format, Grid, stray_cells, wordy_columns
from .names import tidy
from .numbers import Notation, parse_numbers


def read_parquet(path: str, form: Format) -> Grid:
    """Read a Parquet file. Its columns of numbers never pass through text."""
    names, columns = _columns(path)
    kept = wordy_columns(names, form.asked)
    kept[0] = True
    notation = Notation(form.decimal or ".", form.decimal is not None, form.missing)
    numbers = np.empty((len(columns[0]), len(columns)), order="F")
    words, strays, texts = {}, {}, []
    for j, column in enumerate(columns):
        if _is_numeric(column) and not kept[j]:
            numbers[:, j] = column.to_numpy()
            continue
        cells = _as_text(column, notation.decimal)
        numbers[:, j], strays[j] = parse_numbers(Cells.of(cells), notation)
        texts.append(cells.take(strays[j]))
        words[j] = pc.utf8_trim_whitespace(cells).to_pandas()
    notation.blank_missing(numbers)
    places = np.repeat(list(strays), [len(rows) for rows in strays.values()])
    found = stray_cells(np.concatenate(list(strays.values())), places, texts)
    return Grid(path, names, numbers, np.arange(1, len(numbers) + 1), words, found)


def _columns(path: str) -> tuple[list[str], list[pa.ChunkedArray]]:
    try:
        with parquet.ParquetFile(path) as file:
            table = file.read()
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a readable Parquet file ({error}).") from None
    if 0 in table.shape:
        raise InputError(f"{path} is empty.")
    # pandas stores its index last, and under a made-up name if it had none.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    stored = table.column_names
    order = sorted(range(len(stored)), key=lambda j: stored[j] not in index)
    names = ["" if stored[j].startswith("__index_level_") else tidy(stored[j]) for j in order]
    return names, [table.column(j) for j in order]


def _is_numeric(column: pa.ChunkedArray) -> bool:
    return pa.types.is_floating(column.type) or pa.types.is_integer(column.type)


def _as_text(column: pa.ChunkedArray, decimal: str) -> pa.Array:
    if pa.types.is_floating(column.type):
        column = pc.replace_substring(column.cast(pa.float64()).cast(pa.string()), ".", decimal)
    try:
        text = column.cast(pa.large_string())
    except pa.ArrowException:  # lists, records and bytes
        return pa.array([f"a {column.type}"] * len(column), pa.large_string())
    return text.fill_null("").combine_chunks()
