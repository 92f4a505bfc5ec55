"""One page that answers a study's questions: `analyses` runs them, and `page` tells them."""

from .outcome import Report
from .procedure import report

__all__ = ["Report", "report"]
