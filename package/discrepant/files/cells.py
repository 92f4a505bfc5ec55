"""Reading a file into a grid, a block of rows at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..execution import worker_count
from ..inputs import Floats, InputError, listed, plural
from .grid import Format, Grid, Positions, stray_cells, wordy_columns
from .layout import COMMENT, find_layout, is_blank
from .names import folded, positions_of
from .numbers import Flags, Notation, find_decimal, parse_numbers
from .records import BETWEEN, NUMBER, Batch, delimited_batches, split_cells
from .streams import STANDARD_INPUT, display_name, open_text

WORKBOOKS = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"
PARQUET = ".parquet", ".pq"
PREVIEW_CELLS = 50_000
LOOK_AHEAD = 2

T = TypeVar("T")
U = TypeVar("U")

# A block's cells, row after row in one array, and those rows' numbers in the file.
Block = tuple[pa.Array, Positions]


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
    kept = wordy_columns(names, form.asked)
    preview = first[0][: max(PREVIEW_CELLS, 2 * len(names))]
    if isinstance(style, Notation):
        notation = style
    elif form.decimal:
        notation = Notation(form.decimal, True, form.missing)
    else:
        measured = preview.filter(np.resize(~kept, len(preview)))
        notation = Notation(*find_decimal(measured, style, file), form.missing)
    kept[parse_numbers(preview, notation)[1] % len(names)] = True
    contents = _gather(chain([first], blocks), kept, notation, n_bytes)
    return Grid(file, names, *contents, notes, label_rows)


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
    for batch, (cells, widths) in _in_background(split_cells, batches):
        rows = np.arange(first_row, first_row + len(widths))
        first_row += len(widths)
        starts = pc.utf8_ltrim_whitespace(cells.take(np.cumsum(widths) - widths))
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


def _in_background(work: Callable[[T], U], items: Iterable[T]) -> Iterator[tuple[T, U]]:
    """Each item with its result, which another thread finds while the next item is made."""
    if worker_count() == 1:
        yield from ((item, work(item)) for item in items)
        return
    with ThreadPoolExecutor(1) as thread:
        started: deque[tuple[T, Future[U]]] = deque()
        for item in items:
            started.append((item, thread.submit(work, item)))
            if len(started) > LOOK_AHEAD:
                oldest, outcome = started.popleft()
                yield oldest, outcome.result()
        yield from ((item, outcome.result()) for item, outcome in started)


def _gather(
    blocks: Iterable[Block], kept: Flags, notation: Notation, n_bytes: int
) -> tuple[Floats, Positions, dict[int, pd.Series], pd.DataFrame]:
    def parse(block: Block) -> tuple[Floats, Positions]:
        return parse_numbers(block[0], notation, np.tile(kept, len(block[1])))

    width, rows, texts, strays, stray_texts = len(kept), [], [], [], []
    # The matrix starts as large as the file, since memory claimed at once is quicker to fill. It
    # is resized in place, where joining the blocks would need the memory twice.
    numbers, size = np.empty(n_bytes // 8), 0
    columns = np.flatnonzero(kept | (np.arange(width) == 0))
    for (cells, block_rows), (values, odd) in _in_background(parse, blocks):
        strays.append(odd + size)
        stray_texts.append(cells.take(odd))
        texts.append(cells.take((np.arange(0, len(cells), width)[:, None] + columns).ravel()))
        rows.append(block_rows)
        start, size = size, size + len(values)
        if size > len(numbers):
            numbers.resize(size + size // 8, refcheck=False)
        numbers[start:size] = values
    numbers.resize(size, refcheck=False)
    text = pc.utf8_trim_whitespace(pa.concat_arrays(texts))
    words = {
        int(column): text.take(np.arange(i, len(text), len(columns))).to_pandas()
        for i, column in enumerate(columns)
    }
    found = stray_cells(*np.divmod(np.concatenate(strays), width), stray_texts)
    return numbers.reshape(-1, width), np.concatenate(rows), words, found
