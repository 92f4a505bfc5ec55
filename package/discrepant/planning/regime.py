"""In words, which moments a sample size can see in a dimension."""

import math

from ..inputs import joined
from .alternative import Alternative

FEW_DIMENSIONS = 10
# A difference in a moment shows once N reaches this power of the dimension.
EXPONENTS = {"mean": 0, "total variance": 0, "covariance": 0.5, "skewness": 1.5, "kurtosis": 1.5}
HIGHER_MOMENTS = 3.5


def describe_regime(alternative: Alternative, total: int, is_linear: bool) -> str:
    """Say what ``total`` rows can detect, and where the populations differ."""
    dimension = alternative.mixed_trace((1, 1), 1) ** 2 / alternative.mixed_trace((1, 1), 2)
    differences = list(alternative.differences)
    differ = "These populations agree in their first four moments."
    if differences:
        differ = f"These populations differ in {joined(differences)}."
    if is_linear:
        return f"A linear kernel sees only means, whatever the sample size. {differ}"
    setting = f"With N = {total:,} and an effective dimension of {dimension:,.0f}"
    if dimension < FEW_DIMENSIONS or total >= dimension**HIGHER_MOMENTS:
        return f"{setting}, moments of every order count. {differ}"
    needed = {moment: math.ceil(dimension**power) for moment, power in EXPONENTS.items()}
    seen = [moment for moment, size in needed.items() if size <= total]
    unseen = [moment for moment in needed if moment not in seen]
    sees = f"{setting}, the test can see {joined(seen)}"
    if unseen:
        next_seen = [moment for moment in unseen if needed[moment] == needed[unseen[0]]]
        sees += f"; {joined(next_seen)} would take N of the order of {needed[unseen[0]]:,}"
    return f"{sees}. {differ}"
