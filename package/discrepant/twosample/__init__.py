"""Kernel and energy tests of whether groups differ."""

from .energy import energy_distance, energy_test
from .mmd import MMDResult, mmd_squared, mmd_test

__all__ = ["MMDResult", "energy_distance", "energy_test", "mmd_squared", "mmd_test"]
