"""Results as files."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from ..inputs import InputError, listed
from ..results import FORMAT_VERSION, Result, plain
from .atomic import FilePath, atomic_write

Record = dict[str, Any]

WORKSHEET_ROWS = 1_048_576

# What a spreadsheet would run as a formula. A plain signed number is safe as it is.
FORMULA = r"\s*[=+\-@]|[\t\r]"
SIGNED_NUMBER = r"[+-][0-9.]+"


def write_result(
    result: Result, path: FilePath, *, source: Mapping[str, Any] | None = None
) -> None:
    """Write a result to a file, in the format that its extension names.

    Parameters
    ----------
    result
        The result of any test, screen or power calculation.
    path
        Ends in ``.csv``, ``.tsv``, ``.json``, ``.xlsx`` or ``.parquet``.
    source
        What to record of the data, under the key ``input``.

    Notes
    -----
    The file appears whole or not at all, and never replaces one that `read_table` has read.
    JSON holds the whole result. The others hold ``result.to_frame()``; a workbook adds the
    version, seed, settings and notes on a second sheet, and Parquet in its metadata. In CSV and
    TSV, text that a spreadsheet would run, such as ``=1+1``, gets an apostrophe in front.

    Examples
    --------
    >>> import discrepant as dc, pathlib, tempfile
    >>> result = dc.energy_test([1, 2, 3, 5], [4, 6, 7, 8])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     dc.write_result(result, path := pathlib.Path(folder, "energy.json"))
    ...     round(json.loads(path.read_text())["statistic"], 6)
    8.0
    """
    if not isinstance(result, Result):
        raise InputError(
            f"`result=` must be the result of a test or screen, not a {type(result).__name__}."
        )
    extension = result_format(path)
    with atomic_write(path) as file:
        if extension == ".json":
            file.write(f"{result_json(result, source)}\n".encode())
        else:
            TABLE_WRITERS[extension](_table(result), _record(result, source), file)


def result_format(path: FilePath) -> str:
    """The extension of a path, if results can be written in that format."""
    extension, known = Path(path).suffix.lower(), [*TABLE_WRITERS, ".json"]
    if extension not in known:
        raise InputError(
            f"The name {listed([os.fspath(path)])} does not say which format to write. "
            f"End it in one of {listed(known)}."
        )
    return extension


def result_json(result: Result, source: Mapping[str, Any] | None = None) -> str:
    """A result as one line of strict JSON."""
    return json.dumps({**result.to_dict(), **_input(source)}, allow_nan=False)


def _input(source: Mapping[str, Any] | None) -> Record:
    return {"input": plain(source)} if source else {}


def _record(result: Result, source: Mapping[str, Any] | None) -> Record:
    names = "version", "seed", "settings", "notes"
    fields = {name: plain(getattr(result, name)) for name in names}
    return {"format_version": FORMAT_VERSION, **fields, **_input(source)}


def _table(result: Result) -> pd.DataFrame:
    frame = result.to_frame()
    is_named = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    return frame.reset_index(drop=not is_named).rename(columns=str)


def _write_delimited(table: pd.DataFrame, _: Record, file: BinaryIO, separator: str) -> None:
    table = table.apply(lambda column: column if column.dtype.kind in "biuf" else _inert(column))
    table.columns = _inert(table.columns.to_series()).tolist()
    # Python's own floats are written sooner than NumPy's, with the same digits.
    table.astype(object).to_csv(file, sep=separator, index=False, encoding="utf-8")


def _inert(column: pd.Series) -> pd.Series:
    text = column.astype("string")
    runs = text.str.match(FORMULA, na=False) & ~text.str.fullmatch(SIGNED_NUMBER, na=False)
    return text.mask(runs, "'" + text)


def _write_parquet(table: pd.DataFrame, record: Record, file: BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    mixed = [n for n, c in table.items() if pd.api.types.infer_dtype(c).startswith("mixed")]
    arrow = pa.Table.from_pandas(table.astype(dict.fromkeys(mixed, "string")), preserve_index=False)
    metadata = {**arrow.schema.metadata, "discrepant": json.dumps(record)}
    parquet.write_table(arrow.replace_schema_metadata(metadata), file)


def _write_workbook(table: pd.DataFrame, record: Record, file: BinaryIO) -> None:
    from io import BytesIO

    from xlsxwriter import Workbook

    if len(table) >= WORKSHEET_ROWS:
        raise InputError(
            f"The result has {len(table):,} rows, more than a worksheet holds. "
            "Write it as .csv or .parquet."
        )
    with Workbook(content := BytesIO(), {"in_memory": True}) as book:
        _add_sheet(book, "result", [table.columns, *table.itertuples(index=False)])
        _add_sheet(book, "record", [("name", "value"), *_entries(record)])
    file.write(content.getbuffer())


def _add_sheet(book: Any, name: str, rows: Iterable[Iterable[Any]]) -> None:
    sheet = book.add_worksheet(name)
    for i, row in enumerate(rows):
        for j, value in enumerate(map(plain, row)):
            if isinstance(value, int | float):
                sheet.write(i, j, value)
            elif value is not None:
                sheet.write_string(i, j, str(value))  # `write` would take "=1+1" for a formula
    sheet.freeze_panes(1, 0)
    sheet.autofit()


def _entries(record: Record, prefix: str = "") -> Iterable[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _entries(value, f"{prefix}{name}.")
        else:
            yield from ((prefix + name, v) for v in (value if isinstance(value, list) else [value]))


TABLE_WRITERS: dict[str, Callable[[pd.DataFrame, Record, BinaryIO], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}
