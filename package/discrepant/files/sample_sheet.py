"""Matching a sample sheet to a table of measurements, by the samples' names."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..inputs import Indices, InputError, listed, plural
from .columns import column_name
from .grid import Grid
from .names import tidy

PUNCTUATION = re.compile(r"[\W_]")


class Match(NamedTuple):
    """The sheet's row for each sample of the data, or -1, and where the data name the samples.

    ``data_column`` is None when the names are in the header, so that the features are in rows.
    """

    sheet: Grid
    sheet_rows: Indices
    sheet_column: int
    data_column: int | None
    notes: list[str]


def match_samples(data: Grid, sheet: Grid, candidates: Sequence[int]) -> Match:
    """Find the column of the sheet, and the header or column of the data, that agree best."""
    keys = {column: sheet.words[column].tolist() for column in candidates}
    loose_keys = {column: set(map(_loosely, names)) - {""} for column, names in keys.items()}
    shared, column, place, names = 0, 0, None, data.names
    for where in [None, *data.words]:
        if 2 * shared > len(sheet.rows) and place is None:
            break
        # Row numbers agree in any two files: to match on them would be to match by position.
        if where is not None and _is_row_numbers(data, where):
            continue
        texts = data.names if where is None else data.words[where].tolist()
        loose = set(map(_loosely, texts))
        for key in keys:
            count = len(loose & loose_keys[key])
            if count > shared and not _is_row_numbers(sheet, key):
                shared, column, place, names = count, key, where, texts
    if shared < 2:
        listing = sheet.words[min(candidates, default=0)]
        raise InputError(
            f"The samples of {sheet.file} ({listed(listing, 3)}) are not named in the "
            f"header of {data.file} ({listed(data.names, 4)}) or in a column of it. "
            "Use the same names in both."
        )
    return _match(names, keys[column], sheet, column, place, data.file)


def _is_row_numbers(grid: Grid, column: int) -> bool:
    is_unnamed = re.fullmatch(r"|Unnamed: ?0|\.\.\.1", grid.names[column])
    return bool(is_unnamed and (np.diff(grid.numbers[:, column]) == 1).all())


def _loosely(name: str) -> str:
    """A name as it is after R's `make.names`, which turns "1-a" into "X1.a", in any case."""
    loose = PUNCTUATION.sub(".", tidy(name).casefold())
    return loose.removeprefix("x") if loose[1:2].isdecimal() else loose


def _match(
    names: list[str], keys: list[str], sheet: Grid, column: int, place: int | None, file: str
) -> Match:
    names, keys = list(map(tidy, names)), list(map(tidy, keys))
    exact, known = {key: row for row, key in enumerate(keys) if key}, set(names)
    repeated = [key for key, count in Counter(keys).items() if count > 1 and key and key in known]
    if repeated:
        raise InputError(
            f"{sheet.file} lists {listed(repeated)} more than once in "
            f"{listed([column_name(sheet, column)])}. Keep one row for each sample."
        )
    spare = [(_loosely(key), row) for row, key in enumerate(keys) if key and key not in known]
    rivals = Counter(key for key, _ in spare) + Counter(map(_loosely, known - set(exact)))
    loose = {key: row for key, row in spare if rivals[key] == 2}
    rows = np.array([exact[n] if n in exact else loose.get(_loosely(n), -1) for n in names])
    notes = []
    respelt = [(n, keys[r]) for n, r in zip(names, rows, strict=True) if r >= 0 and n != keys[r]]
    if respelt:
        notes.append(
            f"Matched {plural(len(respelt), 'sample')} despite their spelling, such as "
            f"{listed(respelt[0][:1])} to {listed(respelt[0][1:])}."
        )
    unused = [keys[row] for row in np.setdiff1d(np.arange(len(keys)), rows) if keys[row]]
    if unused:
        notes.append(
            f"{file} lacks {plural(len(unused), 'sample')} of {sheet.file}: {listed(unused)}."
        )
    return Match(sheet, rows, column, place, notes)
