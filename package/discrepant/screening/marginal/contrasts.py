"""The statistics that a screen can use, for each group against the rest."""

from typing import Literal, NamedTuple

import numpy as np

from ...execution.jit import compiled
from ...inputs import Design, Study
from ...mac.single import Cases, Contrasts, mac_contrasts, record
from ...mac.ties import Counts, Indices, SortedFeatures, count_below, sort_features

Statistic = Literal["combined", "mac", "ks"]

CELLS_PER_TILE = 2**17
# A group below this share of the rows also gets a scan over the cells that expect two of its rows
# or hold a tenth of all.
SMALL_GROUP, LEAST_EXPECTED, ROWS_FOR_CELLS = 0.25, 2, 50


def column_tiles(
    study: Study, most_features: int = CELLS_PER_TILE, cells: int = CELLS_PER_TILE
) -> list[slice]:
    """Cut the features into like runs that stay in cache, and that two threads share evenly."""
    rows, features = study.data.shape
    count = -(-features // min(max(cells // rows, 4), most_features))
    width = -(-features // (count + count % 2)) if count > 1 else features
    return [slice(start, start + width) for start in range(0, features, width)]


def sort_columns(study: Study, columns: slice | Indices) -> SortedFeatures:
    """Sort some of a study's features."""
    return sort_features(study.dense(columns).T)


def as_observed(features: SortedFeatures, study: Study) -> Cases:
    """Every feature under the study's own labels."""
    return Cases.crossing(np.arange(len(features.order)), study.design.labels[None, :])


class Scan(NamedTuple):
    """One group against the rest, over intervals with so many rows inside and outside."""

    group: int
    least_cell: int = 1


class Battery(NamedTuple):
    """The tests that a statistic stands for.

    ``scans`` begins with a plain scan of each of the ``n_contrasts`` groups that are set against
    the rest: all of them, or the first of two. The combined statistic adds a rank sum for each,
    and for a small group a scan without the small cells, whose noise would drown the others.
    """

    statistic: Statistic
    n_contrasts: int
    scans: tuple[Scan, ...]

    @classmethod
    def of(cls, statistic: Statistic, design: Design) -> "Battery":
        """The tests for a design."""
        rows, sizes = len(design.labels), design.sizes.tolist()
        scans = [Scan(group) for group in range(len(sizes) if len(sizes) > 2 else 1)]
        wide = []
        for group, _ in scans:
            smaller = min(sizes[group], rows - sizes[group])
            if statistic == "combined" and smaller < SMALL_GROUP * rows and rows >= ROWS_FOR_CELLS:
                wide.append(Scan(group, min(LEAST_EXPECTED * rows // smaller, rows // 10)))
        return cls(statistic, len(scans), (*scans, *wide))

    @property
    def n_rank_sums(self) -> int:
        """How many of the first scans come with a rank sum."""
        return self.n_contrasts if self.statistic == "combined" else 0

    def measure(self, features: SortedFeatures, cases: Cases) -> list[Contrasts]:
        """Each scan's statistic for each case."""
        if self.statistic == "ks":
            return [kolmogorov_contrasts(features, cases, scan.group) for scan in self.scans]
        return [mac_contrasts(features, cases, *scan) for scan in self.scans]


def kolmogorov_contrasts(features: SortedFeatures, cases: Cases, group: int) -> Contrasts:
    """The Kolmogorov–Smirnov statistic of one group against the rest, for each case."""
    found = Contrasts.empty(len(cases.features))
    _largest_gaps(features, cases, group, found, np.empty(features.cuts.shape[1], np.int32))
    return found


@compiled(_nrt=False)
def _largest_gaps(
    features: SortedFeatures, cases: Cases, group: int, found: Contrasts, scratch: Counts
) -> None:
    for case, feature in enumerate(cases.features):
        blocks = features.n_blocks[feature]
        cuts, below = features.cuts[feature, : blocks + 1], scratch[: blocks + 1]
        labels = cases.labelings[cases.picks[case]]
        count_below(features.order[feature], cuts, labels, group, scratch)
        size, members = cuts[-1], below[-1]
        largest, stop = 0, len(cuts) - 1
        for k in range(blocks):
            gap = abs(below[k] * size - cuts[k] * members)
            if gap > largest:
                largest, stop = gap, k
        record(found, case, cuts, below, (largest / max(members * (size - members), 1), 0, stop))
