"""P-values from each feature's own permutations, which any design allows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...calibration import least_pvalue
from ...calibration.extrapolation import SumMoments, chance_of_same_table, exponential_tail
from ...calibration.staged import Effort, Values, staged_pvalues
from ...inputs import Design, Floats, Labels
from ...mac.single import Cases, Contrasts
from ...mac.ties import Indices, SortedFeatures, sort_features
from .bounds import SMALLEST_PVALUE, pvalue_bounds
from .contrasts import Statistic, contrasted_groups, contrasts
from .interval_tails import interval_tails

TAIL_DRAWS = 100


def permuted_pvalues(
    values: Floats, design: Design, statistic: Statistic, effort: Effort, seed: int
) -> Floats:
    """Test each row of a (features, rows) array by permuting labels among its observed values."""
    observed = ~np.isnan(values)
    by_gaps: dict[bytes, list[int]] = {}
    for feature, pattern in enumerate(np.packbits(observed, axis=1)):
        by_gaps.setdefault(pattern.tobytes(), []).append(feature)
    pvalues = np.ones(len(values))
    for alike in by_gaps.values():
        rows = observed[alike[0]]
        own = design if rows.all() else design.subset(rows)
        tests = _Tests(sort_features(values[alike][:, rows]), own, statistic)
        found = staged_pvalues(tests.components, tests.tail, len(alike), own, effort, seed)
        pvalues[alike] = np.maximum(found, min(least_pvalue(own), 1.0))
    return np.maximum(pvalues, SMALLEST_PVALUE)


@dataclass(frozen=True)
class _Tests:
    """Features without gaps. The components are the contrasts' statistics, then their rank sums."""

    features: SortedFeatures
    design: Design
    statistic: Statistic

    def measure(self, which: Indices, labelings: Labels) -> list[Contrasts]:
        cases = Cases.crossing(which, labelings)
        return contrasts(self.features, cases, self.statistic, len(self.design.groups))

    def components(self, which: Indices, labelings: Labels) -> Floats:
        found = self.measure(which, labelings)
        parts = [contrast.statistic.reshape(len(which), -1) for contrast in found]
        for contrast, moments in zip(found, self.rank_moments, strict=False):
            distance = contrast.rank_excess.reshape(len(which), -1) - moments.mean[which, None]
            parts.append(np.abs(distance).round(6))
        return np.stack(parts, axis=1)

    @cached_property
    def midranks(self) -> Floats:
        """Each row's midrank on each feature, less their mean."""
        order, cuts, _, n_blocks = self.features
        midranks = np.empty(order.shape)
        for ranks, rows, edges, blocks in zip(midranks, order, cuts, n_blocks, strict=True):
            starts, stops = edges[:blocks], edges[1 : blocks + 1]
            ranks[rows] = np.repeat((starts + stops - len(rows)) / 2, stops - starts)
        return midranks

    @cached_property
    def rank_moments(self) -> list[SumMoments]:
        if self.statistic != "combined":
            return []
        groups = contrasted_groups(len(self.design.groups))
        return [SumMoments.of(self.midranks, self.design, group) for group in groups]

    def tail(self, which: Indices, values: Values) -> Floats:
        found = self.measure(which, self.design.labels[None, :])
        if self.design.is_plain:
            return pvalue_bounds(self.features, which, found, self.statistic)[0]
        tails = [self._interval_tail(which, c, values[:, i]) for i, c in enumerate(found)]
        for i, moments in enumerate(self.rank_moments, len(found)):
            distance = np.maximum(values[:, i, 0] - self._half_step(which), 0)
            tails.append(SumMoments(*(part[which] for part in moments)).two_sided_tail(distance))
        floor = [chance_of_same_table(ranks, self.design) for ranks in self.midranks[which]]
        return np.maximum(len(tails) * np.min(tails, axis=0), floor)

    def _interval_tail(self, which: Indices, found: Contrasts, values: Values) -> Floats:
        """Extrapolate on the scale on which a plain design's tail would be exponential."""
        n_draws = values.shape[1] - 1
        top = np.sort(values[:, 1:], axis=1)[:, -min(TAIL_DRAWS, n_draws // 5) - 1 :]
        points = np.column_stack([values[:, 0], top]).astype(float)
        width = points.shape[1]
        repeated = np.repeat(which, width), np.repeat(found.members, width)
        tails = interval_tails(self.features, *repeated, points.ravel(), self.statistic == "ks")
        surprise = -np.log(np.clip(tails[0], SMALLEST_PVALUE, 1.0)).reshape(points.shape)
        return exponential_tail(surprise[:, 0], surprise[:, 1:], n_draws)

    def _half_step(self, which: Indices) -> Floats:
        """Half the widest gap between neighbouring midranks: the continuity correction."""
        cuts, n_blocks = self.features.cuts, self.features.n_blocks
        widths = (cuts[f, 2 : n_blocks[f] + 1] - cuts[f, : n_blocks[f] - 1] for f in which)
        return np.array([width.max() / 4 for width in widths])
