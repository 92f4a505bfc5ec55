"""The rule for distances that are equal up to rounding."""

import numpy as np

from ..execution.jit import inner

# Storing a value blurs it by a few units in its last place.
VALUE_BLUR = 4 * float(np.finfo(np.float64).eps)
# Centring hides how large the values once were, so distances get some slack of their own.
DISTANCE_BLUR = 1e-11
# Whole numbers such as timestamps are stored exactly up to here, and must not tie with the next.
LARGEST_WHOLE, WHOLE_BLUR = 2.0**53, 0.75


@inner(forceinline=True)
def reach(centre: float, radius: float) -> float:
    """The largest distance from ``centre`` that ties with ``radius``.

    A ball is ``abs(z - centre) <= reach(centre, radius)``, and the copies of a point are its
    ball of radius 0. In several dimensions, give the norm of the centre.

    >>> 0.4 - 0.3 <= 0.3 - 0.2, 0.4 - 0.3 <= reach(0.3, 0.3 - 0.2)
    (False, True)
    """
    size = abs(centre)
    blur = min(VALUE_BLUR * size, WHOLE_BLUR + size * (size > LARGEST_WHOLE))
    return radius * (1 + DISTANCE_BLUR) + blur
