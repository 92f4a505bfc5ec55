"""When the components' law has averaged out, so that normal populations can stand in.

It pays to know, since `Condensed` draws normal rows at a cost that does not grow with the features.
"""

import numpy as np

from .alternative import Alternative
from .expansion import Expansion

# The most that the components' fourth moments may add to the variance of a squared length,
LARGEST_SHARE = 0.1
# and the most that this variance may bend the kernel.
LARGEST_BEND = 0.01
# The most that they may add to the kurtosis of the product of two rows.
LARGEST_PRODUCT_KURTOSIS = 0.02


def law_is_hidden(alternative: Alternative, expansion: Expansion) -> bool:
    """Whether wide directions, each a sum of many components, drown what the law adds."""
    if alternative.is_normal or alternative.shapes_differ:
        return False
    added = [
        (p.law.excess_kurtosis + 3) * (p.covariance.variances**2).sum()
        for p in alternative.populations
    ]
    is_drowned = all(added[g] < LARGEST_SHARE * alternative.trace(g, g) for g in (0, 1))
    return is_drowned and bool(np.max(expansion.bends) ** 2 * max(added) < LARGEST_BEND)


def law_shows_only_in_lengths(alternative: Alternative, expansion: Expansion) -> bool:
    """Whether products of rows are nearly normal, and the expansion knows what lengths add."""
    if alternative.is_normal or not expansion.is_precise:
        return False
    return all(
        (p.law.excess_kurtosis + 3) ** 2 * alternative.trace(g, g, g, g)
        < LARGEST_PRODUCT_KURTOSIS * alternative.trace(g, g) ** 2
        for g, p in enumerate(alternative.populations)
    )
