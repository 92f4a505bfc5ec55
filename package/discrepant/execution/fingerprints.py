"""Digests of data and settings that are the same in every process."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..inputs import spans
from ..inputs.study import is_sparse

CHUNK_BYTES = 2**24


def fingerprint(value: Any) -> str:
    """The SHA-256 of a value's content. Arrays are read in chunks, and never copied whole."""
    digest = hashlib.sha256()
    for piece in _pieces(value):
        digest.update(piece)
    return digest.hexdigest()


def _pieces(value: Any) -> Iterator[Any]:
    value = _plain(value)
    if isinstance(value, np.ndarray):
        yield from _array_pieces(value)
    elif isinstance(value, tuple | list):
        yield b"("
        for item in value:
            yield from _pieces(item)
        yield b")"
    else:
        yield f"{value!r},".encode()


def _array_pieces(array: NDArray[Any]) -> Iterator[Any]:
    yield f"{array.dtype.str}{array.shape}".encode()
    array = np.atleast_1d(array)
    for rows in spans(len(array), CHUNK_BYTES // max(1, array[:1].nbytes)):
        yield np.ascontiguousarray(array[rows]).ravel().view(np.uint8)


def _plain(value: Any) -> Any:
    """Open a container into a sequence of its parts. Anything else is known by its repr."""
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype.hasobject else value
    if isinstance(value, pd.Index | np.generic):
        return value.tolist()
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.axes, value.to_numpy()
    if is_sparse(value):
        columns = value.tocsc()
        return columns.shape, columns.indptr, columns.indices, columns.data
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    if is_dataclass(value):
        return [getattr(value, field.name) for field in fields(value)]
    return value
