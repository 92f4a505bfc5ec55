"""Sample sizes, and power as a function of them."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..inputs import InputError, check_number
from ..results import Result, result
from .alternative import alternative_of
from .model import PowerModel
from .planned_test import MAX_GROUP_SIZE, PlannedTest
from .population import Population
from .prediction import Approximation, PowerPrediction, cautions, prediction_fields

if TYPE_CHECKING:
    from discrepant_symbolic import KernelLike

MAX_RATIO = 1000
CURVE_POINTS = 15
MAX_CURVE_POINTS = 10_000
CURVE_TOP = 0.99
# A guess is corrected this often, by at most this factor, unless it is within this many rows.
CORRECTIONS = 2
LARGEST_GROWTH = 1.5
NEAR_ENOUGH = 3


@result
class SampleSize(PowerPrediction):
    """A `PowerPrediction` at the smallest groups whose power reaches ``target_power``."""

    target_power: float

    def headline(self) -> str:
        return (
            f"n = {self.n:,} and m = {self.m:,} give a power of {self.power:.3f} "
            f"(target {self.target_power:g})"
        )


@result
class PowerCurve(Result):
    """Predicted power at several sample sizes.

    Attributes
    ----------
    table
        A row for each size: ``n``, ``m``, ``power``, ``approximation`` and ``standard_error``.
    n_features, alpha, kernel
        The study and its test.
    """

    table: pd.DataFrame
    n_features: int
    alpha: float
    kernel: str

    def summary(self) -> str:
        shown = self.table.drop(columns="standard_error")
        return (
            f"Power of the MMD test at level {self.alpha:g}: kernel {self.kernel}, "
            f"p = {self.n_features:,}\n{shown.to_string(index=False, float_format='%.3f')}"
        )

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()


def sample_size(
    pop_x: Population,
    pop_y: Population,
    power: float = 0.8,
    kernel: "KernelLike" = "gaussian",
    bandwidth: float | str = "median",
    alpha: float = 0.05,
    approximation: Approximation = "refined",
    *,
    ratio: float = 1,
    method: str = "permutation",
    n_resamples: int = 9999,
) -> SampleSize:
    """Find the smallest groups with which `mmd_test` reaches a power.

    Parameters
    ----------
    power
        The wanted chance of rejecting.
    ratio
        m/n, the rows of ``pop_y`` for each row of ``pop_x``. m is rounded up.
    pop_x, pop_y, kernel, bandwidth, alpha, approximation, method, n_resamples
        As for `predict_power`.

    Raises
    ------
    InputError
        If no study reaches the power, as when the kernel cannot see the difference.

    Examples
    --------
    >>> x, y = Population(n_features=800), Population(mean=0.025, n_features=800)
    >>> size = sample_size(x, y, power=0.8, ratio=2)
    >>> size.n, size.m
    (316, 632)
    """
    test = PlannedTest.checked(kernel, bandwidth, alpha, method, n_resamples)
    target, ratio = check_target(power, test), check_ratio(ratio)
    model = PowerModel(alternative_of(pop_x, pop_y), test, approximation)
    guess = _corrected(model, target, ratio, _formula_size(model, target, ratio))
    n = first_reaching(
        lambda n: model.estimate(n, partner(n, ratio)).power >= target,
        least_first_size(test, ratio),
        guess,
    )
    if n is None:
        raise _out_of_reach(model, target, ratio)
    fields = prediction_fields(model, n, partner(n, ratio))
    settings = model.settings | {"power": target, "ratio": ratio}
    return SampleSize(**fields, target_power=target, settings=settings)


def power_curve(
    pop_x: Population,
    pop_y: Population,
    n: Any = None,
    kernel: "KernelLike" = "gaussian",
    bandwidth: float | str = "median",
    alpha: float = 0.05,
    approximation: Approximation = "refined",
    *,
    ratio: float = 1,
    method: str = "permutation",
    n_resamples: int = 9999,
) -> PowerCurve:
    """Predict the power at several sample sizes.

    Parameters
    ----------
    n
        The sizes of the first group. By default, up to 15 that end at a power near 0.99.
    pop_x, pop_y, kernel, bandwidth, alpha, approximation, ratio, method, n_resamples
        As for `sample_size`.

    Examples
    --------
    >>> x, y = Population(n_features=800), Population(mean=0.025, n_features=800)
    >>> power_curve(x, y, [100, 200, 400]).table["power"].round(2).tolist()
    [0.15, 0.34, 0.77]
    """
    test = PlannedTest.checked(kernel, bandwidth, alpha, method, n_resamples)
    ratio = check_ratio(ratio)
    model = PowerModel(alternative_of(pop_x, pop_y), test, approximation)
    given = _default_sizes(model, ratio) if n is None else np.ravel(np.array(n, dtype=object))
    if not 0 < len(given) <= MAX_CURVE_POINTS:
        raise InputError(f"`n=` must hold from 1 to {MAX_CURVE_POINTS:,} sizes.")
    firsts = [test.check_size("n", size) for size in given]
    sizes = [(n, test.check_size("m", partner(n, ratio))) for n in firsts]
    return PowerCurve(
        table=pd.DataFrame([{"n": n, "m": m, **model.estimate(n, m)._asdict()} for n, m in sizes]),
        n_features=pop_x.n_features,
        alpha=test.alpha,
        kernel=str(test.kernel),
        notes=cautions(model, *max(sizes)),
        settings=model.settings | {"ratio": ratio},
    )


def check_target(power: Any, test: PlannedTest) -> float:
    """Return a power above the level, which a test has even when nothing differs."""
    return check_number("power", power, test.alpha, 1)


def check_ratio(ratio: Any) -> float:
    """Return a valid m/n."""
    return check_number("ratio", ratio, 1 / MAX_RATIO, MAX_RATIO)


def partner(n: int, ratio: float) -> int:
    """The size of the second group."""
    return math.ceil(n * ratio * (1 - 1e-12))


def least_first_size(test: PlannedTest, ratio: float) -> int:
    """The smallest first group that leaves both groups large enough to test."""
    return max(test.least_size, math.floor((test.least_size - 1) / ratio * (1 + 1e-9)) + 1)


def first_reaching(reaches: Callable[[int], bool], least: int, guess: int) -> int | None:
    """The least size that is enough, or None if none is. A good guess saves calls."""
    low = high = max(guess, least)
    step = 1
    if reaches(high):
        while (low := max(high - step, least - 1)) >= least and reaches(low):
            high, step = low, 2 * step
    else:
        while not reaches(high := min(low + step, MAX_GROUP_SIZE)):
            if high == MAX_GROUP_SIZE:
                return None
            low, step = high, 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if reaches(middle) else (middle, high)
    return high


def _formula_size(model: PowerModel, target: float, ratio: float) -> int:
    """The size by formula alone, searched from above so that rounding m keeps the allocation."""
    top = MAX_GROUP_SIZE
    if not model.is_paper and not model.allocation(top, partner(top, ratio)).has_noise:
        raise _out_of_reach(model, target, ratio)
    low, high = least_first_size(model.test, ratio) - 1, top
    while high - low > 1:
        middle = max(math.isqrt(low * high), low + 1)
        enough = model.formula(middle, partner(middle, ratio)).power >= target
        low, high = (low, middle) if enough else (middle, high)
    if high == top:
        raise _out_of_reach(model, target, ratio)
    return high


def _corrected(model: PowerModel, target: float, ratio: float, n: int) -> int:
    """A better guess than the formula's, where each size that is tried costs a simulation.

    As a normal score above the level's, power grows about as √n.
    """
    from scipy.special import ndtri

    alpha, least = model.test.alpha, least_first_size(model.test, ratio)
    for _ in range(CORRECTIONS):
        estimate = model.estimate(n, partner(n, ratio))
        if estimate.approximation != "simulation" or not alpha < estimate.power < 1:
            break
        wanted, seen = ndtri([target, estimate.power]) - ndtri(alpha)
        better = max(round(n * min((wanted / seen) ** 2, LARGEST_GROWTH)), least)
        n = better if abs(better - n) > NEAR_ENOUGH else n
    return n


def _default_sizes(model: PowerModel, ratio: float) -> list[int]:
    """Evenly spaced round numbers, up to a power near `CURVE_TOP`."""
    top = _formula_size(model, CURVE_TOP, ratio)
    spacing = math.ceil(top / CURVE_POINTS)
    unit = 10 ** (len(str(spacing)) - 1)
    step = math.ceil(spacing / unit) * unit
    least = least_first_size(model.test, ratio)
    return [n for n in range(step, top + step, step) if n >= least]


def _out_of_reach(model: PowerModel, target: float, ratio: float) -> InputError:
    reason = "Try another `kernel=` or `bandwidth=`."
    if not model.alternative.differences:
        reason = "The populations agree in their first four moments; say how they differ."
    mmd_squared = model.allocation(MAX_GROUP_SIZE, partner(MAX_GROUP_SIZE, ratio)).mmd_squared
    return InputError(
        f"No study of up to {MAX_GROUP_SIZE:,} rows a group reaches a power of {target:g}, "
        f"since MMD² is {mmd_squared.value:.3g}. {reason}"
    )
