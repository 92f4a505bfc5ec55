"""How often a partner that adds nothing gets a small p-value, beside one informative feature."""

import numpy as np
import pandas as pd

import discrepant as dc
from benchmarks.pages import publish

RUNS, PARTNERS = 8, 2500
LEVELS = (1e-2, 1e-3, 1e-4, 1e-5)


def shift(size: float, n: int, m: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    groups = np.repeat([0, 1], [n, m])
    return rng.normal(size=n + m) + size * groups, groups


def stripes(frequency: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    feature = rng.normal(size=100)
    return feature, (np.sin(frequency * feature) > 0) ^ (rng.random(100) < 0.05)


# How the feature and groups arise, the partners' correlation with it, and what is recorded.
SCENARIOS = {
    "No signal": (lambda rng: shift(0, 50, 50, rng), 0.0, np.asarray),
    "Shift 0.7": (lambda rng: shift(0.7, 50, 50, rng), 0.0, np.asarray),
    "Shift 2": (lambda rng: shift(2, 50, 50, rng), 0.0, np.asarray),
    "Shift 2, correlation 0.9": (lambda rng: shift(2, 50, 50, rng), 0.9, np.asarray),
    "Shift 1, correlation 0.99": (lambda rng: shift(1, 50, 50, rng), 0.99, np.asarray),
    "Sharp stripes": (lambda rng: stripes(4, rng), 0.0, np.asarray),
    "Sharp stripes, correlation 0.99": (lambda rng: stripes(4, rng), 0.99, np.asarray),
    "Narrow stripes, correlation 0.99": (lambda rng: stripes(8, rng), 0.99, np.asarray),
    "Shift 1, 10 against 90 rows": (lambda rng: shift(1, 10, 90, rng), 0.5, np.asarray),
    "Shift 1, correlation 0.5, rounded": (lambda rng: shift(1, 50, 50, rng), 0.5, np.round),
    "Shift 1, correlation 0.9, 200 rows": (lambda rng: shift(1, 100, 100, rng), 0.9, np.asarray),
}


def smallest_pvalues(scenario: str, rng: np.random.Generator) -> np.ndarray:
    draw, correlation, record = SCENARIOS[scenario]
    feature, groups = draw(rng)
    feature = record(feature)[:, None]
    noise = rng.normal(size=(len(groups), PARTNERS))
    data = np.hstack([feature, record(correlation * feature + np.sqrt(1 - correlation**2) * noise)])
    # No feature passes this threshold alone, so every pair is tested.
    options = {"anchors": [0], "marginal": {"threshold": 1e6}, "quantile": 0.999}
    return dc.screen_pairwise(data, groups, **options, rng=rng).table["pvalue"].to_numpy()


def main() -> None:
    rng = np.random.default_rng(0)
    rows = [["Expected of exact p-values", *(f"{RUNS * PARTNERS * level:g}" for level in LEVELS)]]
    for scenario in SCENARIOS:
        pvalues = np.concatenate([smallest_pvalues(scenario, rng) for _ in range(RUNS)])
        rows.append([scenario, *(int((pvalues <= level).sum()) for level in LEVELS)])
    columns = ["Informative feature", *(f"p ≤ {level:.5f}".rstrip("0") for level in LEVELS)]
    publish("methods/pairs.md", "idle-partners", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    with dc.options(workers=1):
        main()
