"""The rows of delimited text, as records.

A record is one row's cells, unquoted and joined by `BETWEEN`. A batch of rows is split into one
run of `Cells`. CSV readers make an array for each column instead, which is what slows them on very
wide tables.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from ..inputs import Flags, Indices, InputError, listed
from .cells import Cells

BETWEEN = "\x1f"
BATCH_CHARACTERS = 2**20
LEAST_FIRST_ROWS = 6
PREVIEW_ROWS = 120
PREVIEW_CHARACTERS = 2000

SEPARATORS = "\t", ";", ",", "|", " "
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[^\S\n]*(?=\n)')
NUMBER = re.compile(r'\s*"?[+\-−]?(\d+([.,]\d+)?|\.\d+)([eE][+-]?\d+)?"?\s*')
QUOTED = re.compile(r'"[^"]*"')


class Batch(NamedTuple):
    """Some rows, each ended by a newline, with no quotes left and ``separator`` between cells."""

    text: str
    separator: str

    @classmethod
    def of(cls, records: Iterable[str]) -> "Batch":
        """The batch that holds these records."""
        return cls("".join([f"{record}\n" for record in records]), BETWEEN)

    def records(self) -> list[str]:
        """The rows as records."""
        return self.text.replace(self.separator, BETWEEN).split("\n")[:-1]


def delimited_batches(file: TextIO, separator: str | None) -> tuple[Iterator[Batch], str]:
    """A text's records in batches, the first of which has at least a few, and its separator."""
    start = (_next_lines(file) + "".join(islice(file, LEAST_FIRST_ROWS))).removeprefix("\ufeff")
    if declared := EXCEL_SEPARATOR_LINE.match(start):
        separator, start = separator or declared[1], start[declared.end() :]
    first_lines = start.split("\n", PREVIEW_ROWS)[:PREVIEW_ROWS]
    separator = _checked(separator) if separator else find_separator(first_lines)
    texts = chain([start], iter(partial(_next_lines, file), ""))
    return (_batch(text, file, separator) for text in texts), separator


def split_cells(batch: Batch) -> tuple[Cells, Indices]:
    r"""A batch's cells, row after row, and the number of cells in each row.

    >>> cells, widths = split_cells(Batch("a,1.5\n\n", ","))
    >>> cells.to_arrow().to_pylist(), widths.tolist()
    (['a', '1.5', ''], [2, 1])
    """
    text = batch.text.encode()
    codes = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(_parts_cells(codes, batch.separator))
    bounds = np.zeros((len(ends), 2), np.int64)
    bounds[1:, 0], bounds[:, 1] = ends[:-1] + 1, ends
    last_cells = np.flatnonzero(codes.take(ends) == ord("\n"))
    return Cells(text, bounds).without_padding(), np.diff(last_cells, prepend=-1)


def _parts_cells(codes: NDArray[np.uint8], separator: str) -> Flags:
    return (codes == ord(separator)) | (codes == ord("\n"))


def _next_lines(file: TextIO) -> str:
    return file.read(BATCH_CHARACTERS) + file.readline()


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
    rows = [QUOTED.sub(_masked, start) for start in starts if start]

    def evidence(separator: str) -> tuple[bool, float, int]:
        cut = [row.split(separator) for row in rows if separator in row]
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cells in cut for cell in cells[:40])
        # Spaces also part words, as in "day 1", so they need more than that to go on.
        handicap = 2.5 * len(cut) if separator == " " else 0
        return 2 * len(cut) > len(rows), numbers - handicap, len(cut)

    return max(SEPARATORS, key=evidence)


def _masked(quoted: re.Match[str]) -> str:
    return "0" if NUMBER.fullmatch(quoted[0]) else "text"


def _batch(text: str, following: TextIO, separator: str) -> Batch:
    if BETWEEN in text or "\0" in text:
        raise InputError(
            "The file holds control characters, so it is no table of text. If it is in "
            'UTF-16, give `encoding="utf-16-le"`.'
        )
    text += "\n" * (not text.endswith("\n"))
    is_simple = separator != " " and separator.isascii()
    if is_simple and '"' not in text:
        return Batch(text, separator)
    if is_simple and _quotes_are_needless(text, separator):
        return Batch(text.replace('"', ""), separator)
    lines = (f"{line.strip(' ')}\n" for line in text[:-1].split("\n"))
    return Batch.of(
        _unquoted(line, chain(lines, following), separator)
        if '"' in line
        else _joined(line, separator)
        for line in lines
    )


def _quotes_are_needless(text: str, separator: str) -> bool:
    """Whether all quotes enclose whole cells that hold no separator, as R's do."""
    codes = np.frombuffer(text.encode(), np.uint8)
    marks = np.flatnonzero(_parts_cells(codes, separator) | (codes == ord('"')))
    quotes = np.flatnonzero(codes.take(marks) == ord('"'))
    opening, closing = quotes[::2], quotes[1::2]
    outside = np.append(marks[opening] - 1, marks[closing] + 1)
    is_whole = bool(_parts_cells(codes[outside], separator).all())
    return is_whole and np.array_equal(opening + 1, closing)


def _joined(text: str, separator: str) -> str:
    if separator == " " and "  " in text:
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
    return BETWEEN.join(cells).replace("\n", " ") + _joined(line[end:], separator)
