"""How often `compare` names the one kind of difference that was put in, and how often another."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import discrepant as dc
from benchmarks.pages import publish

from .compare_scenarios import BASES, TRUE_KINDS, Rng, Samples, one_difference, planted, stacked

PAGE = "methods/compare.md"
TRUE_EFFECTS = {"shift": 0.5, "scale": 1.3}
# Rows a group, features and runs.
SIMULATED = [(60, 100, 200), (60, 500, 100), (100, 200, 100)]
PLANTED = {"speech": (60, 300, 100), "prostate": (50, 300, 100), "tumours": (44, 300, 100)}


def components(draw: Callable[[Rng], Samples], runs: int) -> pd.DataFrame:
    """The components of many runs, with a row for each run and a column for each field and kind."""
    rng = np.random.default_rng(runs)
    found = [dc.compare(*stacked(*draw(rng)), n_resamples=199, rng=rng) for _ in range(runs)]
    return pd.concat([result.components for result in found], keys=range(runs)).unstack()


def record(name: str, make: Callable[..., Samples], n: int, p: int, runs: int) -> dict[str, str]:
    """For each change, the percentage of runs that name its kind and that name any other."""
    row, covered = {"Data": name, "Rows a group × features": f"{n} × {p}"}, []
    for change, kind in TRUE_KINDS.items():
        found = components(partial(_drawn, make, name, change, n, p), runs)
        named = found["differs"]
        others = named.drop(columns=kind).any(axis=1)
        row[change] = f"{100 * named[kind].mean():.0f} / {100 * others.mean():.0f}"
        if (truth := TRUE_EFFECTS.get(change)) is not None:
            low, high = found["low"][kind].dropna(), found["high"][kind].dropna()
            covered.append(f"{100 * ((low <= truth) & (truth <= high)).mean():.0f}")
    return row | {"Intervals": ", ".join(covered)}


def _drawn(
    make: Callable[..., Samples], name: str, change: str, n: int, p: int, rng: Rng
) -> Samples:
    return make(rng, name, change, n, p)


if __name__ == "__main__":
    with dc.options(workers=1, progress=False):
        simulated = [record(base, one_difference, *size) for size in SIMULATED for base in BASES]
        publish(PAGE, "kinds", pd.DataFrame(simulated))
        real = pd.DataFrame(record(name, planted, *size) for name, size in PLANTED.items())
        publish(PAGE, "planted", real.rename(columns={"AR(0.6)": "columns shuffled"}))
