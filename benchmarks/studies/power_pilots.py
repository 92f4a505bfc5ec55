"""Sample sizes from pilots, against subsamples of real data and against known populations."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

import discrepant as dc
from benchmarks import real_data
from benchmarks.pages import publish
from discrepant.planning import PilotSampleSize

PILOTS = 200
SUBSAMPLES = 1000
PERMUTATIONS = 199
TARGET = 0.8
SIMULATED_PILOTS = 1000
# The features, their structure, the shift of each, and the pilot's rows in a group.
POPULATIONS = {
    "200 independent normal features": (200, {}, 0.15, 25),
    "40 exponential features, `correlation=0.3`": (
        40,
        {"correlation": 0.3, "law": "expon"},
        0.45,
        27,
    ),
}


def data_sets() -> Iterator[tuple[str, np.ndarray, np.ndarray, int]]:
    """Each data set's name, values, which rows are of the first group, and the pilot's size."""
    speech = dc.datasets.load_parkinson_speech()
    values = speech.drop(columns=["class", "gender"])
    scaled = ((values - values.mean()) / values.std()).to_numpy()
    yield "Speech, scaled", scaled, (speech["class"] == speech["class"].iloc[0]).to_numpy(), 20
    genes, labels = real_data.prostate()
    yield "Prostate", genes.to_numpy(), labels == "cancer", 20
    genes, labels = real_data.childhood_tumours()
    kept = np.isin(labels, ["EWS", "RMS"])
    yield "Tumours, EWS and RMS", genes.to_numpy()[kept], labels[kept] == "EWS", 10


def subsample(groups: list[np.ndarray], n: int, rng: np.random.Generator) -> list[np.ndarray]:
    """n different rows of each group."""
    return [rng.choice(group, n, replace=False) for group in groups]


def seen_power(groups: list[np.ndarray], n: int, rng: np.random.Generator) -> float:
    """How often the test rejects on n rows of each group."""
    draws = (subsample(groups, n, rng) for _ in range(SUBSAMPLES))
    tests = (dc.mmd_test(*draw, n_resamples=PERMUTATIONS, rng=rng) for draw in draws)
    return float(np.mean([test.pvalue <= 0.05 for test in tests]))


def pilot(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> PilotSampleSize:
    """The sizes that one pilot suggests."""
    return dc.sample_size_from_pilot(x, y, TARGET, n_resamples=PERMUTATIONS, rng=rng)


def study(name: str, values: np.ndarray, is_first: np.ndarray, size: int) -> dict:
    """Compare what pilots say with the size at which subsamples reach the target power."""
    rng = np.random.default_rng(list(name.encode()))
    # A rotation keeps every distance, and leaves no more columns than rows.
    values = np.linalg.qr(values.T, mode="r").T
    groups = [values[is_first], values[~is_first]]
    sizes = np.unique(np.geomspace(4, min(map(len, groups)), 12).round().astype(int))
    powers = np.maximum.accumulate([seen_power(groups, n, rng) for n in sizes])
    needed = math.ceil(np.interp(TARGET, powers, sizes))

    real = [pilot(*subsample(groups, size, rng), rng) for _ in range(PILOTS)]
    shuffled = [
        pilot(*np.split(*subsample([values], 2 * size, rng), 2), rng) for _ in range(PILOTS)
    ]
    typical = np.median([p.n for p in real])
    return {
        "Data": name,
        "Pilot": f"{size} + {size}",
        "n needed": needed,
        "Median n from pilots": f"{typical:.0f}",
        "Power seen there": f"{np.interp(typical, sizes, powers):.2f}",
        "Interval holds n needed": f"{np.mean([p.n_low <= needed <= p.n_high for p in real]):.1%}",
        "Bounded": f"{np.mean([p.n_high < math.inf for p in real]):.1%}",
        "Bounded, labels shuffled": f"{np.mean([p.n_high < math.inf for p in shuffled]):.1%}",
    }


def coverage(name: str, n_features: int, shared: dict, shift: float, size: int) -> dict:
    """How often the intervals of fresh pilots hold the size that `sample_size` gives."""
    rng = np.random.default_rng(list(name.encode()))
    x, y = (dc.Population(mean, n_features=n_features, **shared) for mean in (0, shift))
    needed = dc.sample_size(x, y, TARGET, n_resamples=PERMUTATIONS).n
    draws = ((x.sample(size, rng), y.sample(size, rng)) for _ in range(SIMULATED_PILOTS))
    pilots = [pilot(*draw, rng) for draw in draws]
    return {
        "Populations": name,
        "Shift": shift,
        "Pilot": f"{size} + {size}",
        "n needed": needed,
        "Interval holds it": f"{np.mean([p.n_low <= needed <= p.n_high for p in pilots]):.1%}",
        "Upper end too low": f"{np.mean([p.n_high < needed for p in pilots]):.1%}",
    }


if __name__ == "__main__":
    publish("methods/power.md", "pilots", pd.DataFrame([study(*data) for data in data_sets()]))
    rows = [coverage(name, *setting) for name, setting in POPULATIONS.items()]
    publish("methods/power.md", "simulated-pilots", pd.DataFrame(rows))
