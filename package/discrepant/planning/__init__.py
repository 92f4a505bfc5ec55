"""Power and sample size, from assumed populations or from a pilot.

A prediction passes through these modules, in order. docs/methods/power.md has the reasoning.

- `population`, with `covariance` and `laws`: one group, as it is assumed to be.
- `alternative`: two groups, and the moments of the distances between their rows.
- `allocation`: with a kernel, the statistic's moments, from `exact`, `expansion` or `integration`.
- `planned_test`: the power that follows from those, by way of `quadratic_form`.
- `model`: that power, or one from `small_samples` where the groups are too small for it.
  Integration and simulation draw their rows through `condensed`, helped by `normality`.
- `prediction`, `sizing` and `ranking`: the public functions, which ask the model.

`pilot` takes the statistic's moments from data instead, and `simulation` runs the real test.
"""

from .pilot import PilotSampleSize, sample_size_from_pilot
from .population import Population
from .prediction import PowerPrediction, predict_power
from .ranking import KernelRanking, rank_kernels
from .simulation import SimulatedPower, simulate_power
from .sizing import PowerCurve, SampleSize, power_curve, sample_size

__all__ = [
    "KernelRanking",
    "PilotSampleSize",
    "Population",
    "PowerCurve",
    "PowerPrediction",
    "SampleSize",
    "SimulatedPower",
    "power_curve",
    "predict_power",
    "rank_kernels",
    "sample_size",
    "sample_size_from_pilot",
    "simulate_power",
]
