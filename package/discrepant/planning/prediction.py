"""Predicted power at given group sizes."""

import textwrap
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from ..results import Result, result
from .alternative import alternative_of
from .model import PowerModel
from .planned_test import PlannedTest
from .population import Population
from .regime import describe_regime

if TYPE_CHECKING:
    from discrepant_symbolic import KernelLike

Approximation = Literal["refined", "paper"]

EXPLANATIONS = {
    "expansion": "a second-order expansion of the kernel",
    "integration": "numerical integration, as the kernel's expansion does not hold here",
    "simulation": "simulation, as the groups are too small for a formula",
    "too few labelings": "counting the labelings, too few for so small a p-value",
    "paper (11)": "Yan and Zhang's formula (11)",
    "paper (12)": "Yan and Zhang's formula (12)",
}
NOTEWORTHY_ERROR = 0.03


@result
class PowerPrediction(Result):
    """The chance that `mmd_test` rejects.

    Attributes
    ----------
    power, standard_error
        That chance, and its Monte Carlo error if it was simulated, else 0.
    n, m, n_features, alpha, kernel, bandwidth
        The study and its test. A median bandwidth is given as its population value.
    approximation
        How the power was found: "expansion", "integration", "simulation", "too few labelings",
        "paper (11)" or "paper (12)".
    mmd_squared, mmd_source
        The population MMD², and whether it is "exact", or from a "series" or "integration".
    delta0, t1, variance
        The expansion's Δ₀, T₁ and Var Δ₁.
    regime
        Which moments this many rows can see in this dimension, in words.
    """

    power: float
    standard_error: float
    n: int
    m: int
    n_features: int
    alpha: float
    kernel: str
    bandwidth: float
    approximation: str
    mmd_squared: float
    mmd_source: str
    delta0: float
    t1: float
    variance: float
    regime: str

    def headline(self) -> str:
        """The answer to the question that was asked."""
        return f"Power {self.power:.3f} with n = {self.n:,} and m = {self.m:,}"

    def summary(self) -> str:
        error = f" (standard error {self.standard_error:.3f})" if self.standard_error else ""
        lines = [
            self.headline(),
            f"MMD test at level {self.alpha:g}: kernel {self.kernel}, "
            f"bandwidth {self.bandwidth:.5g}, p = {self.n_features:,}",
            f"MMD² = {self.mmd_squared:.5g} ({self.mmd_source}), "
            f"Δ₀ = {self.delta0:.5g}, T₁ = {self.t1:.5g}",
            f"Found by {EXPLANATIONS[self.approximation]}{error}.",
            self.regime,
        ]
        return "\n".join(textwrap.fill(line, 88) for line in lines)

    def to_frame(self) -> pd.DataFrame:
        names = "n m power alpha kernel bandwidth mmd_squared delta0 t1 approximation"
        return self._as_row(*names.split())


def predict_power(
    pop_x: Population,
    pop_y: Population,
    n: int,
    m: int | None = None,
    kernel: "KernelLike" = "gaussian",
    bandwidth: float | str = "median",
    alpha: float = 0.05,
    approximation: Approximation = "refined",
    *,
    method: str = "permutation",
    n_resamples: int = 9999,
) -> PowerPrediction:
    """Predict the chance that `mmd_test` tells two populations apart.

    Parameters
    ----------
    pop_x, pop_y
        The populations.
    n, m
        The rows drawn from each. By default ``m`` is ``n``.
    kernel, bandwidth, method, n_resamples
        As for `mmd_test`. With equal groups, ``kernel="energy"`` is also `energy_test`.
    alpha
        The level of the test.
    approximation
        "refined" expands the kernel where that is accurate, and otherwise integrates or
        simulates, with a fixed seed. "paper" is formula (11) of Yan and Zhang, or (12) when means
        and covariances are equal, whatever the ``method``.

    References
    ----------
    Yan and Zhang (2023). Kernel two-sample tests in high dimension: interplay between moment
    discrepancy and dimension-and-sample orders. Biometrika 110, 411–430.

    Examples
    --------
    >>> x, y = Population(n_features=800), Population(ar1=0.7, n_features=800)
    >>> prediction = predict_power(x, y, 200)
    >>> round(prediction.power, 2), prediction.approximation
    (0.59, 'expansion')
    """
    test = PlannedTest.checked(kernel, bandwidth, alpha, method, n_resamples)
    n, m = test.check_size("n", n), test.check_size("m", n if m is None else m)
    model = PowerModel(alternative_of(pop_x, pop_y), test, approximation)
    return PowerPrediction(**prediction_fields(model, n, m), settings=model.settings)


def prediction_fields(model: PowerModel, n: int, m: int) -> dict[str, Any]:
    """The fields of a `PowerPrediction`, but for its settings."""
    allocation, terms = model.allocation(n, m), model.terms(n, m)
    mmd_squared, source, _ = allocation.mmd_squared
    is_linear = allocation.expansion.correction == 0
    return {
        **model.estimate(n, m)._asdict(),
        "n": n,
        "m": m,
        "n_features": model.alternative.n_features,
        "alpha": model.test.alpha,
        "kernel": str(model.test.kernel),
        "bandwidth": allocation.bandwidth,
        "mmd_squared": mmd_squared,
        "mmd_source": source,
        "delta0": float(terms.delta0),
        "t1": float(terms.t1),
        "variance": float(terms.variance),
        "regime": describe_regime(model.alternative, n + m, is_linear),
        "notes": cautions(model, n, m),
    }


def cautions(model: PowerModel, n: int, m: int) -> tuple[str, ...]:
    """What limits the trust that a prediction deserves."""
    allocation, notes = model.allocation(n, m), []
    value, _, error = allocation.mmd_squared
    if error > NOTEWORTHY_ERROR * abs(value) and not model.estimate(n, m).standard_error:
        notes.append(
            f"MMD² could be integrated only to a standard error of {error:.2g}, and the power "
            "inherits that. Confirm it with simulate_power."
        )
    if model.is_paper and not allocation.expansion.holds:
        notes.append(
            "The paper's theory does not reach this case: there are few features, a few dominant "
            'eigenvalues or a small bandwidth. Use `approximation="refined"`.'
        )
    return tuple(notes)
