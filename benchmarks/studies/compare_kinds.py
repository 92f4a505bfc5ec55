"""How often `compare` names the one kind of difference that was put in, and how often another."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

import discrepant as dc
from benchmarks.pages import publish

from .compare_scenarios import BASES, TRUE_KINDS, Samples, one_difference, planted, stacked

PAGE = "methods/compare.md"
TRUE_EFFECTS = {"shift": 0.5, "scale": 1.3}
# Rows a group, features and runs.
SIMULATED = [(60, 100, 200), (60, 500, 100), (100, 200, 100)]
PLANTED = {"speech": (60, 300, 100), "prostate": (50, 300, 100), "tumours": (44, 300, 100)}
INTERVALS = [("normal", 2), ("normal", 100), ("one-factor", 100), ("log-normal", 100), ("t₃", 100)]


@cache
def components(
    make: Callable[..., Samples], name: str, change: str, n: int, p: int, runs: int
) -> pd.DataFrame:
    """The components of many runs, with a row for each run and a column for each field and kind."""
    rng = np.random.default_rng(runs)
    samples = (make(rng, name, change, n, p) for _ in range(runs))
    found = [dc.compare(*stacked(*pair), n_resamples=199, rng=rng) for pair in samples]
    return pd.concat([result.components for result in found], keys=range(runs)).unstack()


def record(name: str, make: Callable[..., Samples], n: int, p: int, runs: int) -> dict[str, str]:
    """For each change, the percentage of runs that name its kind and that name any other."""
    row = {"Data": name, "Rows a group × features": f"{n} × {p}"}
    for change, kind in TRUE_KINDS.items():
        named = components(make, name, change, n, p, runs)["differs"]
        others = named.drop(columns=kind).any(axis=1)
        row[change] = f"{100 * named[kind].mean():.0f} / {100 * others.mean():.0f}"
    return row


def coverage(name: str, make: Callable[..., Samples], n: int, p: int, runs: int) -> dict[str, str]:
    """For each kind, the percentage of intervals that cover its effect, and their median limits."""
    row = {"Data": name, "Rows a group × features": f"{n} × {p}"}
    for change in "shift", "scale", "AR(0.6)", "gamma(2)":
        kind = TRUE_KINDS[change]
        found = components(make, name, change, n, p, runs).xs(kind, axis=1, level="kind")
        effect, low, high = (found[field].dropna() for field in ("effect", "low", "high"))
        truth = TRUE_EFFECTS.get(change, np.sqrt(np.mean(effect**2)))
        covered = f"{100 * ((low <= truth) & (truth <= high)).mean():.0f}"
        limits = f"{covered} ({low.median():.2f} to {high.median():.2f})"
        row[kind.capitalize()] = limits if len(low) else ""
    return row


def publish_simulated() -> None:
    records = [record(base, one_difference, *size) for size in SIMULATED for base in BASES]
    publish(PAGE, "kinds", pd.DataFrame(records))


def publish_planted_and_intervals() -> None:
    real = pd.DataFrame(record(name, planted, *size) for name, size in PLANTED.items())
    publish(PAGE, "planted", real.rename(columns={"AR(0.6)": "independence"}))
    records = [coverage(base, one_difference, 60, p, 100) for base, p in INTERVALS]
    records += [coverage(name, planted, *size) for name, size in PLANTED.items()]
    publish(PAGE, "intervals", pd.DataFrame(records))


if __name__ == "__main__":
    with dc.options(workers=1, progress=False):
        publish_simulated()
        publish_planted_and_intervals()
