"""Finding the table among a file's first rows: titles, the header, and units below it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..inputs import InputError, listed, plural
from .names import folded, positions_of, tidy
from .numbers import MISSING
from .records import BETWEEN, NUMBER, PREVIEW_ROWS

# The first cells of a row show what kind of row it is.
PREVIEW_COLUMNS = 200
COMMENT = "#", "!", "```"
BRACKETED = re.compile(r"[(\[].*[)\]]")


class Layout(NamedTuple):
    """The columns' names, the position of the first row of data, and what was passed over."""

    names: list[str]
    start: int
    notes: list[str]


def is_blank(record: str) -> bool:
    """Whether no cell holds anything."""
    return not record.strip(f"{BETWEEN} \t\u00a0")


def find_layout(records: list[str], header: int | None, key: str | None, file: str) -> Layout:
    """Find the header: row ``header``, the row with the column ``key``, or the first full row."""
    last = PREVIEW_ROWS + (header or 0)
    rows = {i: _first_cells(r) for i, r in enumerate(records[:last]) if not is_blank(r)}
    if not rows:
        raise InputError(f"{file} is empty.")
    top = _header_position(rows, key) if header is None else header - 1
    if top not in rows:
        raise InputError(f"`header=` names row {header} of {file}, which is empty.")
    above, below = [i for i in rows if i < top], [i for i in rows if i > top]
    if not below:
        raise InputError(f"{file} has no rows of data below its header, row {top + 1}.")
    notes = []
    if above:
        first = next(filter(None, rows[above[0]]))[:40]
        notes.append(f"Skipped {plural(len(above), 'row')} above the header: {listed([first])}.")
    names = _names(records[top], [records[i] for i in below])
    if header is None and not (key and positions_of(key, names)):
        _refuse_measurements(rows[top], top, file)
    if len(below) > 2 and _is_units([rows[i] for i in below]):
        top = below[0]
        notes.append(
            f"Skipped row {top + 1}, which holds units: {listed(filter(None, rows[top]))}."
        )
    return Layout(names, top + 1, notes)


def _first_cells(record: str) -> list[str]:
    return [cell.strip() for cell in record.split(BETWEEN, PREVIEW_COLUMNS)[:PREVIEW_COLUMNS]]


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _has_numbers(cells: Sequence[str]) -> bool:
    return any(map(NUMBER.fullmatch, cells))


def _is_text(cell: str) -> bool:
    return cell.lower() not in (*MISSING, "true", "false") and not NUMBER.fullmatch(cell)


def _header_position(rows: dict[int, list[str]], key: str | None) -> int:
    widest = max(map(_filled, rows.values()))
    full = [i for i, row in rows.items() if 2 * _filled(row) >= widest and row[0][:1] != "!"]
    # "#OTU ID" starts a header, so a comment that fills the row may be one.
    comments = {i for i in full if rows[i][0].startswith(COMMENT)}
    full = [i for i in full if _filled(rows[i]) >= widest - 1 or i not in comments] or list(rows)
    candidates = full[:1]
    for i in full[1:]:
        if _filled(rows[candidates[-1]]) >= widest - 1 and _has_numbers(rows[i]):
            break
        candidates.append(i)
    wanted = folded(key or "")
    keyed = [i for i in candidates if wanted and wanted in map(folded, rows[i])]
    keyed = [i for i in keyed if i == full[0] or not _is_label_row(rows[i], wanted)]
    wordy = [i for i in candidates if i == full[0] or not _has_numbers(rows[i])]
    # Row names have no heading, so the first cell does not count.
    return max(keyed or wordy, key=lambda i: _filled(rows[i][1:]) + _shortfall(rows, i))


def _shortfall(rows: dict[int, list[str]], i: int) -> bool:
    """Whether a row is one cell shorter than the next, as R's header is."""
    return len(rows.get(i + 1, ())) == len(rows[i]) + 1 and not _has_numbers(rows[i])


def _is_label_row(cells: list[str], key: str) -> bool:
    """Whether the row labels the columns, as it does when the features are in rows."""
    labels = list(filter(None, cells[1:]))
    return folded(cells[0]) == key and 2 * len(set(labels)) <= len(labels)


def _refuse_measurements(cells: list[str], position: int, file: str) -> None:
    """Numbers can be names, as wavelengths are, but only whole ones or ones in order."""
    texts = [c.strip('"').replace(",", ".").replace("−", "-") for c in cells if NUMBER.fullmatch(c)]
    values = list(map(float, texts))
    in_order = len(values) > 4 and values in (sorted(values), sorted(values, reverse=True))
    are_names = len(set(values)) == len(values) and (
        in_order or all(v.is_integer() for v in values)
    )
    if 2 * len(values) > _filled(cells) and not are_names:
        raise InputError(
            f"Row {position + 1} of {file} holds measurements, not the names of columns. Add a "
            f"row of names, or give `header={position + 1}` if these are the names."
        )


def _names(header: str, body: list[str]) -> list[str]:
    names = [tidy(name) for name in header.split(BETWEEN)]
    longer = [record for record in body if record.count(BETWEEN) == len(names)]
    has_row_names = 2 * len(longer) > len(body) and any(
        record.rpartition(BETWEEN)[2].strip() for record in longer
    )
    return ["", *names] if has_row_names else names


def _is_units(rows: list[list[str]]) -> bool:
    """Whether the first row has text above numbers, and no label or name above the others' text."""
    first, second, *_ = rows
    pairs = list(zip(first, second, strict=False))
    return (
        not any(NUMBER.fullmatch(cell) for cell in first)
        and any(
            (unit == "-" or _is_text(unit)) and NUMBER.fullmatch(cell) for unit, cell in pairs[1:]
        )
        and all(
            not _is_text(unit) or BRACKETED.fullmatch(unit) or folded(unit) in ("unit", "units")
            for unit, cell in pairs
            if _is_text(cell)
        )
    )
