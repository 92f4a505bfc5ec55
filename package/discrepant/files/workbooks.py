"""The rows of a worksheet, as records."""

from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from ..inputs import InputError, listed
from .grid import Format
from .names import folded
from .numbers import Notation, find_decimal
from .records import BETWEEN, PREVIEW_ROWS

Rows = list[list[Any]]


def worksheet_records(path: str, form: Format) -> tuple[list[str], Notation, list[str]]:
    """One worksheet's records, how they write numbers, and a note if there were other sheets.

    Unless the user names it, the sheet is the largest of those that have the key column.
    """
    sheets = _sheets(path, form.sheet)
    chosen = max(sheets, key=lambda name: _promise(sheets[name], form.key))
    rows = sheets[chosen]
    margin = min((_indent(row) for row in rows), default=0)
    # Only numbers that were stored as text have a decimal mark of their own.
    texts = pa.array(_first_texts(rows), pa.large_string())
    decimal = form.decimal or find_decimal(texts, "", path)[0]
    records = [BETWEEN.join([_text(cell, decimal) for cell in row[margin:]]) for row in rows]
    others = [name for name in sheets if sheets[name] and name != chosen]
    note = f"Used the sheet {listed([chosen])}, not {listed(others)}; `sheet=` chooses another."
    return records, Notation(decimal, form.decimal is not None, form.missing), [note] * bool(others)


def _sheets(path: str, sheet: str | None) -> dict[str, Rows]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise InputError(
                    f"{path} has no sheet {listed([sheet])}. "
                    f"Give `sheet=` one of {listed(book.sheet_names, 20)}."
                )
            names = book.sheet_names if sheet is None else [sheet]
            return {
                n: book.get_sheet_by_name(n, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for n in names
            }
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again.") from None


def _first_texts(rows: Rows) -> list[str]:
    return [cell for row in rows[:PREVIEW_ROWS] for cell in row if isinstance(cell, str)]


def _promise(rows: Rows, key: str | None) -> tuple[bool, int]:
    return key is not None and folded(key) in map(folded, _first_texts(rows)), sum(map(len, rows))


def _indent(row: list[Any]) -> int:
    return next((j for j, cell in enumerate(row) if cell != ""), len(row))


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell).replace(BETWEEN, " ").replace("\n", " ")
