"""Screening features one at a time."""

from .result import MarginalScreen
from .scores import mac_scores
from .screen import screen_marginal, screen_study

__all__ = ["MarginalScreen", "mac_scores", "screen_marginal", "screen_study"]
