"""Whether groups differ, and in what: location, scale, dependence or shape."""

from .procedure import compare
from .result import Comparison

__all__ = ["Comparison", "compare"]
