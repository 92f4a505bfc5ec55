"""Cells of text as numbers, a whole block at a time."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..inputs import Flags, Floats, Indices, InputError, listed
from .cells import Cells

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
    cells: Cells, notation: Notation, wordy: Flags | None = None
) -> tuple[Floats, Indices]:
    """The cells' values, and the positions of those that are neither a number nor missing.

    Arrow casts plain numbers quickly, but one text makes it refuse them all. So it is shown only
    the cells that end in a digit, and in ``wordy`` columns only those that a pattern has passed.
    The others are read one distinct text at a time.

    >>> parse_numbers(Cells.of(pa.array(["1,5", "NA", "<1"], pa.large_string())), Notation(","))
    (array([1.5, nan, nan]), array([2]))
    """
    english = cells if notation.decimal == "." else _marks_swapped(cells)
    is_plain = _is_between(cells.last_bytes(), "0", "9")
    checked = np.arange(len(cells)) if wordy is None else np.flatnonzero(wordy)
    checked = checked[is_plain[checked]]
    # Names such as "S17" may be all distinct. Only `missing=` could make them anything but text.
    is_name = _is_between(cells[checked].first_bytes(), "A", "z") & (not notation.missing)
    names, checked = checked[is_name], checked[~is_name]
    if len(checked):
        is_plain[checked] = _matches(english[checked].to_arrow(), PLAIN)
    others = np.flatnonzero(~is_plain)
    is_plain[names] = False
    try:
        values = english.cast(is_plain)
    except pa.ArrowInvalid:
        if wordy is None:
            raise
        return parse_numbers(cells, notation)
    values[names] = np.nan
    texts = names
    if len(others):
        values[others], is_text = _parse_distinct(cells[others].to_arrow(), notation)
        texts = np.sort(np.append(names, others[is_text]), kind="stable")
    notation.blank_missing(values)
    return values, texts


def _parse_distinct(cells: pa.Array, notation: Notation) -> tuple[Floats, Flags]:
    distinct = cells.dictionary_encode()
    numbers, is_text = _parse_loosely(distinct.dictionary, notation)
    codes = distinct.indices.to_numpy()
    return numbers[codes], is_text[codes]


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
        cells = _marks_swapped(Cells.of(cells)).to_arrow()
    for pattern, replacement in ("^[−–]", "-"), ("^true$", "1"), ("^false$", "0"):
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    grouped = f"{SURELY_GROUPED}|{PERHAPS_GROUPED}" if notation.is_sure else SURELY_GROUPED
    is_grouped = _matches(cells, f"^[+-]?({grouped})$")
    if is_grouped.any():
        cells = pc.if_else(is_grouped, pc.replace_substring_regex(cells, f",|{SPACE}", ""), cells)
    is_number = _matches(cells, PLAIN) & ~is_missing
    numbers = Cells.of(cells).cast(is_number)
    return np.where(is_number, numbers, np.nan), ~(is_number | is_missing)


def _matches(cells: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def _is_between(codes: NDArray[np.uint8], first: str, last: str) -> Flags:
    return (codes >= ord(first)) & (codes <= ord(last))


def _marks_swapped(cells: Cells) -> Cells:
    return Cells(cells.text.translate(SWAP_MARKS), cells.bounds)
