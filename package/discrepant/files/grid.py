"""A file's cells as a matrix of numbers, with the text of the columns that need it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..inputs import Floats, InputError, listed, plural
from .layout import COMMENT, find_layout, is_blank
from .names import folded, positions_of, tidy
from .numbers import Notation, find_decimal, parse_numbers
from .records import BETWEEN, PREVIEW_ROWS, delimited_blocks, worksheet_records
from .streams import display_name, open_text

Positions = NDArray[np.intp]

WORKBOOKS = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"
PARQUET = ".parquet", ".pq"

_THING = (
    "sample|subject|patient|participant|donor|animal|mouse|individual|specimen|record|row|obs"
    "|gene|probe|feature|entrez"
)
IDENTIFIER = re.compile(
    rf"#?({_THING})[ _.-]?(id|no\.?|nr\.?|num|number|names?|code|symbol|#)?|(.*[ _.-])?id"
    r"|(?-i:.*[a-z]I[Dd])|id_ref|symbol|name|unnamed: ?\d+(\.\d+)?|\.\.\.\d+|",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Format:
    """What the user says of a file. None leaves a thing to be found from the file."""

    sheet: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    encoding: str | None = None


@dataclass
class Grid:
    """The cells below a header.

    Attributes
    ----------
    numbers
        Every cell's value, or NaN.
    rows
        Each row's number in the file.
    words
        The text of the columns that may hold names or labels, by position.
    strays
        The row, column and text of each cell that is neither a number nor missing.
    label_rows
        The rows that label the columns, by name, in a file that has its features in rows.
    """

    file: str
    names: list[str]
    numbers: Floats
    rows: Positions
    words: dict[int, pd.Series]
    strays: pd.DataFrame
    notes: list[str]
    label_rows: dict[str, list[str]] = field(default_factory=dict)


def read_grid(path: str, form: Format, asked: list[str], key: str | None) -> Grid:
    """Read any supported file, keeping the text of the columns ``asked`` for.

    ``key`` is a name that the header should have, which helps to find it.
    """
    file, extension = display_name(path), Path(path).suffix.lower()
    if extension in PARQUET:
        return _read_parquet(path, form, asked)
    if extension in WORKBOOKS:
        notation = Notation(form.decimal or ".", form.decimal is not None, form.missing)
        records, notes = worksheet_records(path, form.sheet, key, notation.decimal)
        grid = _read_records(iter([records]), notation, form, asked, key, file)
        grid.notes[:0] = notes
        return grid
    with open_text(path, form.encoding) as text:
        blocks, separator = delimited_blocks(text, form.separator)
        return _read_records(blocks, separator, form, asked, key, file)


def _read_records(
    blocks: Iterator[list[str]],
    style: Notation | str,
    form: Format,
    asked: list[str],
    key: str | None,
    file: str,
) -> Grid:
    """Read records whose ``style`` is their notation, or the separator that hints at it."""
    head = next(blocks)
    names, start, notes = find_layout(head, form.header, key, file)
    head = head[start:]
    label_rows = _take_label_rows(head, [n for n in asked if not positions_of(n, names)], names)
    pieces = _cells(chain([head], blocks), names, start + 1, file, notes)
    first = next(pieces, None)
    if first is None:
        raise InputError(f"{file} has no rows of data below its header.")
    notation = (
        style if isinstance(style, Notation) else _notation(first[0], names, style, form, file)
    )
    kept = _wordy_columns(names, asked)
    preview = parse_numbers(first[0][: PREVIEW_ROWS * len(names)], notation)[1]
    kept[preview % len(names)] = True
    numbers, rows, words, strays = _gather(chain([first], pieces), kept, notation)
    return Grid(file, names, numbers, rows, words, strays, notes, label_rows)


def _notation(
    cells: pa.Array, names: list[str], separator: str, form: Format, file: str
) -> Notation:
    if form.decimal:
        return Notation(form.decimal, True, form.missing)
    is_measured = np.resize(~_wordy_columns(names, []), len(cells))
    return Notation(*find_decimal(cells.filter(is_measured), separator, file), form.missing)


def _wordy_columns(names: list[str], asked: list[str]) -> NDArray[np.bool_]:
    wordy = np.array([IDENTIFIER.fullmatch(name) is not None for name in names])
    wordy[[position for name in asked for position in positions_of(name, names)]] = True
    return wordy


def _take_label_rows(head: list[str], wanted: list[str], names: list[str]) -> dict[str, list[str]]:
    """Remove the rows whose first cell is a wanted name, and return them."""
    found = {}
    firsts = [folded(record.partition(BETWEEN)[0]) for record in head] if wanted else []
    for name in wanted:
        if firsts.count(folded(name)) == 1:
            position = firsts.index(folded(name))
            cells = head[position].split(BETWEEN) + [""] * len(names)
            found[name], head[position] = cells[: len(names)], ""
    return found


def _cells(
    blocks: Iterable[list[str]], names: list[str], first_row: int, file: str, notes: list[str]
) -> Iterator[tuple[pa.Array, Positions]]:
    """Each block's cells, row after row in one array, and those rows' numbers."""
    width, comments = len(names), []
    for records in blocks:
        rows = np.arange(first_row, first_row + len(records))
        first_row += len(records)
        split = _split(records)
        is_short_or_long = pc.list_value_length(split).to_numpy() != width
        starts_blank = pc.binary_length(pc.utf8_ltrim_whitespace(pc.list_element(split, 0)))
        used = np.ones(len(records), dtype=bool)
        for i in np.flatnonzero(is_short_or_long | (starts_blank.to_numpy() == 0)):
            if is_short_or_long[i] and records[i].startswith(COMMENT):
                comments.append(rows[i])
            elif not is_blank(records[i]):
                records[i] = _fitted(records[i], names, f"Row {rows[i]} of {file}")
                continue
            used[i] = False
        if (is_short_or_long | ~used).any():
            split = _split([records[i] for i in np.flatnonzero(used)])
        if used.any():
            yield split.flatten(), rows[used]
    if comments:
        notes.append(f"Skipped {plural(len(comments), 'comment')}, in row {listed(comments)}.")


def _split(records: list[str]) -> pa.Array:
    return pc.split_pattern(pa.array(records, pa.large_string()), BETWEEN)


def _fitted(record: str, names: list[str], where: str) -> str:
    """A record with one cell a column, if only empty cells have to be added or removed."""
    count, content = record.count(BETWEEN) + 1, record.rstrip(f"{BETWEEN} ")
    filled = content.count(BETWEEN) + 1
    if filled > len(names) or (count > 1 and any(names[count:])):
        raise InputError(
            f"{where} has {plural(count, 'cell')}, but the header has {len(names):,}. Look for a "
            "missing cell or an unquoted separator, or give `separator=` or `header=`."
        )
    return content + BETWEEN * (len(names) - filled)


def _gather(
    pieces: Iterable[tuple[pa.Array, Positions]], kept: NDArray[np.bool_], notation: Notation
) -> tuple[Floats, Positions, dict[int, pd.Series], pd.DataFrame]:
    # A bytearray grows in place, where joining the blocks would need the memory twice.
    width, content, rows, texts, strays, stray_texts = len(kept), bytearray(), [], [], [], []
    columns = np.flatnonzero(kept | (np.arange(width) == 0))
    for cells, numbers_in_file in pieces:
        values, odd = parse_numbers(cells, notation, np.tile(kept, len(numbers_in_file)))
        strays.append(odd + len(content) // values.itemsize)
        stray_texts.append(cells.take(odd))
        texts.append(cells.take((np.arange(0, len(cells), width)[:, None] + columns).ravel()))
        rows.append(numbers_in_file)
        content += values.data
    text = pc.utf8_trim_whitespace(pa.concat_arrays(texts))
    words = {
        int(column): text.take(np.arange(i, len(text), len(columns))).to_pandas()
        for i, column in enumerate(columns)
    }
    found = _strays(*np.divmod(np.concatenate(strays), width), stray_texts)
    return np.frombuffer(content).reshape(-1, width), np.concatenate(rows), words, found


def _strays(rows: Positions, columns: Positions, texts: list[pa.Array]) -> pd.DataFrame:
    text = pa.chunked_array(texts, pa.large_string()).to_pandas()
    return pd.DataFrame({"row": rows, "column": columns, "text": text})


def _read_parquet(path: str, form: Format, asked: list[str]) -> Grid:
    from pyarrow import parquet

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
    kept, notation = (
        _wordy_columns(names, asked),
        Notation(form.decimal or ".", False, form.missing),
    )
    numbers, words, odd = np.empty(table.shape, order="F"), {}, {}
    for j, column in enumerate(map(table.column, order)):
        is_number = pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
        if is_number and not (kept[j] or j == 0 or form.missing):
            numbers[:, j] = column.to_numpy()
            continue
        cells = _as_text(column, names[j], path)
        numbers[:, j], odd[j] = parse_numbers(
            cells, Notation(".", False, form.missing) if is_number else notation
        )
        if kept[j] or j == 0 or len(odd[j]):
            words[j] = pc.utf8_trim_whitespace(cells).to_pandas()
    columns = np.repeat(list(odd), [len(rows) for rows in odd.values()])
    texts = [
        pa.array(words[j].to_numpy()[rows], pa.large_string())
        for j, rows in odd.items()
        if len(rows)
    ]
    strays = _strays(np.concatenate(list(odd.values())), columns, texts)
    return Grid(path, names, numbers, np.arange(1, len(numbers) + 1), words, strays, [])


def _as_text(column: pa.ChunkedArray, name: str, path: str) -> pa.Array:
    try:
        if pa.types.is_floating(column.type):
            column = column.cast(pa.float64())
        return column.cast(pa.large_string()).fill_null("").combine_chunks()
    except pa.ArrowException:
        raise InputError(
            f"Column {listed([name])} of {path} holds {column.type}, not numbers or text."
        ) from None
