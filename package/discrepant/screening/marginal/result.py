"""What a marginal screen returns."""

from collections.abc import Hashable

import pandas as pd

from ...results import Result, describe_study, result

SHOWN_ROWS = 10
SHOWN_COLUMNS = ["statistic", "pvalue", "qvalue", "auc", "low", "high", "share_group", "share_rest"]


@result
class MarginalScreen(Result):
    """Every feature's test, best first.

    Attributes
    ----------
    table
        One row for each feature, with these columns:

        - ``statistic``: MAC₁, or the Kolmogorov–Smirnov statistic if that was asked for.
        - ``pvalue``, ``qvalue`` (Benjamini–Hochberg) and ``selected``.
        - ``group``: the group that the other columns set against the rest. With two groups it is
          the first; with more, the one with the largest statistic.
        - ``auc``: the chance that a row of that group exceeds one of the rest, ties counting half.
        - ``low``, ``high``: the least and greatest value in the interval behind the statistic.
        - ``share_group``, ``share_rest``: the shares of rows in that interval. Their gap is
          optimistic, since the interval was picked as the best.
        - ``n_group``, ``n_rest``: the rows on which the feature was observed.
    test, statistic_name, calibration, rule
        What was tested, how p-values were found and how features were selected, in words.
    group_sizes
        Each group's number of rows.
    n_tested
        The features that q-values allow for: all but those that cannot differ, such as constants.
    """

    table: pd.DataFrame
    test: str
    statistic_name: str
    calibration: str
    rule: str
    group_sizes: dict[str, int]
    n_tested: int

    @property
    def selected(self) -> list[Hashable]:
        """The names of the selected features, best first."""
        return self.table.index[self.table["selected"]].tolist()

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def summary(self) -> str:
        best = self.table.head(SHOWN_ROWS)
        two_groups = len(self.group_sizes) == 2
        shown = best[SHOWN_COLUMNS if two_groups else ["group", *SHOWN_COLUMNS]]
        group = f"'{next(iter(self.group_sizes))}'" if two_groups else "that group"
        return "\n".join(
            [
                f"Marginal screen: {describe_study(self.group_sizes, len(self.table))}",
                f"{self.test}; p-values from {self.calibration}",
                f"{self.table['selected'].sum():,} selected {self.rule}. The best:",
                shown.rename(columns={"statistic": self.statistic_name}).to_string(
                    float_format="{:.3g}".format, index_names=False, na_rep="-"
                ),
                f"The AUC is the chance that a row of {group} is above one of the rest. The shares",
                "are of rows from low to high: an interval picked as the best, so they flatter it.",
            ]
        )
