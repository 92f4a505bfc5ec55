"""The tables of a comparison: a row for each kind, and a score for each feature."""

from typing import Any

import numpy as np
import pandas as pd

from .kinds import KINDS, Assessment

MEASURES = {
    "location": "root mean square difference in means, in standard deviations",
    "scale": "typical ratio of the larger standard deviation to the smaller",
    "dependence": "root mean square difference in rank correlation",
    "shape": "root mean square difference in L-skewness and L-kurtosis",
}
MOST_NAMED = 5
# Beside the leading feature, another is named only with this share of its score.
NOTABLE_SHARE = 0.5
CLEAR_OF_CHANCE = 1.25


def tabulate(
    by_pair: list[dict[str, Assessment]], level: float, features: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each kind in the pair of groups that speaks for it, and the features' scores there."""
    chosen = {kind: _speaking_pair([pair[kind] for pair in by_pair], level) for kind in KINDS}
    scores = pd.DataFrame(
        {k: found.scores for k, found in chosen.items()}, features.rename("feature")
    )
    records = [_record(k, found, level, len(by_pair), scores[k]) for k, found in chosen.items()]
    return pd.DataFrame(records, pd.Index(KINDS, name="kind")), scores


def _speaking_pair(found: list[Assessment], level: float) -> Assessment:
    """The pair with the least p-value; but if none differs, any that is undetermined."""
    clearest = min(found, key=lambda one: np.nan_to_num(one.pvalue, nan=np.inf))
    if clearest.pvalue <= level:
        return clearest
    return next((one for one in found if one.reason), clearest)


def _record(
    kind: str, found: Assessment, level: float, n_pairs: int, scores: pd.Series
) -> dict[str, Any]:
    differs = found.pvalue <= level
    otherwise = "undetermined" if found.reason else "not detected"
    return {
        "pvalue": float(np.minimum(found.pvalue * n_pairs, 1.0)),
        "differs": differs,
        "verdict": "differs" if differs else otherwise,
        "effect": found.effect.estimate,
        "low": found.effect.low,
        "high": found.effect.high,
        "measure": MEASURES[kind],
        "direction": found.direction if differs else "",
        "features": _named_features(scores),
        "group_a": found.groups[0],
        "group_b": found.groups[1],
        "reason": found.reason,
    }


def leading(scores: pd.Series, count: int) -> pd.Series:
    """The scores that are largest in size, without those that are 0 or missing."""
    scores = scores[scores.abs() > 0]
    return scores.iloc[(-scores.abs()).to_numpy().argsort(kind="stable")[:count]]


def _named_features(scores: pd.Series) -> str:
    """The leading features. If some stand clear of what chance gives among so many, only those."""
    sizes = leading(scores, MOST_NAMED).abs()
    chance = np.sqrt(2 * np.log(2 * len(scores)))
    least = max(
        NOTABLE_SHARE * sizes.max(), chance if sizes.max() > CLEAR_OF_CHANCE * chance else 0.0
    )
    return ", ".join(map(str, sizes.index[sizes >= least]))
