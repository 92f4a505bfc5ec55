"""How often `screen_sets` finds that sets differ, and that they differ more than random sets."""

import numpy as np
import pandas as pd

import discrepant as dc
from benchmarks.pages import publish

from .compare_scenarios import Rng, normal, real, stacked, with_factor

RUNS = 100
SIZE, N_SETS, ROWS = 20, 40, 30
SETS = {i: range(SIZE * i, SIZE * (i + 1)) for i in range(N_SETS)}
CORRELATED = np.arange(N_SETS) % 2 == 0
FIRST_TWO = np.arange(N_SETS) < 2


def modules(rng: Rng, shift: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two groups with features in sets, every other set correlated, and one group shifted."""
    blocks = [normal(rng, 2 * ROWS, SIZE) for _ in SETS]
    data = np.hstack(
        [with_factor(rng, b) if c else b for b, c in zip(blocks, CORRELATED, strict=True)]
    )
    return stacked(data[:ROWS], data[ROWS:] + shift)


def simulated(shift: float | np.ndarray) -> pd.DataFrame:
    rng = np.random.default_rng(7)
    screens = (
        dc.screen_sets(*modules(rng, shift), SETS, n_resamples=499, rng=rng) for _ in range(RUNS)
    )
    return pd.concat([screen.table for screen in screens])


def random_prostate_sets() -> pd.DataFrame:
    rng = np.random.default_rng(7)
    values, labels = real("prostate")
    sets = {i: rng.choice(values.shape[1], 50, replace=False) for i in range(5000)}
    return dc.screen_sets(values, labels, sets, rng=rng).table


def shares(data: str, sets: str, table: pd.DataFrame) -> dict[str, object]:
    return {
        "Data": data,
        "Sets": sets,
        "Differs, 0.05": (table["pvalue"] <= 0.05).mean(),
        "Competitive, 0.05": (table["competitive_pvalue"] <= 0.05).mean(),
        "Competitive, 0.01": (table["competitive_pvalue"] <= 0.01).mean(),
    }


if __name__ == "__main__":
    every = np.ones(N_SETS, dtype=bool)
    cases = {
        "Nothing differs": (0.0, every),
        "Every feature shifted by 0.5": (0.5, every),
        "Two sets shifted by 0.5; those two": (0.5 * FIRST_TWO.repeat(SIZE), FIRST_TWO),
    }
    records = []
    with dc.options(workers=1, progress=False):
        for name, (shift, counted) in cases.items():
            found = simulated(shift)
            for kind, chosen in ("Independent", ~CORRELATED), ("Correlated", CORRELATED):
                records.append(shares(name, kind, found[(chosen & counted)[found.index]]))
        records.append(shares("Prostate", "5,000 random, of 50", random_prostate_sets()))
    publish("methods/compare.md", "sets", pd.DataFrame(records))
