"""Screening sets of features, such as pathways of genes."""

from .procedure import screen_sets
from .result import SetScreen

__all__ = ["SetScreen", "screen_sets"]
