"""Who is in which group, and which relabellings the study allows."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .arrays import Floats, Indices, Labels
from .errors import InputError, listed, plural

MAX_GROUPS = 200
# What every test and screen may be told of its rows, besides their groups.
DESIGN_KEYWORDS = "strata", "clusters", "covariates"


@dataclass(frozen=True, eq=False)
class Design:
    """Each row's group, stratum and cluster, as codes counted from 0, and its covariates.

    Once covariates have been turned into finer strata, ``given`` is the design that the user gave.
    """

    labels: Labels
    groups: tuple[Hashable, ...]
    strata: Indices | None = None
    clusters: Indices | None = None
    covariates: Floats | None = None
    given: "Design | None" = None

    @cached_property
    def sizes(self) -> Indices:
        """The number of rows in each group."""
        return np.bincount(self.labels, minlength=len(self.groups))

    @property
    def group_sizes(self) -> dict[str, int]:
        """Each group's name and number of rows, as results report them."""
        return dict(zip(map(str, self.groups), self.sizes.tolist(), strict=True))

    @property
    def settings(self) -> dict[str, int]:
        """How many strata, clusters and covariates were given, if any, as results record them."""
        if self.given is not None:
            return self.given.settings
        blocks = {"n_strata": self.strata, "n_clusters": self.clusters}
        counts = {name: int(codes.max()) + 1 for name, codes in blocks.items() if codes is not None}
        if self.covariates is not None:
            counts["n_covariates"] = self.covariates.shape[1]
        return counts

    @property
    def is_plain(self) -> bool:
        """Whether any row may swap its label with any other."""
        return self.strata is None and self.clusters is None

    @cached_property
    def row_strata(self) -> Indices:
        """Each row's stratum, which is 0 throughout if none were given."""
        return np.zeros(len(self.labels), dtype=np.intp) if self.strata is None else self.strata

    @property
    def row_units(self) -> Indices:
        """Each row's unit: its cluster, or the row itself if none were given."""
        return np.arange(len(self.labels)) if self.clusters is None else self.clusters

    @cached_property
    def units(self) -> Indices:
        """One row for each unit that is permuted: every row, or the first of each cluster."""
        if self.clusters is None:
            return np.arange(len(self.labels))
        return np.unique(self.clusters, return_index=True)[1]

    @cached_property
    def unit_strata(self) -> Indices:
        """Each unit's stratum."""
        return self.row_strata[self.units]

    @cached_property
    def unit_counts(self) -> Indices:
        """How many units each stratum has of each group, as (strata, groups)."""
        if self.is_plain:
            return self.sizes[None, :]
        n_groups, n_strata = len(self.groups), self.unit_strata.max() + 1
        cells = self.unit_strata * n_groups + self.labels[self.units]
        return np.bincount(cells, minlength=n_strata * n_groups).reshape(-1, n_groups)

    @property
    def mixed_strata(self) -> Indices:
        """The strata that hold more than one group, which alone have labels to swap."""
        return np.flatnonzero(np.count_nonzero(self.unit_counts, axis=1) > 1)

    def subset(self, rows: NDArray[Any]) -> "Design":
        """The design of some rows, without the groups, strata and clusters left empty."""
        present, labels = np.unique(self.labels[rows], return_inverse=True)
        return Design(
            labels.astype(np.uint8),
            tuple(self.groups[code] for code in present),
            None if self.strata is None else _recoded(self.strata[rows]),
            None if self.clusters is None else _recoded(self.clusters[rows]),
            None if self.covariates is None else self.covariates[rows],
        )

    def pairs_of_groups(self) -> Iterator[tuple[Indices, "Design"]]:
        """The rows of each pair of groups, and their design."""
        for a, b in combinations(range(len(self.groups)), 2):
            rows = np.flatnonzero((self.labels == a) | (self.labels == b))
            yield rows, self.subset(rows)


def _recoded(codes: Indices) -> Indices:
    return np.unique(codes, return_inverse=True)[1]


def check_groups(design: Design) -> None:
    """Refuse groups that cannot be compared."""
    if len(design.groups) < 2:
        raise InputError(
            f"There is only one group, {listed(design.groups)}. Give at least two to compare."
        )
    unit = "row" if design.clusters is None else "cluster"
    for group, count in zip(design.groups, design.unit_counts.sum(axis=0).tolist(), strict=True):
        if count < 2:
            raise InputError(
                f"Group {listed([group])} has only {plural(count, unit)}, and each group needs at "
                "least 2. Check its label's spelling, or leave it out."
            )


def check_strata(design: Design) -> None:
    """Refuse strata that leave no label free to move."""
    if design.strata is not None and not len(design.mixed_strata):
        raise InputError(
            "No stratum holds rows of two groups, so the groups cannot be told apart from "
            "`strata=`. If those values mark repeated rows of one subject, give them as "
            "`clusters=`."
        )


def check_clusters(design: Design, rows: pd.Index) -> None:
    """Refuse a cluster that spans groups or strata, since it has to move as one."""
    if design.clusters is None:
        return
    row = _first_departure(design.labels, design.clusters)
    if row is not None:
        raise InputError(
            f"The cluster of row {listed([rows[row]])} has rows in more than one group. For "
            "subjects measured under several conditions, use `strata=` in place of `clusters=`; "
            "otherwise give each cluster a name of its own."
        )
    row = None if design.strata is None else _first_departure(design.strata, design.clusters)
    if row is not None:
        raise InputError(
            f"The cluster of row {listed([rows[row]])} has rows in more than one stratum. "
            "Merge those strata, so that each cluster lies in one."
        )


def _first_departure(values: NDArray[Any], blocks: Indices) -> int | None:
    """The first row whose value differs from that of its block's first row."""
    leaders = np.unique(blocks, return_index=True)[1]
    departs = values != values[leaders][blocks]
    return int(departs.argmax()) if departs.any() else None
