"""One page that answers a study's questions: `procedure` finds the answers for `page` to tell."""

from .procedure import report
from .result import Report

__all__ = ["Report", "report"]
