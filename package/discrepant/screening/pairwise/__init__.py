"""Screening pairs of features."""

from .result import PairScreen
from .scores import mac_pair_scores
from .screen import screen_pairwise

__all__ = ["PairScreen", "mac_pair_scores", "screen_pairwise"]
