"""Comparing a simulated rate with its target, to three Monte Carlo standard errors."""

import numpy as np


def _rate_and_margin(outcomes, target):
    outcomes = np.asarray(outcomes, dtype=bool).ravel()
    return outcomes.mean(), 3 * np.sqrt(target * (1 - target) / len(outcomes))


def assert_rate_at_most(outcomes, target):
    rate, margin = _rate_and_margin(outcomes, target)
    assert rate <= target + margin, f"rate {rate:.4g} is above {target} + {margin:.2g}"


def assert_rate_at_least(outcomes, target):
    rate, margin = _rate_and_margin(outcomes, target)
    assert rate >= target - margin, f"rate {rate:.4g} is below {target} - {margin:.2g}"


def assert_rate_near(outcomes, target):
    assert_rate_at_most(outcomes, target)
    assert_rate_at_least(outcomes, target)
