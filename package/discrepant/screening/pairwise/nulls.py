"""A pair's p-value: the largest of those for nothing differing and for either member being idle."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...calibration import count_labelings, labelings
from ...calibration.conditional import designs_given
from ...calibration.extremes import maximum_pvalues
from ...execution import TileResult, map_tiles
from ...inputs import Design, Floats, Study
from ...mac.joint import joint_values
from ...mac.single import Cases, mac_contrasts
from ...mac.ties import sort_features
from ...mac.vectors import LANES
from .candidates import Candidates, Indices

POOLED_PER_PAIR = 2 * LANES
FEWEST_POOLED_PAIRS, MOST_POOLED_PAIRS, PAIRS_PER_POOLED = 32, 1024, 8192
# A p-value from the first few draws is taken to be no smaller than this power of itself.
DOUBT = 1.5
# Rows² × draws × pairs: about a fifth of a second.
WORK_PER_TILE = 5e8
POOLED, FIRST, FULL = range(3)


def complete_rows(study: Study, pair: Indices) -> Study:
    """The study of one pair, on the rows where both features were observed."""
    values = study.dense(pair)
    rows = ~np.isnan(values).any(axis=1)
    design = study.design if rows.all() else study.design.subset(rows)
    return Study(values[rows], study.features[pair], study.rows[rows], design)


def _permuted(features: Floats, designs: list[Design], count: int, seed: Sequence[int]) -> Floats:
    """MAC₂ under so many labelings of each design, as (designs, count)."""
    streams = [labelings(design, count, [*seed, k]) for k, design in enumerate(designs)]
    parts = (
        joint_values(features, np.concatenate(blocks)) for blocks in zip(*streams, strict=True)
    )
    return np.hstack([part.reshape(len(designs), -1) for part in parts])


def _smaller_share(design: Design) -> float:
    return float(design.sizes.min() / len(design.labels))


def _for_pairs(
    work: Callable[..., TileResult],
    study: Study,
    shared: Any,
    items: Floats,
    count: int,
    **options: Any,
) -> Floats:
    """Run ``work`` on slices of the items, each of which takes ``count`` permutations."""
    step = int(np.clip(WORK_PER_TILE / (count * len(study.rows) ** 2), 1, 16))
    tiles = [items[start : start + step] for start in range(0, len(items), step)]
    parts = map_tiles(work, (study, count, shared), tiles, **options)
    return np.concatenate([np.empty(0), *(part["values"] for part in parts)])


def pooled_pvalues(
    study: Study, candidates: Candidates, n_pairs: int, scores: Floats, seed: int, **options: Any
) -> Floats:
    """P-values against MAC₂ of randomly picked pairs under permuted labels."""
    count = int(np.clip(n_pairs // PAIRS_PER_POOLED, FEWEST_POOLED_PAIRS, MOST_POOLED_PAIRS))
    picked = candidates.sample(count, np.random.default_rng([seed, POOLED]))
    items = np.column_stack([picked, np.arange(count)])
    draws = _for_pairs(
        _pooled_draws, study, seed, items, POOLED_PER_PAIR, label="Permuting", **options
    )
    return maximum_pvalues(scores, draws, _smaller_share(study.design))


def _pooled_draws(shared: tuple[Study, int, int], items: Indices) -> TileResult:
    study, count, seed = shared
    draws = np.zeros((len(items), count))
    for item, row in zip(items, draws, strict=True):
        own = complete_rows(study, item[:2])
        if len(own.design.groups) == 2:
            row[:] = _permuted(own.block(), [own.design], count, [seed, POOLED, item[2]])[0]
    return {"values": draws.ravel()}


def _conditional(shared: tuple[Study, int, Sequence[int]], items: Floats) -> TileResult:
    """For each (feature, feature, MAC₂, rank), the larger p-value of either adding nothing."""
    study, count, seed = shared
    pvalues = [
        conditional_pvalue(
            complete_rows(study, item[:2].astype(np.intp)), item[2], count, [*seed, int(item[3])]
        )
        for item in items
    ]
    return {"values": np.array(pvalues)}


def conditional_pvalue(pair: Study, score: float, count: int, seed: Sequence[int]) -> float:
    """The larger p-value, from so many permutations, of either feature adding nothing."""
    if len(pair.design.groups) < 2:
        return 1.0
    features, share, labels = pair.block(), _smaller_share(pair.design), pair.design.labels
    # Runs blur a sharp effect of one feature, but even one fixed pair of cuts gains this often.
    alone = mac_contrasts(sort_features(features), Cases.crossing(np.arange(2), labels[None]), 0)
    pvalue = float(np.exp(-max(score - alone.statistic.max(), 0) / 2))
    designs = [given for feature in features for given in designs_given(feature, pair.design)]
    all_draws = _permuted(features, designs, count, seed)
    for design, draws in zip(designs, all_draws, strict=True):
        least = 1 / count_labelings(design)
        pvalue = max(pvalue, least, float(maximum_pvalues(score, draws, share)))
    return pvalue


class PairTests:
    """The p-values of the best-ranked pairs, found a few at a time.

    Every pair first gets a few permutations. Those that might be selected then get all of them.
    """

    def __init__(
        self,
        study: Study,
        pairs: Indices,
        scores: Floats,
        pooled: Floats,
        n_resamples: int,
        seed: int,
        **options: Any,
    ) -> None:
        self.study, self.pairs, self.scores, self.pooled = study, pairs, scores, pooled
        self.n_resamples, self.seed, self.options = n_resamples, seed, options
        self.first, self.full = np.empty(0), np.full(len(pairs), np.nan)

    def _run(self, which: Indices, count: int, stage: int) -> Floats:
        items = np.column_stack([self.pairs[which], self.scores[which], which])
        seed, label = [self.seed, stage], "Testing pairs"
        return _for_pairs(_conditional, self.study, seed, items, count, label=label, **self.options)

    def pvalues(self, count: int, selects: Callable[[Floats], Any]) -> Floats:
        """The p-values of the first ``count`` pairs. ``selects`` marks pairs, given p-values."""
        added = self._run(np.arange(len(self.first), count), LANES, FIRST)
        self.first = np.append(self.first, added)
        least = np.maximum(self.pooled[:count], self.first**DOUBT)
        hopeful = np.flatnonzero(selects(least) & np.isnan(self.full[:count]))
        self.full[hopeful] = self._run(hopeful, self.n_resamples, FULL)
        return np.maximum(
            least, np.where(np.isnan(self.full[:count]), self.first, self.full[:count])
        )
