"""Power and sample size, from assumed populations or from a pilot."""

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
