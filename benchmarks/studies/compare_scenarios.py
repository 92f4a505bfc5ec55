"""Pairs of samples that differ in known ways, for the studies and tests of `compare`."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.signal import lfilter

from benchmarks import real_data
from discrepant.datasets import load_parkinson_speech

Rng = np.random.Generator
Samples = tuple[np.ndarray, np.ndarray]
Law = Callable[[Rng, int, int], np.ndarray]

TRUE_KINDS = {
    "shift": "location",
    "scale": "scale",
    "AR(0.6)": "dependence",
    "gamma(2)": "shape",
    "t₅": "shape",
}
BASES = "normal", "skewed", "one-factor"


def stacked(x: np.ndarray, y: np.ndarray) -> Samples:
    """One table and its labels."""
    return np.vstack([x, y]), np.repeat(["a", "b"], [len(x), len(y)])


def normal(rng: Rng, n: int, p: int) -> np.ndarray:
    return rng.standard_normal((n, p))


def gamma2(rng: Rng, n: int, p: int) -> np.ndarray:
    return (rng.standard_gamma(2, (n, p)) - 2) / np.sqrt(2)


def t5(rng: Rng, n: int, p: int) -> np.ndarray:
    return rng.standard_t(5, (n, p)) / np.sqrt(5 / 3)


def t3(rng: Rng, n: int, p: int) -> np.ndarray:
    return rng.standard_t(3, (n, p)) / np.sqrt(3)


def lognormal(rng: Rng, n: int, p: int) -> np.ndarray:
    return (rng.lognormal(size=(n, p)) - np.sqrt(np.e)) / np.sqrt(np.e * (np.e - 1))


MARGINS = {"skewed": gamma2, "log-normal": lognormal, "t₃": t3}


def autoregressive(noise: np.ndarray, rho: float) -> np.ndarray:
    """Independent standard columns made into a stationary series."""
    innovations = noise * np.sqrt(1 - rho**2)
    innovations[:, 0] = noise[:, 0]
    return lfilter([1], [1, -rho], innovations, axis=1)


def with_factor(rng: Rng, noise: np.ndarray, rho: float = 0.3) -> np.ndarray:
    return np.sqrt(1 - rho) * noise + np.sqrt(rho) * rng.standard_normal((len(noise), 1))


@cache
def _quantiles(law: Law) -> Samples:
    from scipy import stats

    frozen = {gamma2: stats.gamma(2), t5: stats.t(5), t3: stats.t(3), lognormal: stats.lognorm(1)}[
        law
    ]
    grid = np.linspace(-6, 6, 2001)
    return grid, (frozen.ppf(stats.norm.cdf(grid)) - frozen.mean()) / frozen.std()


def with_margins(values: np.ndarray, law: Law) -> np.ndarray:
    """Standard normal values moved to the same quantiles of a law. Their ranks stay as they are."""
    return np.interp(values, *_quantiles(law))


def one_difference(rng: Rng, base: str, change: str, n: int, p: int) -> Samples:
    """Two samples that differ in one kind alone. Shapes change from the base's own margins."""
    x, y = normal(rng, n, p), normal(rng, n, p)
    if change == "AR(0.6)":
        y = autoregressive(y, 0.6)
    if base == "one-factor":
        x, y = with_factor(rng, x), with_factor(rng, y)
    law = {"gamma(2)": gamma2, "t₅": t5}.get(change)
    if own := MARGINS.get(base):
        x = with_margins(x, own)
        law = None if law is own else law or own
    if law:
        y = with_margins(y, law)
    return x, y + 0.5 if change == "shift" else y * 1.3 if change == "scale" else y


@cache
def real(name: str) -> Samples:
    """The values and labels of the speech, prostate or tumour data."""
    if name == "speech":
        frame = load_parkinson_speech()
        return frame.drop(columns=["class", "gender"]).to_numpy(), frame["class"].to_numpy()
    frame, labels = real_data.prostate() if name == "prostate" else real_data.childhood_tumours()
    return frame.to_numpy(), labels


def planted(rng: Rng, name: str, change: str, n: int, p: int) -> Samples:
    """Random rows and columns of real data, split at random, with one half then changed.

    Shape is changed by moving each value to the same quantile of another law with the column's
    mean and variance. Dependence is removed by drawing each value from its column afresh, and
    whole rows for the other group. Shuffling a sample's columns would not do: their means would
    keep the correlated errors that the rows no longer show, which is a difference in location.
    """
    from scipy.special import ndtri

    values = real(name)[0]
    values = values[:, rng.permutation(values.shape[1])[:p]]
    centre, spread = values.mean(axis=0), values.std(axis=0)
    rows = rng.permutation(len(values))
    x, y = values[rows[:n]], values[rows[n : 2 * n]]
    if change == "shift":
        y = y + 0.5 * spread
    elif change == "scale":
        y = centre + 1.3 * (y - centre)
    elif change == "AR(0.6)":
        x = values[rng.integers(len(values), size=n)]
        y = np.take_along_axis(values, rng.integers(len(values), size=y.shape), axis=0)
    elif change in TRUE_KINDS:
        ranks = values.argsort(axis=0).argsort(axis=0)
        law = with_margins(
            ndtri((ranks + 0.5) / len(ranks)), gamma2 if change == "gamma(2)" else t5
        )
        y = (centre + spread * (law - law.mean(axis=0)) / law.std(axis=0))[rows[n : 2 * n]]
    return x, y
