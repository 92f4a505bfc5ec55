"""The first stage, as the pairs need it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...inputs import Floats, Study
from ..marginal import MarginalScreen, screen_study
from ..rules import Rule
from .scores import Ranking

VALUES_AT_ONCE = 2**20


class Singles(NamedTuple):
    """The screen, and in the order of the data each feature's MAC₁ and whether it was selected."""

    screen: MarginalScreen
    statistics: Floats
    kept: NDArray[np.bool_]
    varies: NDArray[np.bool_]
    has_gaps: bool

    def ranking(self, rule: Rule) -> Ranking:
        """Rank pairs by their gain, except that a threshold in M21 is on MAC₂ itself."""
        counts = self.kept | (rule.threshold is None)
        return Ranking(np.where(counts, self.statistics, 0.0), self.kept)


def screen_singles(study: Study, rule: Rule, seed: int, **options: Any) -> Singles:
    """Screen each feature alone. The paper's rules go with the paper's statistic."""
    names = study.features if study.features.is_unique else pd.RangeIndex(len(study.features))
    statistic: Any = "combined" if rule.controls_fdr else "mac"
    screen = screen_study(replace(study, features=names), statistic, rule, seed, **options)
    positions = names.get_indexer(screen.table.index)
    table = screen.table.iloc[np.argsort(positions)]
    named = screen.table.set_axis(study.features.take(positions).rename("feature"))
    return Singles(
        screen=replace(screen, table=named),
        statistics=table["statistic"].to_numpy(),
        kept=table["selected"].to_numpy(),
        varies=_varies(study),
        has_gaps=bool((table["n_group"] + table["n_rest"] < len(study.rows)).any()),
    )


def _varies(study: Study) -> NDArray[np.bool_]:
    step = max(1, VALUES_AT_ONCE // len(study.rows))
    blocks = (study.dense(slice(at, at + step)) for at in range(0, len(study.features), step))
    return np.concatenate([np.fmax.reduce(block) > np.fmin.reduce(block) for block in blocks])
