"""Screening sets of features, such as pathways of genes."""

from .outcome import SetScreen
from .procedure import screen_sets

__all__ = ["SetScreen", "screen_sets"]
