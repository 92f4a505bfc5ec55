"""The first stage, as the pairs need it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...inputs import Flags, Floats, Indices, Study
from ..marginal import MarginalScreen, screen_study
from ..rules import Rule
from .scores import Ranking
from .tiles import count_levels


class Singles(NamedTuple):
    """The screen, and in the order of the data each feature's MAC₁ and whether it was selected."""

    screen: MarginalScreen
    statistics: Floats
    kept: Flags
    levels: Indices
    n_rows: Indices

    @property
    def varies(self) -> Flags:
        """Which features have two values or more."""
        return self.levels > 1

    def ranking(self, rule: Rule) -> Ranking:
        """Rank pairs by their gain, except that a threshold in M21 is on MAC₂ itself."""
        counts = self.kept | (rule.threshold is None)
        return Ranking(np.where(counts, self.statistics, 0.0), self.kept, self.n_rows)

    def gains(self, pairs: Indices, scores: Floats) -> Floats:
        """The pairs' MAC₂ less what the better of their features has alone."""
        ranking = Ranking(self.statistics, np.zeros_like(self.kept), self.n_rows)
        return scores - ranking.handicap(*pairs.T)


def screen_singles(study: Study, rule: Rule, seed: int, **options: Any) -> Singles:
    """Screen each feature alone. The paper's rules go with the paper's statistic."""
    features = study.features.to_flat_index()
    names = features if features.is_unique else pd.RangeIndex(len(features))
    statistic: Any = "combined" if rule.controls_fdr else "mac"
    screen = screen_study(replace(study, features=names), statistic, rule, seed, **options)
    positions = names.get_indexer(screen.table.index)
    table = screen.table.iloc[np.argsort(positions)]
    named = screen.table.set_axis(features.take(positions).rename("feature"))
    return Singles(
        screen=replace(screen, table=named),
        statistics=table["statistic"].to_numpy(),
        kept=table["selected"].to_numpy(),
        levels=count_levels(study),
        n_rows=(table["n_group"] + table["n_rest"]).to_numpy(),
    )
