"""One page that answers a study's questions: `procedure` finds the answers for `page` to tell."""

from .outcome import Report
from .procedure import report

__all__ = ["Report", "report"]
