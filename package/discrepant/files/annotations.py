"""The cells that describe samples, as groups, strata, clusters and covariates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ..inputs import DESIGN_KEYWORDS, Flags, InputError, listed, plural
from .cells import Cells
from .names import as_labels, merge_spellings, positions_of
from .numbers import Notation, find_decimal, parse_numbers


@dataclass(frozen=True)
class DesignColumns:
    """The columns that describe the samples, and how to take their cells."""

    groups: str | None
    strata: list[str]
    clusters: list[str]
    covariates: list[str]
    only: list[str]
    merge_labels: bool
    decimal: str | None
    missing: tuple[str, ...]

    @property
    def columns(self) -> dict[str, str]:
        """Each named column, and the argument that names it."""
        named = {self.groups: "groups"} if self.groups else {}
        for argument in DESIGN_KEYWORDS:
            for name in getattr(self, argument):
                if name == self.groups:
                    raise InputError(
                        f"{listed([name])} cannot be both `groups=` and `{argument}=`."
                    )
                named.setdefault(name, argument)
        return named


def chosen_groups(
    cells: pd.DataFrame, design: DesignColumns, notes: list[str]
) -> tuple[pd.DataFrame, Flags]:
    """The rows of the groups to compare, with their labels read, and which rows those are."""
    is_chosen = np.ones(len(cells), dtype=bool)
    if design.groups is None:
        return cells, is_chosen
    labels = _labels(cells[design.groups], design, notes)
    if design.only:
        known = labels.dropna().unique().tolist()
        levels = list(dict.fromkeys(_level(wanted, known) for wanted in design.only))
        is_chosen = labels.isin(levels).to_numpy()
        others = [label for label in known if label not in levels]
        others += ["no label"] * bool(labels.isna().any())
        if others:
            notes.append(f"Left out {plural((~is_chosen).sum(), 'sample')}: {listed(others)}.")
        labels = labels.astype(object).where(is_chosen).astype(pd.CategoricalDtype(levels))
    return cells.assign(**{design.groups: labels.array})[is_chosen], is_chosen


def _level(wanted: str, known: list[str]) -> str:
    found = positions_of(wanted, known)
    if len(found) != 1:
        groups = listed(known, 12) or "missing"
        raise InputError(f"`only=` names {listed([wanted])}, but the groups are {groups}.")
    return known[found[0]]


def annotate(cells: pd.DataFrame, design: DesignColumns, notes: list[str]) -> pd.DataFrame:
    """Read the cells of every column but the groups, as numbers or labels."""
    frame = cells.copy()
    for name, column in cells.items():
        if name in design.covariates:
            frame[name] = _covariate(column, design)
        elif name in design.clusters:
            frame[name] = as_labels(column, design.missing).array
        elif name != design.groups:
            frame[name] = _labels(column, design, notes).array
    return frame


def _labels(cells: pd.Series, design: DesignColumns, notes: list[str]) -> pd.Series:
    """Read each distinct cell once, and then spread the labels over the rows."""
    codes, distinct = cells.factorize()
    labels = as_labels(pd.Series(distinct), design.missing)
    if design.merge_labels:
        labels, merged = merge_spellings(labels, np.bincount(codes))
        if merged:
            notes.append(
                f"Merged spellings in {listed([cells.name])}: {'; '.join(merged[:10])}. "
                "`merge_labels=False` keeps them apart."
            )
            # Which spelling was commonest should not decide which group comes first.
            order = sorted(labels.dropna().unique(), key=str.casefold)
            labels = labels.astype(pd.CategoricalDtype(order))
    return pd.Series(labels.array.take(codes), cells.index)


def _covariate(column: pd.Series, design: DesignColumns) -> np.ndarray:
    cells, where = pa.array(column.tolist(), pa.large_string()), f"column {listed([column.name])}"
    marks = (design.decimal, True) if design.decimal else find_decimal(cells, ",", where)
    values, strays = parse_numbers(Cells.of(cells), Notation(*marks, design.missing))
    if len(strays):
        raise InputError(
            f"`covariates=` needs numbers, but {where} holds {listed([column.iloc[strays[0]]])} "
            f"for sample {listed([column.index[strays[0]]])}. Give categories as `strata=`."
        )
    return values
