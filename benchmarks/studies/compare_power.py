"""The power of `compare` beside the energy test, Gaussian MMD and hyppo."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import discrepant as dc
from benchmarks.pages import publish

from .compare_scenarios import (
    Rng,
    Samples,
    autoregressive,
    gamma2,
    normal,
    real,
    stacked,
    t5,
    with_factor,
)

PAGE = "methods/compare.md"
RUNS = 250
HYPPO_RUNS = 40
RIVAL_RESAMPLES = 199

Draw = Callable[[Rng, int], Samples]
Test = Callable[[np.ndarray, np.ndarray, Rng], float]


def against_normal(p: int, change: Callable[[np.ndarray, Rng], np.ndarray]) -> Draw:
    """Standard normal rows against changed ones."""
    return lambda rng, n: (normal(rng, n, p), change(normal(rng, n, p), rng))


def signs(p: int) -> np.ndarray:
    return (-1.0) ** np.arange(p)


def first(count: int, p: int) -> np.ndarray:
    return np.arange(p) < count


def _subgroup(y: np.ndarray, rng: Rng) -> np.ndarray:
    return y + 1.5 * first(20, y.shape[1]) * (rng.random((len(y), 1)) < 0.15)


def _two_modes(y: np.ndarray, rng: Rng) -> np.ndarray:
    y[:, :5] = 0.9 * rng.choice([-1, 1], (len(y), 5)) + np.sqrt(0.19) * y[:, :5]
    return y


def _xor(y: np.ndarray, rng: Rng) -> np.ndarray:
    y[:, 1] = np.abs(y[:, 1]) * np.sign(y[:, 0])
    return y


def _ring(y: np.ndarray, rng: Rng) -> np.ndarray:
    return 1.35 * y / np.linalg.norm(y, axis=1, keepdims=True) + 0.3 * normal(rng, *y.shape)


def _radial(y: np.ndarray, rng: Rng) -> np.ndarray:
    return y * np.sqrt(8 / rng.chisquare(10, (len(y), 1)))


def _counts(rng: Rng, n: int) -> Samples:
    return rng.poisson(2, (n, 100)), rng.negative_binomial(10, 10 / 12, (n, 100))


def _rare(rng: Rng, n: int) -> Samples:
    return rng.random((n, 200)) < 0.05, rng.random((n, 200)) < 0.05 + 0.08 * first(20, 200)


def _cauchy(rng: Rng, n: int) -> Samples:
    return rng.standard_cauchy((n, 100)), rng.standard_cauchy((n, 100)) + 0.4 * signs(100)


def _along_factor(rng: Rng, n: int) -> Samples:
    x, y = (with_factor(rng, normal(rng, n, 200)) for _ in range(2))
    return x, y + 0.35


def _across_factor(rng: Rng, n: int) -> Samples:
    x, y = (with_factor(rng, normal(rng, n, 200)) for _ in range(2))
    return x, y + 0.12 * signs(200)


def _subsample(name: str, groups: tuple[str, str], p: int, rng: Rng, n: int) -> Samples:
    values, labels = real(name)
    values = values[:, rng.permutation(values.shape[1])[:p]]
    x, y = (values[rng.permutation(np.flatnonzero(labels == g))[:n]] for g in groups)
    # The rivals would otherwise see only the speech features with the largest units.
    spread = np.vstack([x, y]).std(axis=0) if name == "speech" else 1.0
    return x / np.where(spread > 0, spread, 1), y / np.where(spread > 0, spread, 1)


DESIGNED: dict[str, tuple[int, Draw]] = {
    "AR(0.7) against independence, p = 800": (
        20,
        against_normal(800, lambda y, _: autoregressive(y, 0.7)),
    ),
    "AR(0.5) against independence, p = 800": (
        40,
        against_normal(800, lambda y, _: autoregressive(y, 0.5)),
    ),
    "Poisson(1) against N(1, 1), p = 50": (
        15,
        against_normal(50, lambda y, rng: rng.poisson(1, y.shape) - 1),
    ),
    "Every scale times 1.03, p = 500": (38, against_normal(500, lambda y, _: 1.03 * y)),
    "Standardised t₅ against normal, p = 100": (
        30,
        against_normal(100, lambda y, rng: t5(rng, *y.shape)),
    ),
    "3 of 1,000 means shifted by 0.9": (
        60,
        against_normal(1000, lambda y, _: y + 0.9 * first(3, 1000)),
    ),
    "All 200 means shifted by 0.1": (56, against_normal(200, lambda y, _: y + 0.1)),
    "All 200 means shifted by ±0.1": (56, against_normal(200, lambda y, _: y + 0.1 * signs(200))),
}
OTHERS: dict[str, tuple[int, Draw]] = {
    "One normal feature shifted by 0.6": (40, against_normal(1, lambda y, _: y + 0.6)),
    "A ring against a normal cloud, p = 2": (60, against_normal(2, _ring)),
    "Two of 10 features always share their sign": (60, against_normal(10, _xor)),
    "Two of 100 features always share their sign": (60, against_normal(100, _xor)),
    "5 of 100 features have two modes": (60, against_normal(100, _two_modes)),
    "15% of rows shifted by 1.5 in 20 of 200 features": (60, against_normal(200, _subgroup)),
    "Scales times 1.1 and 1/1.1 in turn, p = 200": (
        50,
        against_normal(200, lambda y, _: y * 1.1 ** signs(200)),
    ),
    "Skewed left and right in turn, p = 100": (
        20,
        against_normal(100, lambda y, rng: gamma2(rng, *y.shape) * signs(100)),
    ),
    "Multivariate t₁₀ of equal covariance, p = 100": (40, against_normal(100, _radial)),
    "Overdispersed against Poisson counts, p = 100": (30, _counts),
    "20 of 200 rare binary features more common": (60, _rare),
    "Cauchy features shifted by ±0.4, p = 100": (40, _cauchy),
    "A shift along a common factor, p = 200": (40, _along_factor),
    "A shift across a common factor, p = 200": (40, _across_factor),
    "Speech, all features, standardised": (
        12,
        partial(_subsample, "speech", ("PD", "control"), 750),
    ),
    "Prostate, 1,000 random genes": (
        20,
        partial(_subsample, "prostate", ("cancer", "healthy"), 1000),
    ),
    "Tumours (EWS, RMS), 50 random genes": (8, partial(_subsample, "tumours", ("EWS", "RMS"), 50)),
}
BEYOND_MEANS = list(DESIGNED)[:5]

TESTS: dict[str, Test] = {
    "compare": lambda x, y, rng: dc.compare(*stacked(x, y), kinds=False, rng=rng).pvalue,
    "Energy": lambda x, y, rng: dc.energy_test(x, y, n_resamples=RIVAL_RESAMPLES, rng=rng).pvalue,
    "Gaussian MMD": lambda x, y, rng: (
        dc.mmd_test(x, y, n_resamples=RIVAL_RESAMPLES, rng=rng).pvalue
    ),
}


def powers(draw: Draw, n: int, tests: dict[str, Test], runs: int = RUNS) -> dict[str, float]:
    """Each test's share of rejections at 0.05, on the same samples."""
    rng = np.random.default_rng(n)
    samples = (draw(rng, n) for _ in range(runs))
    pvalues = np.array([[test(x, y, rng) for test in tests.values()] for x, y in samples])
    return dict(zip(tests, (pvalues <= 0.05).mean(axis=0).round(2).tolist(), strict=True))


def table(alternatives: dict[str, tuple[int, Draw]]) -> pd.DataFrame:
    return pd.DataFrame(
        {"Alternative": name, "Rows a group": n} | powers(draw, n, TESTS)
        for name, (n, draw) in alternatives.items()
    )


def doubled() -> pd.DataFrame:
    """The rivals with twice the rows."""
    from hyppo.ksample import MMD, Energy

    ours = {name: test for name, test in TESTS.items() if name != "compare"}
    theirs: dict[str, Test] = {
        "hyppo Energy": lambda x, y, _: Energy().test(x, y.astype(float), auto=True).pvalue,
        "hyppo MMD": lambda x, y, _: MMD().test(x, y.astype(float), auto=True).pvalue,
    }
    records = []
    for name in BEYOND_MEANS:
        n, draw = DESIGNED[name]
        found = powers(draw, 2 * n, ours) | powers(draw, 2 * n, theirs, HYPPO_RUNS)
        records.append({"Alternative": name, "Rows a group": 2 * n} | found)
    return pd.DataFrame(records)


if __name__ == "__main__":
    warnings.simplefilter("ignore", dc.DiscrepantWarning)
    with dc.options(workers=1, progress=False):
        publish(PAGE, "designed", table(DESIGNED))
        publish(PAGE, "doubled", doubled())
        publish(PAGE, "others", table(OTHERS))
