"""The library's values in the plain form that ``R/R/values.R`` and `stored.restore` read."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..results import Result
from .names import restate
from .stored import STORED_FORMAT

LARGEST_INTEGER = 2**31 - 1


def encode(value: Any) -> Any:
    """A value as scalars that R can hold, and dicts whose ``kind`` says what they stand for."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int) and abs(value) > LARGEST_INTEGER:
        return {"kind": "count", "value": float(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Result):
        return _result(value)
    if isinstance(value, pd.DataFrame):
        return _frame(value)
    if isinstance(value, np.ndarray | pd.Index | pd.Series):
        return _vector(value)
    if isinstance(value, list | tuple):
        return _sequence(value)
    if isinstance(value, Mapping):
        return _list(value.values(), [str(key) for key in value])
    return _record(value) if dataclasses.is_dataclass(value) else str(value)


def _record(value: Any) -> dict[str, Any]:
    fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {"kind": "record", "class": type(value).__name__, "fields": encode(fields)}


def _list(values: Any, keys: list[str] | None = None) -> dict[str, Any]:
    return {"kind": "list", "keys": keys, "values": [encode(value) for value in values]}


def _sequence(values: Any) -> dict[str, Any]:
    if _is_text(values):
        return {"kind": "text", "values": list(values), "is_sequence": True}
    if any(isinstance(value, str) or not np.isscalar(value) for value in values):
        return _list(values)
    return _vector(np.array(values)) | {"is_sequence": True}


def _result(result: Result) -> dict[str, Any]:
    """A result's fields, with the table and printout that R shows of it."""
    result = dataclasses.replace(result, notes=tuple(map(restate, result.notes)))
    return _record(result) | {
        "kind": "result",
        "format_version": STORED_FORMAT,
        "ancestors": [cls.__name__ for cls in type(result).__mro__],
        "frame": None if hasattr(result, "table") else _frame(result.to_frame()),
        "text": restate(repr(result)),
    }


def _frame(frame: pd.DataFrame) -> dict[str, Any]:
    """A frame by columns, of which a named index is the first."""
    has_index = bool(frame.index.name)
    columns = [(frame.index.name, frame.index)] if has_index else []
    columns += frame.items()
    names, values = zip(*columns, strict=True)
    layout = {"kind": "frame", "has_index": has_index, "columns": _sequence(frame.columns.tolist())}
    return _list(values, list(map(str, names))) | layout


def _vector(values: Any) -> dict[str, Any]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return _coded("factor", values.array.codes, values.dtype.categories)
    array = values if isinstance(values, np.ndarray) else values.to_numpy()
    if array.dtype.kind in "biuf":
        return {"kind": "numbers", "values": _storable(array)}
    if _is_text(items := array.tolist()):
        return {"kind": "text", "values": items}
    return _coded("coded", *pd.factorize(array))


def _is_text(values: Any) -> bool:
    return all(issubclass(kind, str) for kind in set(map(type, values)))


def _coded(kind: str, codes: NDArray[Any], levels: Any) -> dict[str, Any]:
    """Values as places among their levels, counted from 1, with 0 for those that are missing."""
    plain = [level if np.isscalar(level) else str(level) for level in levels.tolist()]
    return {"kind": kind, "codes": codes.astype(np.int32) + 1, "levels": _sequence(plain)}


def _storable(values: NDArray[Any]) -> NDArray[Any]:
    """Numbers in one of R's three types. Integers that R would wrap become doubles."""
    if values.dtype.kind == "b":
        return values
    fits = values.dtype.kind != "f" and (np.abs(values) <= LARGEST_INTEGER).all()
    return values.astype(np.int32 if fits else np.float64, copy=False)
