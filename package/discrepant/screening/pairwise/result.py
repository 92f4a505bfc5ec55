"""What a screen of pairs returns."""

from collections.abc import Hashable

import pandas as pd

from ...inputs import plural
from ...mac import MacTable
from ...results import Result, describe_study, result
from ..marginal import MarginalScreen

SHOWN_ROWS = 10


@result
class PairScreen(Result):
    """The best pairs of features, best first.

    Attributes
    ----------
    table
        One row for each pair that was tested individually: the 100 most promising, and more
        while they keep being selected. Past 300 rows it may end sooner, after 10 pairs at the
        least, where no later one can be selected. Its columns:

        - ``feature_a``, ``feature_b`` and their MAC₂, ``statistic``.
        - ``gain``: the statistic less the larger of the two features' MAC₁.
        - ``stage``: "M21" if neither feature was selected alone, and "M22" if one was. If both
          were, it is "M1": such a pair is not tested, has p = 1, and is listed if there is room.
        - ``pvalue``, for either feature adding nothing to the other; ``qvalue``
          (Benjamini–Hochberg, over all ``n_tested`` pairs); and ``selected``.
        - ``n_rows``: the rows on which both features were observed.
    marginal
        The screen of single features that came first.
    best
        The balls and cell counts of the table's first pair; None if it has rows of one group only.
    rule
        How pairs were selected, in words.
    group_sizes
        Each group's number of rows.
    n_pairs, n_tested
        The pairs that were scored, and those of them in M21 or M22.
    """

    table: pd.DataFrame
    marginal: MarginalScreen
    best: MacTable | None
    rule: str
    group_sizes: dict[str, int]
    n_pairs: int
    n_tested: int

    @property
    def selected(self) -> list[tuple[Hashable, Hashable]]:
        """The names of the selected pairs' features, best pair first."""
        chosen = self.table[self.table["selected"]]
        return list(zip(chosen["feature_a"].tolist(), chosen["feature_b"].tolist(), strict=True))

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def summary(self) -> str:
        shown = self.table.head(SHOWN_ROWS).drop(columns=["selected", "n_rows"])
        shown = shown.rename(columns={"statistic": "MAC₂"})
        return "\n".join(
            [
                f"Pair screen: {describe_study(self.group_sizes, len(self.marginal.table))}",
                f"{plural(len(self.marginal.selected), 'feature')} selected alone "
                f"{self.marginal.rule}",
                f"{len(self.selected):,} of {plural(self.n_tested, 'pair')} selected {self.rule}. "
                "The best:",
                shown.to_string(index=False, float_format="{:.3g}".format),
                "A small p-value says that each feature adds to the other. It is approximate.",
            ]
        )
