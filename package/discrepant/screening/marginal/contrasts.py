"""The statistics that a screen can use, for each group against the rest."""

from typing import Literal

import numpy as np

from ...execution.jit import compiled
from ...inputs import Study
from ...mac.single import Cases, Contrasts, mac_contrasts, record
from ...mac.ties import Counts, Indices, SortedFeatures, count_below, sort_features

Statistic = Literal["combined", "mac", "ks"]

CELLS_PER_TILE = 2**17


def column_tiles(study: Study, most_features: int = CELLS_PER_TILE) -> list[slice]:
    """Cut the features into runs small enough to stay in cache."""
    rows, features = study.data.shape
    width = min(max(CELLS_PER_TILE // rows, 4), most_features)
    return [slice(start, start + width) for start in range(0, features, width)]


def sort_columns(study: Study, columns: slice | Indices) -> SortedFeatures:
    """Sort some of a study's features."""
    return sort_features(study.dense(columns).T)


def as_observed(features: SortedFeatures, study: Study) -> Cases:
    """Every feature under the study's own labels."""
    return Cases.crossing(np.arange(len(features.order)), study.design.labels[None, :])


def contrasted_groups(n_groups: int) -> range:
    """The groups to set against the rest: all of them, or the first of two."""
    return range(n_groups if n_groups > 2 else 1)


def contrasts(
    features: SortedFeatures, cases: Cases, statistic: Statistic, n_groups: int
) -> list[Contrasts]:
    """The statistic for each of the `contrasted_groups`."""
    measure = kolmogorov_contrasts if statistic == "ks" else mac_contrasts
    return [measure(features, cases, group) for group in contrasted_groups(n_groups)]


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
