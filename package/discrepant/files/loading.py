"""Reading a file into a grid, a block of rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..execution import worker_count
from ..inputs import Flags, Floats, Indices, InputError, listed, plural
from .cells import Cells
from .grid import Format, Grid, stray_cells, wordy_columns
from .layout import COMMENT, find_layout, is_blank
from .names import folded, positions_of
from .numbers import Notation, find_decimal, parse_numbers
from .records import BETWEEN, NUMBER, Batch, delimited_batches, split_cells
from .streams import STANDARD_INPUT, display_name, open_text

WORKBOOKS = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"
PARQUET = ".parquet", ".pq"
PREVIEW_CELLS = 50_000

T = TypeVar("T")
U = TypeVar("U")

# A block's cells, row after row, and those rows' numbers in the file.
Block = tuple[Cells, Indices]


def read_grid(path: str, form: Format) -> Grid:
    """Read a file of any supported kind."""
    file, extension = display_name(path), Path(path).suffix.lower()
    if extension in PARQUET:
        from .parquet import read_parquet

        return read_parquet(path, form)
    if extension in WORKBOOKS:
        from .workbooks import worksheet_records

        records, notation, notes = worksheet_records(path, form)
        grid = _read_records(iter([Batch.of(records)]), notation, form, file)
        grid.notes[:0] = notes
        return grid
    with open_text(path, form.encoding) as text:
        n_bytes = 0 if path == STANDARD_INPUT else Path(path).stat().st_size
        return _read_records(*delimited_batches(text, form.separator), form, file, n_bytes)


def _read_records(
    batches: Iterator[Batch], style: Notation | str, form: Format, file: str, n_bytes: int = 0
) -> Grid:
    """Read records whose ``style`` is their notation, or the separator that hints at it."""
    head = next(batches).records()
    names, start, notes = find_layout(head, form.header, form.key, file)
    del head[:start]
    label_rows = _take_label_rows(head, form, names)
    blocks = _blocks(chain([Batch.of(head)], batches), names, start + 1, file, notes)
    first = next(blocks, None)
    if first is None:
        raise InputError(f"{file} has no rows of data below its header.")
    # Text is kept of the columns whose headings ask for it, and of those that begin with some.
    kept = wordy_columns(names, form.asked)
    preview = first[0][: max(PREVIEW_CELLS, 2 * len(names))]
    if isinstance(style, Notation):
        notation = style
    elif form.decimal:
        notation = Notation(form.decimal, True, form.missing)
    else:
        measured = preview.to_arrow().filter(_in_columns(~kept, preview))
        notation = Notation(*find_decimal(measured, style, file), form.missing)
    _, texts = parse_numbers(preview, notation, _in_columns(kept, preview))
    kept[texts % len(names)] = True
    expected = n_bytes * len(first[0]) // len(first[0].text)
    contents = _gather(chain([first], blocks), kept, notation, expected)
    return Grid(file, names, *contents, notes, label_rows)


def _in_columns(columns: Flags, cells: Cells) -> Flags:
    """Which of these cells, row after row, are in the flagged columns."""
    return np.tile(columns, len(cells) // len(columns) + 1)[: len(cells)]


def _take_label_rows(head: list[str], form: Format, names: list[str]) -> dict[str, list[str]]:
    """Blank the rows whose first cell is asked for and names no column, and return them."""
    found, wanted = {}, [name for name in form.asked if not positions_of(name, names)]
    firsts = [folded(record.partition(BETWEEN)[0]) for record in head] if wanted else []
    for name in wanted:
        if firsts.count(folded(name)) == 1:
            position = firsts.index(folded(name))
            cells = head[position].split(BETWEEN) + [""] * len(names)
            # The sheet's TP53 may be a mutation, and the row of that name the gene's expression.
            if not (name in form.in_sheet and any(map(NUMBER.fullmatch, cells[1:]))):
                found[name], head[position] = cells[: len(names)], ""
    return found


def _blocks(
    batches: Iterable[Batch], names: list[str], first_row: int, file: str, notes: list[str]
) -> Iterator[Block]:
    """Split records into cells, without the blank rows and the comments."""
    comments: list[int] = []
    for batch in batches:
        cells, widths = split_cells(batch)
        rows = np.arange(first_row, first_row + len(widths))
        first_row += len(widths)
        starts = pc.utf8_ltrim_whitespace(cells[np.cumsum(widths) - widths].to_arrow())
        is_odd = (widths != len(names)) | (pc.binary_length(starts).to_numpy() == 0)
        if is_odd.any():
            records = dict(zip(rows.tolist(), batch.records(), strict=True))
            for row in rows[is_odd].tolist():
                comments += [row] * records[row].startswith(COMMENT)
                if records[row].startswith(COMMENT) or is_blank(records[row]):
                    del records[row]
                else:
                    records[row] = _fitted(records[row], names, f"Row {row} of {file}")
            cells, rows = split_cells(Batch.of(records.values()))[0], np.array(list(records))
        if len(rows):
            yield cells, rows
    if comments:
        notes.append(f"Skipped {plural(len(comments), 'comment')}, in row {listed(comments)}.")


def _fitted(record: str, names: list[str], where: str) -> str:
    """A record with one cell a column, if only empty cells have to be added or removed."""
    count, content = record.count(BETWEEN) + 1, record.rstrip(f"{BETWEEN} ")
    filled = content.count(BETWEEN) + 1
    is_footnote = count == 1 and " " in content.strip()
    if filled > len(names) or (any(names[count:]) and not is_footnote):
        raise InputError(
            f"{where} has {plural(count, 'cell')}, but the header has {len(names):,}. Look for a "
            "missing cell or an unquoted separator, or give `separator=` or `header=`."
        )
    return content + BETWEEN * (len(names) - filled)


def _in_background(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Each item's result, which another thread finds while the next item is made."""
    if worker_count() == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(1) as thread:
        started = (thread.submit(work, item) for item in items)
        for earlier, _ in pairwise(chain(started, [None])):
            assert earlier
            yield earlier.result()


def _gather(
    blocks: Iterable[Block], kept: Flags, notation: Notation, expected: int
) -> tuple[Floats, Indices, dict[int, pd.Series], pd.DataFrame]:
    """A `Grid`'s numbers, rows, words and strays, from about ``expected`` cells."""

    def parse(block: Block) -> tuple[Cells, Indices, Floats, Indices]:
        cells, rows = block
        return cells, rows, *parse_numbers(cells, notation, _in_columns(kept, cells))

    width = len(kept)
    has_words = kept | (np.arange(width) == 0)
    rows, words, strays, stray_texts = [], [], [], []
    # Memory claimed at once is quicker to fill, and joining the blocks would need it twice.
    numbers, size = np.empty(expected + expected // 8), 0
    for cells, block_rows, values, block_strays in _in_background(parse, blocks):
        rows.append(block_rows)
        words.append(cells[np.flatnonzero(_in_columns(has_words, cells))].to_arrow())
        strays.append(size + block_strays)
        stray_texts.append(cells[block_strays].to_arrow())
        start, size = size, size + len(values)
        if size > len(numbers):
            numbers.resize(size + size // 8, refcheck=False)
        numbers[start:size] = values
    numbers.resize(size, refcheck=False)
    return (
        numbers.reshape(-1, width),
        np.concatenate(rows),
        _by_column(pa.concat_arrays(words), np.flatnonzero(has_words).tolist()),
        stray_cells(*np.divmod(np.concatenate(strays), width), stray_texts),
    )


def _by_column(words: pa.Array, columns: list[int]) -> dict[int, pd.Series]:
    """Each column's own words, from those of all these columns row after row."""
    words = pc.utf8_trim_whitespace(words)
    return {
        column: words.take(np.arange(first, len(words), len(columns))).to_pandas()
        for first, column in enumerate(columns)
    }
