"""How often each calibration of the energy test rejects when the labels are shuffled."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

import discrepant as dc
from benchmarks import real_data
from benchmarks.pages import publish

RUNS = 5000
LEVELS = 0.05, 0.01, 0.001


def data_sets(rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    speech = dc.datasets.load_parkinson_speech()
    voices = speech.drop(columns=["class", "gender"])
    yield "Speech, scaled", (voices / voices.std()).to_numpy(), speech["class"].to_numpy()
    genes, labels = real_data.prostate()
    yield "Prostate", genes.to_numpy(), labels
    shape, labels = (80, 200), np.arange(80) < 30
    yield "Poisson(1)", rng.poisson(1, shape), labels
    yield "80% zeros", rng.gamma(2, size=shape) * (rng.random(shape) < 0.2), labels
    yield "Genotypes", rng.binomial(2, 0.2, shape), labels


def rows(rng: np.random.Generator) -> Iterator[dict[str, str]]:
    for name, data, labels in data_sets(rng):
        distances = squareform(pdist(data))
        options = {"precomputed": "distance", "n_resamples": 999, "rng": rng}
        row = {"Data": name}
        for method in "permutation", "moments", "asymptotic":
            shuffles = (rng.permutation(labels) for _ in range(RUNS))
            tests = (
                dc.energy_test(distances, groups=g, method=method, **options) for g in shuffles
            )
            pvalues = np.array([test.pvalue for test in tests])
            row[f"`{method}`"] = ", ".join(f"{100 * np.mean(pvalues <= a):.2f}" for a in LEVELS)
        yield row


if __name__ == "__main__":
    publish("methods/kernel-tests.md", "levels", pd.DataFrame(rows(np.random.default_rng(0))))
