"""Cells of text as numbers, a whole block at a time."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..inputs import Floats, InputError, listed

Flags = NDArray[np.bool_]

MISSING = "", "na", "n/a", "#n/a", "nan", "-nan", "<na>", "null", "none", ".", "-", "?", "\\n"
PLAIN = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf|infinity)$"
MAY_BE_A_NUMBER = "^([^a-z]|inf|true|false)"
SWAP_MARKS = bytes.maketrans(b".,", b",.")

# Digits in threes, once the marks are as in English. A comma alone could be a decimal comma.
SPACE = "[ '’\u00a0\u202f]"
SURELY_GROUPED = rf"[1-9]\d?\d?(({SPACE}\d{{3}})+(\.\d+)?|(,\d{{3}})+(\.\d+|,\d{{3}}))"
PERHAPS_GROUPED = r"[1-9]\d?\d?,\d{3}"


class Notation(NamedTuple):
    """How a file writes numbers. Only if ``is_sure`` is 1,234 taken to be above a thousand."""

    decimal: str = "."
    is_sure: bool = False
    missing: tuple[str, ...] = ()

    def blank_missing(self, values: Floats) -> None:
        """Put NaN for the numbers that stand for a gap, such as -999."""
        if self.missing:
            marks = pa.array(self.missing, pa.large_string())
            values[np.isin(values, _parse_loosely(marks, Notation(self.decimal))[0])] = np.nan


def find_decimal(cells: pa.Array, separator: str, file: str) -> tuple[str, bool]:
    """The decimal mark that the cells use, and whether any of them shows it beyond doubt."""
    commas, doubtful_commas = _uses(cells, ",", r"\.")
    points, doubtful_points = _uses(cells, ".", ",")
    if commas or points:
        return "," if commas > points else ".", True
    doubtful = doubtful_commas or (doubtful_points if separator == ";" else [])
    if doubtful:
        raise InputError(
            f"In {file}, {listed(doubtful)} could have a decimal mark or a thousands mark. "
            'Say which mark is decimal: `decimal="."` or `decimal=","`.'
        )
    return ".", False


def _uses(cells: pa.Array, mark: str, other: str) -> tuple[int, list[str]]:
    """How many cells have a mark that must be decimal, and one in which it may not be."""
    marked = pc.utf8_trim_whitespace(cells.filter(pc.match_substring(cells, mark))[:5000])
    is_number = rf"^[+\-−]?(\d|{other}|{SPACE})*[{mark}]\d+([eE][+-]?\d+)?$"
    numbers = marked.filter(pc.match_substring_regex(marked, is_number))
    doubtful = numbers.filter(
        pc.match_substring_regex(numbers, rf"^[+\-−]?[1-9]\d?\d?[{mark}]\d{{3}}$")
    )
    return len(numbers) - len(doubtful), doubtful[:1].to_pylist()


def parse_numbers(
    cells: pa.Array, notation: Notation, wordy: Flags | None = None
) -> tuple[Floats, NDArray[np.intp]]:
    """The cells' values, and the positions of those that are neither a number nor missing.

    One text makes Arrow refuse a whole cast, so the cells that do not end in a digit, and those
    flagged as ``wordy``, are hidden from it and looked at one distinct text at a time.

    >>> parse_numbers(pa.array(["1,5", "NA", "<1"], pa.large_string()), Notation(","))
    (array([1.5, nan, nan]), array([2]))
    """
    english = cells if notation.decimal == "." else _marks_swapped(cells)
    is_plain = _ends_in_digit(english)
    if wordy is not None:
        is_plain &= ~wordy
    try:
        values = _cast(english, is_plain)
    except pa.ArrowInvalid:
        english = pc.utf8_trim_whitespace(english)
        is_plain = _matches(english, PLAIN)
        values = _cast(english, is_plain)
    others = np.flatnonzero(~is_plain)
    distinct = cells.take(others).dictionary_encode()
    numbers, is_text = _parse_loosely(distinct.dictionary, notation)
    codes = distinct.indices.to_numpy()
    values[others] = numbers[codes]
    notation.blank_missing(values)
    return values, others[is_text[codes]]


def _parse_loosely(cells: pa.Array, notation: Notation) -> tuple[Floats, Flags]:
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    # Full-width digits only: the same normalisation would turn 10² into 102.
    if (is_wide := _matches(cells, "^[０-９．，＋－]+$")).any():
        cells = pc.if_else(is_wide, pc.utf8_normalize(cells, "NFKC"), cells)
    marks = pa.array([*MISSING, *(mark.strip().lower() for mark in notation.missing)], cells.type)
    is_missing = pc.is_in(cells, marks).to_numpy(zero_copy_only=False)
    if not _matches(cells, MAY_BE_A_NUMBER).any():
        return np.full(len(cells), np.nan), ~is_missing
    if notation.decimal != ".":
        cells = _marks_swapped(cells)
    for pattern, replacement in ("^[−–]", "-"), ("^true$", "1"), ("^false$", "0"):
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    grouped = f"{SURELY_GROUPED}|{PERHAPS_GROUPED}" if notation.is_sure else SURELY_GROUPED
    is_grouped = _matches(cells, f"^[+-]?({grouped})$")
    if is_grouped.any():
        cells = pc.if_else(is_grouped, pc.replace_substring_regex(cells, f",|{SPACE}", ""), cells)
    is_number = _matches(cells, PLAIN) & ~is_missing
    return np.where(is_number, _cast(cells, is_number), np.nan), ~(is_number | is_missing)


def _matches(cells: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def _ends_in_digit(cells: pa.Array) -> Flags:
    _, offsets, text = cells.buffers()
    if not text:
        return np.zeros(len(cells), dtype=bool)
    ends = np.frombuffer(offsets, np.int64, len(cells) + 1)
    last = np.frombuffer(text, np.uint8).take(ends[1:] - 1, mode="clip")
    return (last >= ord("0")) & (last <= ord("9")) & (ends[1:] > ends[:-1])


def _marks_swapped(cells: pa.Array) -> pa.Array:
    valid, offsets, text = cells.buffers()
    swapped = pa.py_buffer(text.to_pybytes().translate(SWAP_MARKS))
    return pa.Array.from_buffers(cells.type, len(cells), [valid, offsets, swapped])


def _cast(cells: pa.Array, chosen: Flags) -> Floats:
    """The chosen cells as numbers. The other entries are arbitrary."""
    valid = pa.py_buffer(np.packbits(chosen, bitorder="little"))
    shown = pa.Array.from_buffers(cells.type, len(cells), [valid, *cells.buffers()[1:]])
    return np.frombuffer(shown.cast(pa.float64()).buffers()[1], np.float64, len(cells)).copy()
