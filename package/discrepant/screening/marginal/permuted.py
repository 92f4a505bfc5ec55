"""P-values from each feature's own permutations, which any design allows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...calibration import least_pvalue
from ...calibration.extrapolation import chance_of_same_table, exponential_tail
from ...calibration.staged import Effort, Values, staged_pvalues
from ...calibration.sums import Urns
from ...inputs import Design, Floats, Labels
from ...mac.single import Cases
from ...mac.ties import Indices, SortedFeatures, sort_features
from .bounds import SMALLEST_PVALUE, pvalue_bounds
from .contrasts import Battery, Scan, Statistic
from .interval_tails import interval_tails

TAIL_DRAWS = 100
QUANTILES = 9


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
        tests = _Tests(sort_features(values[alike][:, rows]), own, Battery.of(statistic, own))
        found = staged_pvalues(tests.components, tests.tail, len(alike), own, effort, seed)
        pvalues[alike] = np.maximum(found, min(least_pvalue(own), 1.0))
    return np.maximum(pvalues, SMALLEST_PVALUE)


@dataclass(frozen=True)
class _Tests:
    """Features without gaps. The components are the battery's scans, then its rank sums."""

    features: SortedFeatures
    design: Design
    battery: Battery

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
    def urns(self) -> list[Urns]:
        return [Urns.of(self.design, group) for group in range(self.battery.n_contrasts)]

    @cached_property
    def rank_laws(self) -> list[tuple[Floats, Floats]]:
        """For each rank sum, its null means and the centred totals that it is drawn from."""
        return [urns.centred(self.midranks) for urns in self.urns[: self.battery.n_rank_sums]]

    def components(self, which: Indices, labelings: Labels) -> Floats:
        found = self.battery.measure(self.features, Cases.crossing(which, labelings))
        parts = [contrast.statistic.reshape(len(which), -1) for contrast in found]
        for contrast, (means, _) in zip(found, self.rank_laws, strict=False):
            distance = contrast.rank_excess.reshape(len(which), -1) - means[which, None]
            parts.append(np.abs(distance).round(6))
        return np.stack(parts, axis=1)

    def tail(self, which: Indices, values: Values) -> Floats:
        observed = Cases.crossing(which, self.design.labels[None, :])
        found = self.battery.measure(self.features, observed)
        if self.design.is_plain:
            return pvalue_bounds(self.features, which, found, self.battery)[0]
        scans = enumerate(self.battery.scans)
        tails = [self._scan_tail(which, scan, values[:, i]) for i, scan in scans]
        for group in range(self.battery.n_rank_sums):
            tails.append(self._rank_tail(which, group, values[:, len(found) + group, 0]))
        floor = [chance_of_same_table(ranks, self.design) for ranks in self.midranks[which]]
        return np.maximum(len(tails) * np.min(tails, axis=0), floor)

    def _scan_tail(self, which: Indices, scan: Scan, values: Values) -> Floats:
        """Extrapolate on the scale on which a plain design's tail would be exponential."""
        n_draws = values.shape[1] - 1
        top = np.sort(values[:, 1:], axis=1)[:, -min(TAIL_DRAWS, n_draws // 5) - 1 :]
        points = np.column_stack([values[:, 0], top]).astype(float)
        members = np.full(points.size, self.design.sizes[scan.group], dtype=np.int32)
        cases = np.repeat(which, points.shape[1]), members, points.ravel()
        is_ks = self.battery.statistic == "ks"
        tails = interval_tails(self.features, *cases, is_ks, scan.least_cell)[0]
        surprise = -np.log(np.clip(tails, SMALLEST_PVALUE, 1.0)).reshape(points.shape)
        inflation = np.array([self._inflation(feature, scan.group) for feature in which])
        return exponential_tail(surprise[:, 0], surprise[:, 1:], n_draws, inflation)

    def _inflation(self, feature: int, group: int) -> float:
        """The most that the design multiplies the variance of an interval's count by."""
        ranks, members = self.midranks[feature], self.design.sizes[group]
        size, urns = len(ranks), self.urns[group]
        edges = np.unique(np.sort(ranks)[np.linspace(0, size - 1, QUANTILES).astype(int)])
        low, high = (edges[i, None] for i in np.triu_indices(len(edges), 1))
        inside = (low <= ranks) & (ranks < high)
        scores = inside - inside.mean(axis=1, keepdims=True)
        plain = (scores**2).sum(axis=1) * members * (size - members) / (size * (size - 1))
        return float(np.max(urns.variance(urns.centred(scores)[1]) / plain))

    def _rank_tail(self, which: Indices, group: int, distances: Values) -> Floats:
        urns, totals = self.urns[group], self.rank_laws[group][1]
        rows_per_unit = len(urns.rows) / len(urns.firsts)
        steps = [rows_per_unit * np.diff(np.unique(ranks)).max() for ranks in self.midranks[which]]
        cases = zip(totals[which], distances.tolist(), steps, strict=True)
        return np.array([urns.two_sided_tail(*case) for case in cases])
