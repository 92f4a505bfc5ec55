"""Noticing when mixed units let a few columns decide every distance."""

import warnings

import numpy as np

from .arrays import Floats
from .errors import DiscrepantWarning, listed
from .study import Study

DOMINANT_SHARE = 0.9
DOMINANT_RATIO = 100


def warn_of_dominance(study: Study, variances: Floats, way_out: str) -> Study:
    """Warn, and add a note, if a few columns hold nearly all the variance."""
    count = _dominant_count(np.sort(variances[variances > 0])[::-1])
    if count == 0:
        return study
    widest = np.argsort(-variances)[:count]
    note = (
        f"The distances are dominated by {listed(study.features[widest])}, with "
        f"{variances[widest].sum() / variances.sum():.1%} of the variance, so the other features "
        f"hardly count. {way_out}"
    )
    warnings.warn(note, DiscrepantWarning, stacklevel=4)
    return study.noting(note)


def _dominant_count(descending: Floats) -> int:
    """How many columns hold most of the variance, if they are few and far wider than the rest."""
    size = len(descending)
    if size < 2 or descending[0] < DOMINANT_RATIO * descending[-1]:
        return 0
    count = int(np.searchsorted(np.cumsum(descending), DOMINANT_SHARE * descending.sum())) + 1
    if count > min(size - 1, max(5, size // 20)):
        return 0
    return count if descending[count - 1] >= DOMINANT_RATIO * descending[(count + size) // 2] else 0
