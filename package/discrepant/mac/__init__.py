"""The MAC statistics, which count the groups' rows in balls, and their test."""

from .cells import MacTable
from .testing import MacResult, mac_statistic, mac_test

__all__ = ["MacResult", "MacTable", "mac_statistic", "mac_test"]
