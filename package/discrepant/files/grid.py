"""A file's cells as a matrix of numbers, with the text of the columns that need it."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from ..inputs import Flags, Floats, Indices
from .names import positions_of

# Headings of columns that name or date their rows, even when they do so with numbers.
IDENTIFIER = re.compile(
    r"""
    \#?(sample|subject|subj|patient|participant|donor|animal|mouse|individual|specimen|record|row
        |obs|gene|probe|feature|entrez)[ _.-]?(id|no\.?|nr\.?|num|number|names?|code|symbol|\#)?
    | (.*[ _.-])?(id|date|timestamp) | (?-i:.*[a-z]I[Dd] | N[or]\.?)
    | id_ref | symbol | name | index | (bar)?code | \#
    | unnamed:\ ?\d+(\.\d+)? | \.\.\.\d+ |  # what pandas and readr call a nameless column, or none
    """,
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Format:
    """What is known of a file before it is read. None leaves a thing to be found from the file.

    ``asked`` are the columns whose text is needed, and ``key`` one that the header should have.
    ``in_sheet`` are those of them that a sample sheet gives.
    """

    asked: list[str]
    key: str | None = None
    sheet: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    encoding: str | None = None
    in_sheet: tuple[str, ...] = ()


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
        The text of the first column, and of those that may hold names or labels, by position.
    strays
        The row, column and text of each cell that is neither a number nor missing.
    label_rows
        The rows that label the columns, by name, in a file that has its features in rows.
    """

    file: str
    names: list[str]
    numbers: Floats
    rows: Indices
    words: dict[int, pd.Series]
    strays: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    label_rows: dict[str, list[str]] = field(default_factory=dict)


def wordy_columns(names: list[str], asked: list[str]) -> Flags:
    """The columns whose headings say that their text matters: "007" is not the name 7."""
    wordy = np.array([IDENTIFIER.fullmatch(name) is not None for name in names])
    wordy[[position for name in asked for position in positions_of(name, names)]] = True
    return wordy


def stray_cells(rows: Indices, columns: Indices, texts: list[pa.Array]) -> pd.DataFrame:
    """The `Grid.strays` of cells at these places."""
    text = pa.chunked_array(texts, pa.large_string()).to_pandas()
    return pd.DataFrame({"row": rows, "column": columns, "text": text})
