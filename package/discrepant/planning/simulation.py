"""Power by running the real test on simulated studies."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from ..execution import TileResult, map_tiles, require_memory
from ..inputs import (
    DiscrepantWarning,
    Floats,
    InputError,
    check_choice,
    check_count,
    check_number,
    seed_from,
    spans,
)
from ..results import Result, TestResult, result
from ..twosample import energy_test, mmd_test
from .alternative import alternative_of
from .planned_test import PlannedTest
from .population import Population

if TYPE_CHECKING:
    from discrepant_symbolic import KernelLike

MAX_RUNS = 10**7
RUNS_AT_ONCE = 5
TESTS: dict[str, Callable[..., TestResult]] = {"mmd": mmd_test, "energy": energy_test}

# Draws the two samples of one study.
Draw = Callable[[np.random.Generator], list[Floats]]


@result
class SimulatedPower(Result):
    """The share of simulated studies in which the test rejected.

    Attributes
    ----------
    power, low, high, confidence
        That share, with its Clopper–Pearson interval.
    test, alpha, n, m, n_features, n_runs
        What was simulated.
    """

    power: float
    low: float
    high: float
    confidence: float
    test: str
    alpha: float
    n: int
    m: int
    n_features: int
    n_runs: int

    def summary(self) -> str:
        return (
            f"Simulated power {self.power:.3f} ({100 * self.confidence:g}% interval {self.low:.3f} "
            f"to {self.high:.3f}, {self.n_runs:,} runs)\n"
            f"{self.test} at level {self.alpha:g}: n = {self.n:,}, m = {self.m:,}, "
            f"p = {self.n_features:,}"
        )

    def to_frame(self) -> pd.DataFrame:
        return self._as_row("n", "m", "power", "low", "high", "n_runs")


def simulate_power(
    pop_x: Population,
    pop_y: Population,
    n: int,
    m: int | None = None,
    kernel: "KernelLike" = "gaussian",
    bandwidth: float | str = "median",
    alpha: float = 0.05,
    *,
    test: Literal["mmd", "energy"] = "mmd",
    method: str = "permutation",
    n_resamples: int = 999,
    n_runs: int = 1000,
    confidence: float = 0.95,
    rng: Any = None,
) -> SimulatedPower:
    """Draw studies from two populations, and count how often the test rejects.

    Parameters
    ----------
    pop_x, pop_y, n, m, kernel, bandwidth, alpha, method
        As for `predict_power`.
    test
        "mmd" runs `mmd_test`; "energy" runs `energy_test`, which takes no kernel.
    n_resamples
        Permutations in each run. The default gives up about 0.002 of power against 9,999.
    n_runs
        The number of studies.
    confidence
        The level of the interval.
    rng
        A seed or a NumPy generator.

    Examples
    --------
    >>> x, y = Population(n_features=20), Population(mean=1, n_features=20)
    >>> simulate_power(x, y, 15, n_runs=50, rng=0).power
    1.0
    """
    from scipy.special import betaincinv

    check_choice("test", test, TESTS)
    planned = PlannedTest.checked(kernel, bandwidth, alpha, method, n_resamples)
    if test == "energy" and (planned.kernel.name, planned.bandwidth) != ("gaussian", "median"):
        raise InputError('`test="energy"` takes no `kernel=` or `bandwidth=`.')
    n, m = planned.check_size("n", n), planned.check_size("m", n if m is None else m)
    runs, seed = check_count("n_runs", n_runs, most=MAX_RUNS), seed_from(rng)
    tail = (1 - check_number("confidence", confidence, 0, 1)) / 2
    x, y = alternative_of(pop_x, pop_y).simplest
    require_memory(32 * (n + m) * x.n_features, "A simulated study", "Use predict_power.")
    count = rejections(partial(_samples, x, y, n, m), planned, runs, seed, test)
    unused = {"kernel": None, "bandwidth": None} if test == "energy" else {}
    return SimulatedPower(
        power=count / runs,
        low=float(betaincinv(count, runs - count + 1, tail)) if count else 0.0,
        high=float(betaincinv(count + 1, runs - count, 1 - tail)) if count < runs else 1.0,
        confidence=confidence,
        test="Energy test" if test == "energy" else f"MMD test ({planned.kernel})",
        alpha=planned.alpha,
        n=n,
        m=m,
        n_features=pop_x.n_features,
        n_runs=runs,
        settings=planned.settings | unused | {"test": test, "n_runs": runs},
        seed=seed,
    )


def rejections(draw: Draw, planned: PlannedTest, runs: int, seed: int, test: str = "mmd") -> int:
    """In how many of the runs the test rejects."""
    options = planned.options
    if test == "energy":
        del options["kernel"], options["bandwidth"]
    tiles = [range(runs)[span] for span in spans(runs, RUNS_AT_ONCE)]
    shared = draw, partial(TESTS[test], **options), seed
    with warnings.catch_warnings(action="ignore", category=DiscrepantWarning):
        done = map_tiles(_pvalues, shared, tiles, label="Simulating")
        return sum(int(np.count_nonzero(tile["pvalues"] <= planned.alpha)) for tile in done)


def _samples(
    x: Population, y: Population, n: int, m: int, rng: np.random.Generator
) -> list[Floats]:
    return [x.sample(n, rng), y.sample(m, rng)]


def _pvalues(shared: tuple[Draw, Callable[..., TestResult], int], runs: range) -> TileResult:
    draw, test, seed = shared
    streams = (np.random.default_rng([seed, run]) for run in runs)
    return {"pvalues": np.array([test(*draw(rng), rng=rng).pvalue for rng in streams])}
