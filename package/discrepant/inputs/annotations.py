"""What is known of each row besides its features: group, stratum, cluster and covariates."""

from collections.abc import Hashable
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from .design import Codes
from .errors import InputError, listed
from .study import Floats
from .tables import as_pandas, column_values, is_anndata, is_positional


def split_off(data: Any, arguments: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Replace column names among the arguments by those columns, which stop being features."""
    sheet = data.obs if is_anndata(data) else data
    found, used = {}, []
    for argument, value in arguments.items():
        names = _names_in(sheet, value)
        if names is None:
            found[argument] = matchable(value, [data])
        else:
            _check_columns(sheet, names, argument)
            found[argument] = sheet[names]
            used += names
    if used and sheet is data:
        data = data.drop(columns=used)
    return data, found


def matchable(value: Any, samples: list[Any]) -> Any:
    """Values for the samples' rows, which keep their index only if the samples have one too."""
    value = as_pandas(value)
    indexed = all(isinstance(s, pd.Series | pd.DataFrame) or is_anndata(s) for s in samples)
    if isinstance(value, pd.Series | pd.DataFrame) and not indexed:
        return value.reset_index(drop=True)
    return value


def _names_in(sheet: Any, value: Any) -> list[Hashable] | None:
    if isinstance(value, str | int | np.integer):
        return [value]
    # A list of strings is a label per row, unless it is too short for that and names a column.
    is_short = isinstance(value, list | tuple) and isinstance(sheet, pd.DataFrame)
    if is_short and len(value) < len(sheet):
        names_one = any(isinstance(item, str) and item in sheet.columns for item in value)
        return list(value) if names_one else None
    return None


def _check_columns(sheet: Any, names: list[Hashable], argument: str) -> None:
    if not isinstance(sheet, pd.DataFrame):
        raise InputError(
            f"`{argument}=` names a column, {listed(names)}, but the data have no column names. "
            "Give one value per row instead."
        )
    for name in names:
        if name not in sheet.columns:
            known = [str(column) for column in sheet.columns]
            close = get_close_matches(str(name), known, n=3)
            raise InputError(
                f"`{argument}=` names {listed([name])}, which is not a column. "
                + (f"Did you mean {listed(close)}?" if close else f"There are {listed(known)}.")
            )
        if not isinstance(sheet.columns.get_loc(name), int | np.integer):
            raise InputError(f"Several columns are named {listed([name])}. Rename all but one.")


def per_row(value: Any, rows: pd.Index, argument: str) -> pd.DataFrame:
    """An argument as a frame in the order of the rows, aligned by index where both have one."""
    if isinstance(value, pd.Series | pd.DataFrame):
        frame = _aligned(pd.DataFrame(value), rows, argument)
    else:
        try:
            frame = pd.DataFrame(value)
        except (TypeError, ValueError):
            raise InputError(f"`{argument}=` must hold one value per row.") from None
    if len(frame) != len(rows):
        raise InputError(
            f"`{argument}=` has {len(frame):,} values but the data have {len(rows):,} rows. "
            "Give one per row, and check that the samples are in rows, not columns."
        )
    gaps = frame.isna().to_numpy().any(axis=1)
    if gaps.any():
        raise InputError(
            f"`{argument}=` is missing for row {listed(rows[gaps])}. "
            "Fill in the value, or remove the row."
        )
    return frame.set_axis(rows)


def _aligned(frame: pd.DataFrame, rows: pd.Index, argument: str) -> pd.DataFrame:
    if frame.index.equals(rows):
        return frame
    known = rows.isin(frame.index)
    # Positions are labels only as a pandas index that the other side rearranges or selects from.
    if is_positional(rows) and not (known.all() and len(frame) == len(rows)):
        return frame
    if known.all() and frame.index.is_unique:
        return frame.loc[rows]
    if is_positional(frame.index):
        return frame
    fault = "its index repeats" if known.all() else f"its index lacks {listed(rows[~known])}"
    raise InputError(
        f"`{argument}=` cannot be matched to the rows of the data: {fault}. "
        "Give both the same row names, or give plain values in the order of the rows."
    )


def categories(frame: pd.DataFrame) -> tuple[Codes, tuple[Hashable, ...]]:
    """Code the distinct rows of a frame, in sorted order or that of a categorical's levels."""
    column = frame.iloc[:, 0] if frame.shape[1] == 1 else pd.MultiIndex.from_frame(frame)
    codes, levels = column.factorize(sort=True)
    return codes, tuple(levels.tolist())


def covariate_values(frame: pd.DataFrame) -> Floats:
    """Covariates as finite numbers."""
    for name, column in frame.items():
        if pd.to_numeric(column.astype(object), errors="coerce").isna().all():
            raise InputError(
                f"Covariate {listed([name])} is not numeric. Give categories as `strata=`."
            )
    values = np.column_stack([column_values(c, "the covariates") for _, c in frame.items()])
    infinite = np.isinf(values).any(axis=1)
    if infinite.any():
        raise InputError(
            f"`covariates=` is infinite in row {listed(frame.index[infinite])}. Correct the value."
        )
    return values
