"""The result of `compare`, and the sentences in which it is told."""

import math
import textwrap
from dataclasses import field
from typing import Any

import pandas as pd

from ..inputs import Floats, InputError, check_choice, check_count
from ..results import FOR_PLOTS, Result, describe_study, result
from .components import leading

WIDTH = 88
SUBJECTS = {
    "location": "the means",
    "scale": "the spreads",
    "dependence": "the correlations",
    "shape": "the distributions' shapes",
}
EFFECTS = {
    "location": "The gap is {} standard deviations",
    "scale": "One standard deviation is {} times the other",
    "dependence": "A rank correlation changes by {}",
    "shape": "L-skewness and L-kurtosis change by {}",
}


@result
class Comparison(Result):
    """Whether groups differ, and in what.

    Attributes
    ----------
    pvalue
        The overall p-value, for the hypothesis that all groups have one distribution.
    statistic, null_values
        The combined evidence under the observed labels, and under permuted ones.
    calibration
        How the p-value was found, in words.
    components
        A row each for location, scale, dependence and shape; None after ``kinds=False``.

        - ``pvalue`` is for that kind alone, and NaN where it is undetermined.
        - ``differs`` is true where it is at most ``alpha / 2`` and the overall p-value is at
          most ``alpha``.
        - ``verdict`` is "differs", "not detected" or "undetermined"; ``reason`` explains the last.
        - ``effect``, ``low`` and ``high`` are the effect size and its 95% interval, and
          ``measure`` says what it is.
        - ``features`` names those that contribute most, and ``direction`` says which way they lean.
        - ``group_a`` and ``group_b`` are the groups described: of more than two, the pair with
          the smallest p-value for that kind.
    contributions
        Each feature's score for each kind, roughly on the scale of a z-score. For location and
        scale it is positive where ``group_b`` has more. They rank features, and are not tests.
    pairwise
        With more than two groups: each pair's overall p-value, its Holm adjustment, and the kinds
        in which the pair differs.
    """

    pvalue: float
    statistic: float
    calibration: str
    alpha: float
    group_sizes: dict[str, int]
    n_features: int
    components: pd.DataFrame | None = None
    contributions: pd.DataFrame | None = None
    pairwise: pd.DataFrame | None = None
    null_values: Floats | None = field(default=None, metadata=FOR_PLOTS)

    def top_features(self, kind: str, count: int = 10) -> pd.Series:
        """The scores of the features that contribute most to one kind, largest first."""
        check_choice("kind", kind, SUBJECTS)
        if self.contributions is None:
            raise InputError("This result has no kinds. Compare again without `kinds=False`.")
        return leading(self.contributions[kind], check_count("count", count))

    def to_frame(self) -> pd.DataFrame:
        if self.components is None:
            return self._as_row("pvalue", "calibration")
        return self.components.copy()

    def summary(self) -> str:
        paragraphs = [f"Comparison of {describe_study(self.group_sizes, self.n_features)}"]
        paragraphs.append(self._overall())
        if self.components is not None and self.pvalue <= self.alpha:
            paragraphs += self._kinds(self.components)
        lines = [textwrap.fill(text, WIDTH, subsequent_indent="  ") for text in paragraphs]
        if self.pairwise is not None:
            lines.append(self.pairwise.to_string(index=False, float_format="{:.3g}".format))
        return "\n".join(lines)

    def _overall(self) -> str:
        evidence = f"p = {self.pvalue:.3g}; {self.calibration}"
        if self.pvalue <= self.alpha:
            return f"The groups differ ({evidence})."
        return f"No difference was detected ({evidence}). That does not show the groups are alike."

    def _kinds(self, components: pd.DataFrame) -> list[str]:
        rows = {v: list(part.itertuples()) for v, part in components.groupby("verdict")}
        sentences = [self._finding(row) for row in rows.get("differs", [])]
        if not sentences:
            sentences.append("No one kind of difference is clear enough to name.")
        if quiet := [f"{row.Index} (p = {row.pvalue:.2g})" for row in rows.get("not detected", [])]:
            sentences.append(f"Not detected: {', '.join(quiet)}.")
        for row in rows.get("undetermined", []):
            pair = "" if self.pairwise is None else f" for {row.group_a} and {row.group_b}"
            sentences.append(f"{row.Index.capitalize()} is undetermined{pair}: {row.reason}.")
        if "differs" in rows:
            sizes = "root mean squares over all features, " if self.n_features > 1 else ""
            sentences.append(f"Sizes are {sizes}shown with 95% intervals.")
        return sentences

    def _finding(self, row: Any) -> str:
        kind = row.Index
        between = (
            "" if self.pairwise is None else f", most clearly for {row.group_a} and {row.group_b}"
        )
        text = f"{kind.capitalize()}: {SUBJECTS[kind]} differ (p = {row.pvalue:.2g}){between}. "
        if row.direction:
            text += f"They are {'mostly ' if self.n_features > 1 else ''}{row.direction}. "
        if kind == "location" and row.effect == math.inf:
            text += "The gap is unbounded, since a feature is constant within each group."
        else:
            text += EFFECTS[kind].format(_figure(row.effect))
            text += f" ({_figure(row.low)} to {_figure(row.high)})."
        return text if self.n_features == 1 else f"{text} Leading features: {row.features}."


def _figure(value: float) -> str:
    return f"{value:.2f}" if value < 100 else f"{value:,.0f}" if value < math.inf else "infinity"
