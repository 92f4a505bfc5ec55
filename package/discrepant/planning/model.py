"""Choosing the cheapest approximation of power that holds."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import discrepant_symbolic

from ..inputs import InputError, check_choice
from .alternative import Alternative
from .exact import exact_mmd_squared
from .expansion import Expansion
from .integration import integrate, integrate_mmd_squared, sampled_median
from .planned_test import PlannedTest, Signal
from .small_samples import simulated_power

if TYPE_CHECKING:
    from discrepant_symbolic import Terms

# Allocations that differ by less than one of these steps, per doubling, share their moments.
ALLOCATION_STEPS = 8
# Beyond this relative spread of the distances, their median is found by sampling.
WIDE_SPREAD = 0.3
# The quadratic form needs groups this large, and larger ones when few directions carry the noise.
LEAST_ROWS = 10
ROWS_FOR_ONE_DIRECTION = 55
LEAST_EFFECTIVE_PAIRS = 10
# A group is simulated up to this multiple of the other, or up to this many rows if that is more.
LARGEST_SIMULATED_RATIO = 5
ALWAYS_SIMULATED = 80
# The statistic's moments hold fourth powers of the kernel's values.
LARGEST_KERNEL_VALUE = 1e65


class Estimate(NamedTuple):
    """A power, the name of the approximation behind it, and its standard error if simulated."""

    power: float
    approximation: str
    standard_error: float = 0.0


class Allocation:
    """The statistic's moments when x has a given share of the rows, whatever their number."""

    def __init__(self, alternative: Alternative, test: PlannedTest, share: float) -> None:
        self.alternative, self.kernel, self.share = alternative, test.kernel, share
        self.bandwidth = self._median() if isinstance(test.bandwidth, str) else test.bandwidth
        typical = np.abs(self.kernel(alternative.cumulants[:, 0] / self.bandwidth)).max()
        if typical > LARGEST_KERNEL_VALUE:
            raise InputError(
                f"The kernel reaches {typical:.3g} at these populations' distances, too much to "
                "compute with. Scale `kernel=` down, or give a larger `bandwidth=`."
            )
        self.expansion = Expansion(alternative, self.kernel, self.bandwidth)

    def _median(self) -> float:
        means, variances = self.alternative.cumulants.T[:2]
        if (np.sqrt(variances) / means).max() > WIDE_SPREAD:
            return sampled_median(self.alternative, self.share)
        return self.alternative.median_distance(self.share)

    @cached_property
    def mmd_squared(self) -> tuple[float, str, float]:
        """The population MMD², how it was found, and its standard error."""
        exact = exact_mmd_squared(self.alternative, self.kernel, self.bandwidth)
        if exact is not None:
            return exact, "exact", 0.0
        if self.expansion.series_holds:
            return self.expansion.mmd_squared(), "series", 0.0
        value, error = integrate_mmd_squared(self.alternative, self.kernel, self.bandwidth)
        return value, "integration", error

    @cached_property
    def _moments(self) -> tuple[Signal, float]:
        shares = 1 - self.share, self.share
        if self.expansion.holds:
            found = {share: self.expansion.spectrum(share) for share in set(shares)}
            spectra, kurtosis = [found[share] for share in shares], 3.0
        else:
            spectra, kurtosis = integrate(self.alternative, self.kernel, self.bandwidth, shares)
        return Signal(self.mmd_squared[0], *spectra), kurtosis

    @property
    def signal(self) -> Signal:
        """What the power at any sample size follows from."""
        return self._moments[0]

    @cached_property
    def least_rows(self) -> float:
        """How many rows the smaller group needs for the statistic to be a quadratic form."""
        signal, kurtosis = self._moments
        second, third, _ = signal.shuffled.traces
        if not second > 1e-150:
            return math.inf
        concentration = min(abs(third) / second**1.5, 1.0)
        for_close_pairs = math.sqrt(2 * LEAST_EFFECTIVE_PAIRS * kurtosis)
        return max(LEAST_ROWS, ROWS_FOR_ONE_DIRECTION * concentration, for_close_pairs)


class PowerModel:
    """The power of one test against one alternative, at any group sizes."""

    def __init__(self, alternative: Alternative, test: PlannedTest, approximation: str) -> None:
        check_choice("approximation", approximation, ("refined", "paper"))
        self.alternative, self.test, self.is_paper = alternative, test, approximation == "paper"
        self.settings = test.settings | {"approximation": approximation}
        self._allocations: dict[int, Allocation] = {}
        self._estimates: dict[tuple[int, int], Estimate] = {}

    def allocation(self, n: int, m: int) -> Allocation:
        """The moments for groups in this proportion."""
        step = round(ALLOCATION_STEPS * math.log2(m / n))
        if step not in self._allocations:
            share = 1 / (1 + 2 ** (step / ALLOCATION_STEPS))
            self._allocations[step] = Allocation(self.alternative, self.test, share)
        return self._allocations[step]

    def terms(self, n: int, m: int) -> "Terms":
        """The derived Δ₀, T₁ and Var Δ₁."""
        bandwidth = self.allocation(n, m).bandwidth
        return discrepant_symbolic.terms_at(
            self.test.kernel, self.alternative.moments, bandwidth, n, m
        )

    def estimate(self, n: int, m: int) -> Estimate:
        """The power, simulated if the groups are too small for `formula`."""
        if (n, m) not in self._estimates:
            holds = self.is_paper or min(n, m) >= self.allocation(n, m).least_rows
            self._estimates[n, m] = self.formula(n, m) if holds else self._simulated(n, m)
        return self._estimates[n, m]

    def formula(self, n: int, m: int) -> Estimate:
        """The power without simulating."""
        from scipy.special import ndtri

        if self.is_paper:
            return self._paper(n, m)
        allocation = self.allocation(n, m)
        name = "expansion" if allocation.expansion.holds else "integration"
        if self.test.method != "asymptotic":
            return Estimate(self.test.power(allocation.signal, n, m), name)
        critical = -ndtri(self.test.alpha) * np.sqrt(self.terms(n, m).v11)
        return Estimate(float(allocation.signal.statistic(n, m).tail(critical)), name)

    def _paper(self, n: int, m: int) -> Estimate:
        from scipy.special import ndtr, ndtri

        terms = self.terms(n, m)
        if not 0 < terms.variance < math.inf:
            raise InputError(
                "The paper's variance is 0 or undefined at this bandwidth. "
                'Use `approximation="refined"`.'
            )
        signal, name = terms.delta0 + terms.t1, "paper (11)"
        if not {"mean", "covariance"} & set(self.alternative.differences):
            signal, name = self.allocation(n, m).mmd_squared[0], "paper (12)"
        return Estimate(float(ndtr(ndtri(self.test.alpha) + signal / terms.variance**0.5)), name)

    def _simulated(self, n: int, m: int) -> Estimate:
        if not self.test.can_reject(n, m):
            return Estimate(0.0, "too few labelings")
        most = max(LARGEST_SIMULATED_RATIO * min(n, m), ALWAYS_SIMULATED)
        sizes = min(n, most), min(m, most)
        if not self.test.can_reject(*sizes) or math.isinf(self.allocation(n, m).least_rows):
            sizes = n, m
        power, runs = simulated_power(self.alternative, self.test, *sizes)
        error = math.sqrt(power * (1 - power) / runs)
        if sizes != (n, m):
            # The formula's error comes from the small group, so it cancels in this difference.
            power += self.formula(n, m).power - self.formula(*sizes).power
        return Estimate(min(max(power, 0.0), 1.0), "simulation", error)
