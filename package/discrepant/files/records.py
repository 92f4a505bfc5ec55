"""The rows of delimited text and of worksheets, as records.

A record is one row's cells, unquoted and joined by `BETWEEN`. Rows of half a million cells then
stay single strings until Arrow splits them, and never become as many Python objects.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from ..inputs import InputError, listed
from .names import folded

BETWEEN = "\x1f"
BLOCK_CHARACTERS = 2**20
PREVIEW_ROWS = 120
PREVIEW_CHARACTERS = 2000

SEPARATORS = "\t", ";", ",", "|", " "
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*')
NUMBER = re.compile(r'\s*"?[+\-−]?(\d+([.,]\d+)?|\.\d+)([eE][+-]?\d+)?"?\s*')
QUOTED_SEPARATOR = re.compile(r'"[^"]*"')


def delimited_blocks(file: TextIO, separator: str | None) -> tuple[Iterator[list[str]], str]:
    """A text's records, a block at a time with the first rows together, and its separator."""
    lines = [*islice(file, PREVIEW_ROWS), *file.readlines(BLOCK_CHARACTERS)]
    if lines:
        lines[0] = lines[0].removeprefix("\ufeff")
    if lines and (declared := EXCEL_SEPARATOR_LINE.fullmatch(lines[0])):
        separator, lines[0] = separator or declared[1], ""
    separator = _checked(separator) if separator else find_separator(lines[:PREVIEW_ROWS])
    blocks = chain([lines], iter(lambda: file.readlines(BLOCK_CHARACTERS), []))
    return (list(_records(block, file, separator)) for block in blocks), separator


def _checked(separator: str) -> str:
    separator = SEPARATOR_NAMES.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"`separator=` must be one character or 'tab', not {separator!r}.")
    return separator


def find_separator(lines: list[str]) -> str:
    """The character that cuts the lines into the most numbers, or else occurs on the most lines.

    >>> find_separator(["id;x;y", "a;1,5;2,5"]), find_separator(["id,day", "a,day 1"])
    (';', ',')
    """
    starts = (line[:PREVIEW_CHARACTERS].strip("\n ") for line in lines if line[:1] not in "#!")
    rows = [QUOTED_SEPARATOR.sub(_masked, start) for start in starts if start]

    def evidence(separator: str) -> tuple[bool, float, int]:
        cut = [row.split(separator) for row in rows if separator in row]
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cells in cut for cell in cells[:40])
        # Spaces also part words, as in "day 1", so they need more than that to go on.
        handicap = 2.5 * len(cut) if separator == " " else 0
        return 2 * len(cut) > len(rows), numbers - handicap, len(cut)

    return max(SEPARATORS, key=evidence)


def _masked(quoted: re.Match[str]) -> str:
    return "0" if NUMBER.fullmatch(quoted[0]) else "text"


def _records(block: list[str], following: TextIO, separator: str) -> Iterator[str]:
    lines = iter(block)
    for line in lines:
        if BETWEEN in line or "\0" in line:
            raise InputError(
                "The file holds control characters, so it is no table of text. If it is in "
                'UTF-16, give `encoding="utf-16-le"`.'
            )
        if separator == " ":
            line = line.strip()
        if '"' in line:
            yield _unquoted(line, chain(lines, following), separator)
        else:
            yield _joined(line, separator)


def _joined(text: str, separator: str) -> str:
    if separator == " ":
        text = re.sub("  +", " ", text)
    return text.rstrip("\n").replace(separator, BETWEEN)


def _unquoted(line: str, following: Iterable[str], separator: str) -> str:
    """Parse a line's quoted part with `csv`. The numbers after it, as R writes, need none."""
    is_open = line.count('"') % 2 == 1
    end = len(line) if is_open else line.rindex('"') + 1
    lines = chain([line[:end]], following if is_open else ())
    try:
        cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=is_open))
    except csv.Error:
        raise InputError(
            f"A quotation mark is never closed on the line that starts {listed([line[:40]])}."
        ) from None
    return BETWEEN.join(cells) + _joined(line[end:], separator)


def worksheet_records(
    path: str, sheet: str | None, key: str | None, decimal: str
) -> tuple[list[str], list[str]]:
    """The records of one worksheet, and a note on the choice if the workbook had several.

    Unless ``sheet`` names one, it is the first sheet that has a cell ``key``, or the largest.
    """
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise InputError(
                    f"{path} has no sheet {listed([sheet])}. "
                    f"Give `sheet=` one of {listed(book.sheet_names, 20)}."
                )
            names = book.sheet_names if sheet is None else [sheet]
            sheets = {n: book.get_sheet_by_name(n).to_python(skip_empty_area=False) for n in names}
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again.") from None
    filled = [name for name in names if sheets[name]] or names
    chosen = max(filled, key=lambda name: _promise(sheets[name], key))
    records = [BETWEEN.join([_text(cell, decimal) for cell in row]) for row in sheets[chosen]]
    others = [name for name in filled if name != chosen]
    note = f"Used the sheet {listed([chosen])}, not {listed(others)}; `sheet=` chooses another."
    return records, [note] if others else []


def _promise(rows: list[list[Any]], key: str | None) -> tuple[bool, int]:
    words = {folded(cell) for row in rows[:PREVIEW_ROWS] for cell in row if isinstance(cell, str)}
    return key is not None and folded(key) in words, sum(map(len, rows))


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)
