"""Which kinds of difference can be named, once the four tests are weighed together."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..calibration.matching import count_pairs
from ..execution import TileResult, map_tiles
from ..inputs import Floats, plural
from .cuts import LEAST_PAIRS, LEAST_SIZES
from .dependence import dependence
from .differences import Effect, Finding
from .margins import location, scale, shape
from .part import Part
from .scores import feature_tiles

KINDS = ("location", "scale", "dependence", "shape")
# A feature is heavily tied when one value fills this share of its rows.
HEAVY_TIES = 0.15
# Below this p-value a difference in shape could be what moved the test of scale.
SUSPECT = 0.1
# With heavy ties, a difference of these kinds brings about one of the kind that they stand under.
CAUSES = {
    "scale": ["location"],
    "shape": ["location", "scale"],
    "dependence": ["location", "scale", "shape"],
}
DIRECTIONS = {
    "location": ["mostly higher in"],
    "scale": ["mostly larger in"],
    "shape": ["more skewed to the right in", "heavier-tailed in"],
    "dependence": [],
}
ONE_SIDED = 0.8


@dataclass(frozen=True, eq=False)
class Assessment:
    """One kind in two groups. With a ``reason`` it is undetermined, and has no p-value."""

    groups: tuple[str, ...]
    scores: Floats = field(repr=False)
    pvalue: float = np.nan
    effect: Effect = Effect(np.nan, np.nan, np.nan)  # noqa: RUF009
    direction: str = ""
    reason: str = ""


def assess_kinds(part: Part, level: float, n_flips: int, seed: int) -> dict[str, Assessment]:
    """Test each kind in two groups. A kind counts as differing at a p-value up to ``level``."""
    rng = np.random.default_rng([seed, len(KINDS)])
    n_values, is_tied = _ties(part)
    findings, reasons = _findings(part, n_values, level, n_flips, rng)
    low = [kind for kind, found in findings.items() if found and found.pvalue <= level]
    for kind, causes in CAUSES.items():
        cause = next((other for other in causes if other in low), None)
        found = findings[kind]
        if found and kind in low and cause and is_tied[np.abs(_scores(kind, found)).argmax()]:
            reasons[kind] = f"with values this heavily tied, it cannot be told from {cause}"
    groups = tuple(map(str, part.design.groups))
    assessments = {}
    for kind, found in findings.items():
        if found is None or kind in reasons:
            reason = reasons.get(kind) or _shortage(kind, part)
            assessments[kind] = Assessment(groups, np.full(part.n_features, np.nan), reason=reason)
        else:
            direction = _direction(kind, found.scores, groups)
            scores = _scores(kind, found)
            assessments[kind] = Assessment(groups, scores, found.pvalue, found.effect, direction)
    return assessments


def _findings(
    part: Part, n_values: NDArray[np.intp], level: float, n_flips: int, rng: np.random.Generator
) -> tuple[dict[str, Finding | None], dict[str, str]]:
    """Each kind's test, and the reason to distrust that of scale if there is one."""
    # The mean of a feature with two values fixes its spread and its shape.
    usable = n_values > 2
    means = location(part, n_flips, rng)
    spreads, plain_pvalue = scale(part, usable, n_flips, rng) or (None, np.nan)
    correlations = dependence(part, int(np.sum(n_values > 1)), n_flips, rng)
    shapes = shape(part, usable, n_flips, rng)
    reasons = {}
    could_be_shape = shapes is None or shapes.pvalue <= SUSPECT
    if spreads and spreads.pvalue <= level and could_be_shape and plain_pvalue > 2 * level:
        reasons["scale"] = "it cannot be told from a difference in shape"
    return dict(zip(KINDS, [means, spreads, correlations, shapes], strict=True)), reasons


def _shortage(kind: str, part: Part) -> str:
    """Why a kind could not be tested."""
    needed, n_pairs = LEAST_PAIRS * LEAST_SIZES[kind], count_pairs(part.design)
    if n_pairs >= needed:
        if kind == "dependence":
            return "it takes two features that vary"
        return "no feature takes more than two values"
    unit = "row" if part.design.clusters is None else "cluster"
    if part.design.strata is None:
        return f"it takes {plural(needed, unit)} a group"
    return f"it takes {plural(needed, unit)} a group with a match in the other, and {n_pairs} have"


def _ties(part: Part) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each feature's number of distinct values, and whether it is heavily tied."""
    tiles = feature_tiles(part.n_features, part.n_rows)
    found = list(map_tiles(_tie_tile, part.unadjusted(), tiles, label="Counting ties"))
    n_values, is_tied = (np.concatenate([t[name] for t in found]) for name in ("n_values", "tied"))
    return n_values, is_tied


def _tie_tile(part: Part, columns: slice) -> TileResult:
    ordered = np.sort(part.block(columns), axis=1)
    reach = max(2, int(HEAVY_TIES * part.n_rows))
    return {
        "n_values": 1 + np.count_nonzero(ordered[:, 1:] != ordered[:, :-1], axis=1),
        "tied": (ordered[:, reach:] == ordered[:, :-reach]).any(axis=1),
    }


def _scores(kind: str, found: Finding) -> Floats:
    """One score a feature, whose size is its part in the difference."""
    if kind == "dependence":
        return np.maximum(found.scores[0], 0.0)
    return np.hypot(*found.scores) if kind == "shape" else found.scores[0]


def _direction(kind: str, scores: Floats, groups: tuple[str, ...]) -> str:
    """Words for each summary that holds a fair part of the evidence and leans one way."""
    phrases = []
    for phrase, own in zip(DIRECTIONS[kind], scores, strict=False):
        evidence = own @ own
        if evidence > np.sum(scores**2) / 4:
            upward = np.square(own[own > 0]).sum() / evidence
            if max(upward, 1 - upward) >= ONE_SIDED:
                phrases.append(f"{phrase} {groups[int(upward > 0.5)]}")
    return " and ".join(phrases)
